"""Readers for the files that users bring. `samples.read_samples` is the way in.

text, sheets, ARFF:      rows -> header -> table -> roles, features -> for_training, for_prediction
LIBSVM, NumPy, MATLAB:   libsvm, arrays -> matrices

A file that could mean two things raises `InputError`, and every choice that is made leaves a note.
"""
