"""One function for each thing that a user does. Commands, routes and Python call these."""
