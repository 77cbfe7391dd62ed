"""From the bytes of a page to its words. No I/O, but for the process that reads a PDF."""
