"""A corpus in the engine: its pages, its variants and what is known about each page."""
