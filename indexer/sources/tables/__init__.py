"""What all tables share, in whatever format: rows, a header and columns."""
