"""Classifying the documents of the user's own index, and writing the results back."""
