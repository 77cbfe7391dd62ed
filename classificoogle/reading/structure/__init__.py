"""A page as lines of text, each with the zones that it stands in."""
