"""Pages that only stand in for the one that was wanted."""
