"""The commands. Each imports its workflow when it runs, so that --help is quick."""
