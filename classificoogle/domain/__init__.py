"""What every layer speaks of: pages, labels, datasets, results and errors. No I/O."""
