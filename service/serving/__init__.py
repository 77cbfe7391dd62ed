"""A worker's models, and what its routes share."""
