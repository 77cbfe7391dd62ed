"""From a page that has been read to what a method learns from. No I/O."""
