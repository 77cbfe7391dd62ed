"""Jobs that are written down in full, so that they go on after a restart and can be run again.

Each kind has a module, whose `start_` function checks a request and places the order, and whose
work reads that back. `supervision` knows them all.
"""
