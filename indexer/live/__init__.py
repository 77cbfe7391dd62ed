"""What goes back and forth between a corpus and the index that it was loaded from."""
