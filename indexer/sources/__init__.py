"""Reading the files that users bring: pages to load or classify, and links to crawl."""

from classificoogle.indexer.sources.readers import read_links, read_pages, read_records
from classificoogle.indexer.sources.records.columns import Columns

__all__ = ["Columns", "read_links", "read_pages", "read_records"]
