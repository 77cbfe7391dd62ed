"""Sentence encoders: getting one, running it, and keeping its embeddings."""
