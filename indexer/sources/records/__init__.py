"""From rows and objects, in whatever format they came, to pages."""

from classificoogle.indexer.sources.records.record import Record, Unread

__all__ = ["Record", "Unread"]
