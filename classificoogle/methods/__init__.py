"""The classifiers, their training maths and their file format."""
