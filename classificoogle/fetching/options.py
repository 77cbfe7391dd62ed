"""How long a fetch may take and how hard a crawl may press. Light enough for `--help`."""

from dataclasses import dataclass

DEFAULT_TIMEOUT = 20.0
MOST_SITE_PAGES = 10


@dataclass(frozen=True, slots=True)
class CrawlOptions:
    allow_private: bool = False
    concurrency: int = 200  # Requests at once, in all
    per_host: int = 2  # Requests at once to one host
    delay: float = 0.5  # Seconds from the start of one request to a host to the next
    timeout: float = DEFAULT_TIMEOUT
    retries: int = 2
    site_pages: int = 1  # Pages to read for a link, with those of its site that it leads to
    render: bool = False  # Open in a browser the pages that scripts build

    def notes(self, rendered: int, shells: int, is_job: bool = False) -> list[str]:
        """What a summary says of the links that were rendered, and of those that need it."""
        opened = [f"Links opened in a browser: {rendered:,}."] if rendered else []
        if self.render or not shells:
            return opened
        need = f"Links that need a browser, since scripts build their pages: {shells:,}."
        how = "a service that was started with " if is_job else ""
        return [*opened, f"{need} You can read them with {how}the option `render`."]
