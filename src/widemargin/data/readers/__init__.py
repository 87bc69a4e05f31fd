"""Readers for the files that users bring. Each gives the right samples or an `InputError`, never a guess.

text, sheets, ARFF ─▶ rows ─▶ header ─▶ table ─▶ roles ─▶ features ─┐
LIBSVM, NumPy, MATLAB ─────────────────────────────────▶ matrices ──┴▶ samples.read_samples
"""
