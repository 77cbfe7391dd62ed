"""Finding the pages that repeat each other."""
