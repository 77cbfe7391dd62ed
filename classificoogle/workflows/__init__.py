"""One function for each thing that a user does. Each takes a `Context`, and prints nothing."""
