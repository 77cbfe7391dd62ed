"""What the machine provides: settings, files, processes and the clock."""
