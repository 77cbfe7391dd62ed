"""The user's choices about a table, and the names that its columns usually go by."""

import re
import unicodedata
from dataclasses import dataclass

# For each field, its names from the surest to the least sure, in lower case and letters only.
NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "html": (("html",), ("rawhtml", "pagehtml", "htmlcontent")),
    "text": (("text",), ("pagetext", "plaintext")),
    "url": (
        ("url", "urls"),
        ("link", "links", "uri", "href", "pageurl", "websiteurl", "siteurl", "webaddress"),
        ("website", "websites", "webpage", "homepage", "domain", "domains", "domainname"),
    ),
    "category": (
        ("category", "categories"),
        ("label", "labels", "class", "categoryname", "classname"),
        ("topic",),
    ),
    "id": (("id",),),
    "site": (("site",),),
    "split": (("split",),),
}
# These hold the page only in a table that has nothing surer.
CONTENT_NAMES = ("content", "body")
# The fields whose column the user can name.
CHOOSABLE = ("html", "text", "url", "category", "id")


@dataclass(frozen=True, slots=True)
class Columns:
    """Each column is a name or a number from 1. None leaves it to be found; "" means none."""

    url: str | None = None
    category: str | None = None
    html: str | None = None
    text: str | None = None
    id: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    @property
    def chosen(self) -> dict[str, str]:
        """The columns that the user named, by field."""
        return {name: choice for name in CHOOSABLE if (choice := getattr(self, name)) is not None}


def plain_name(name: str) -> str:
    """A column's name without what differs between people: "Page URL " gives "pageurl"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())
