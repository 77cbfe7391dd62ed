"""One pass over HTML, with no tree. Each module with a .pxd file is compiled."""
