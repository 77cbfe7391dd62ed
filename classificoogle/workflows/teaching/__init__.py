"""A language model labels the pages that are worth paying for, and a student learns from them."""
