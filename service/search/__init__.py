"""Search with a category on every result, in a corpus or on the web."""

from classificoogle.service.search.routes import blueprint, web_search_of
from classificoogle.service.search.web import check_settings

__all__ = ["blueprint", "check_settings", "web_search_of"]
