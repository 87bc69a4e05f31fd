"""Readers for the files that users bring. `samples.read_samples` is the way in.

tables:    formats -> header, layout -> table -> roles, numbers, features -> for_training, for_prediction
matrices:  formats -> matrices

A file that could mean two things raises `InputError`, and every choice that is made leaves a note.
"""
