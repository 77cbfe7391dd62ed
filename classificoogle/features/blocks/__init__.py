"""Hashed words in blocks, for `linear` and `semantic`."""
