"""Writing results and corpora to files."""
