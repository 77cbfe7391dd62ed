"""The Python interface: what `classificoogle.__all__` names beside models and results."""
