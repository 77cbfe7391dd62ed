"""The REST API. A route checks its input, calls a workflow, and shapes the answer."""
