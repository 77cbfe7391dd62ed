"""Classifying one page, a list of pages and links, a folder of shards, or a pipeline's rows."""
