"""The language model that labels pages: which it gets, its client, prompts and answers."""
