"""Running the app: worker processes, each with aiohttp's server."""
