"""The user's choices about a table, and the names that its columns usually go by."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile

from classificoogle.domain.errors import ClassificoogleError

# For each role, its names from the surest to the least sure, in lower case and letters only.
NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "html": (("html",), ("rawhtml", "pagehtml", "htmlcontent")),
    "text": (("text",), ("pagetext", "plaintext")),
    "url": (
        ("url", "urls"),
        ("link", "links", "uri", "href", "pageurl", "websiteurl", "siteurl", "webaddress"),
        ("website", "websites", "webpage", "homepage", "domain", "domains", "domainname"),
    ),
    "category": (
        ("category",),
        ("categories",),
        ("label", "labels", "class", "categoryname", "classname"),
        ("topic", "labeltext", "labelname", "subjecturis"),
    ),
    "id": (("id",),),
    "site": (("site",),),
    "split": (("split",),),
}
CATEGORY_NAMES = [name for rank in NAMES["category"] for name in rank]
# Not among `NAMES`, as a row above the header may well say "Title".
TITLE_NAMES = ("title", "pagetitle", "headline")
# What Prodigy writes under "answer", and whether the record's label then holds.
VERDICTS = {"accept": True, "reject": False, "ignore": False}
# These hold the page only in a table that has nothing surer.
CONTENT_NAMES = ("content", "body")
# The roles whose column the user can name. Scores are read only from a column that is named.
CHOOSABLE = ("html", "text", "title", "url", "category", "id", "score")
NUMBER = re.compile(r"#?(\d{1,9})")
_TEXT = re.compile(
    r"(?:clean(?:ed)?|extracted|raw|full|main|plain|body|page|web|site|article|document)+text"
)
_TIER = re.compile(r"(?:iab|category)?(?:tier|level)(\d)")


@dataclass(frozen=True, slots=True)
class Columns:
    """Each column is a name or a number from 1. None leaves it to be found; "" means none."""

    url: str | None = None
    category: str | None = None
    html: str | None = None
    # Several are joined.
    text: str | tuple[str, ...] | None = None
    id: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    # In the place of `category`: a column for each level, from the top down.
    tiers: tuple[str, ...] = ()
    # What parts several categories in one cell.
    category_separator: str | None = None
    # Whether the categories of several records of one page add up.
    multi_label: bool = False
    # Whether a folder's subfolders are levels of its category.
    nested_folders: bool = False
    # Whether the first row is the header even if nothing shows that.
    headed: bool = False
    # The text that stands for no value. None leaves it to be found; "" means that none does.
    missing: str | None = None
    # In the place of `category`. "" says that labels which look like scores are categories.
    score: str | None = None
    title: str | None = None
    # In the place of `category`: a column for each category, with 1 where it applies.
    indicators: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.indicators and (self.category or self.tiers or self.score):
            raise ClassificoogleError(
                "bad_columns",
                "Give the option `indicator_column` without the options `category_column`, "
                "`tier_column` and `score_column`.",
            )
        if self.score and (self.category or self.tiers or self.multi_label):
            raise ClassificoogleError(
                "bad_columns",
                "Pages have a score or categories, not both. Give the option `score_column` "
                "without the options `category_column`, `tier_column` and `multi_label`.",
            )

    @property
    def chosen(self) -> dict[str, str]:
        """The column that the user named for each role. Of several texts, the first."""
        given = {role: getattr(self, role) for role in CHOOSABLE} | {"text": self._texts[0]}
        return {role: choice for role, choice in given.items() if choice is not None}

    @property
    def further_texts(self) -> list[str]:
        return list(filter(None, self._texts[1:]))

    @property
    def named(self) -> dict[str, str]:
        """The role of every column that the user named."""
        return (
            {choice: role for role, choice in self.chosen.items() if choice}
            | dict.fromkeys(self.further_texts, "text")
            | dict.fromkeys(self.tiers, "tier")
            | dict.fromkeys(self.indicators, "indicator")
        )

    @property
    def _texts(self) -> Sequence[str | None]:
        return (self.text or [None]) if isinstance(self.text, tuple) else [self.text]


def plain_name(name: str) -> str:
    """A column's name without what differs between people: "Page URL " gives "pageurl"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def is_text_name(name: str) -> bool:
    """Such as "cleaned_website_text", and not "Anchor text"."""
    return _TEXT.fullmatch(plain_name(name)) is not None


def places_named(choice: str, names: Sequence[str]) -> list[int]:
    """The columns that the user may mean by this name: those spelled so, or else much like it."""
    if exact := [at for at, name in enumerate(names) if name == choice]:
        return exact
    steps = _plain_steps(choice)
    if not any(steps) or (choice.startswith("#") and NUMBER.fullmatch(choice)):
        return []
    return [at for at, name in enumerate(names) if _plain_steps(name) == steps]


def _plain_steps(path: str) -> list[str]:
    """With its dots, since the path "meta.url" is not the key "meta_url"."""
    return list(map(plain_name, path.split(".")))


def numbered(at: int) -> str:
    """The choice that means this column, even where headings are numbers."""
    return f"#{at + 1}"


def find_tiers(names: Sequence[str], fewest: int = 2) -> list[int]:
    """The places of the columns "Tier 1", "Tier 2" and so on, if there are enough."""
    matches = (_TIER.fullmatch(plain_name(name)) for name in names)
    places = {int(match[1]): at for at, match in enumerate(matches) if match}
    tiers = [places[level] for level in takewhile(places.__contains__, count(1))]
    return tiers if len(tiers) >= fewest else []
