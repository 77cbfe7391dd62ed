"""The language model that labels pages: its client, its prompts and its answers."""
