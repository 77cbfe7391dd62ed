"""Each module here is a benchmark: `python -m benchmarks.NAME --help` gives its method.

Its constant `TINY` lists the arguments with which `python -m benchmarks` tries each of its modes.
"""
