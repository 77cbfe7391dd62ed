"""One module for each file format. `registry` finds them."""
