"""The user's own index, which may be on another cluster."""
