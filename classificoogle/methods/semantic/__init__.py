"""`linear` with a sentence embedding."""
