"""Reaching a cluster, and reading and writing its indices."""
