"""The types of the routes. /openapi.json is made from them and their docstrings."""
