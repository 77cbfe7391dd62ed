"""Finding the pages that repeat each other.

A duplicate (`fingerprint`) is set aside, and not learned. A near copy (`near_copies`) is learned,
but kept on its original's side of any fold or split. `reloads` finds the stored page that a record
is a new version of.
"""
