"""Which column holds the page, its URL and its labels: one rule for tables, JSON and Parquet.

The user's choice comes first, then a usual name, then what most of the first values look like.
Where two columns could be meant, the user is asked.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import cell_text
from classificoogle.domain.scores import refuse_scores_as_categories
from classificoogle.indexer.sources.records.cells import (
    holds_markup,
    is_document,
    is_figure,
    looks_like_url,
)
from classificoogle.indexer.sources.records.columns import (
    CHOOSABLE,
    CONTENT_NAMES,
    NAMES,
    NUMBER,
    Columns,
    find_tiers,
    is_text_name,
    places_named,
    plain_name,
)
from classificoogle.indexer.sources.records.record import Roles, Use

_CATEGORY_NAMES = [name for rank in NAMES["category"] for name in rank]
_LINK_HINT = re.compile("url|uri|link|href|site|domain|web|host|page|ad+res")
_PAGE_HINT = re.compile("content|text|body|html|article|markdown")
_PAGE_NAME = re.compile(r"(?:raw|page|main|full|clean(?:ed)?|article)(?:content|body)|markdown")
_IMAGE = re.compile(r"\.(?:avif|gif|ico|jpe?g|png|svg|webp)(?:\?|$)", re.I)
_MEDIA_TYPE = re.compile(r"(?:application|audio|font|image|text|video)/[\w.+-]+ *(?:;.*)?", re.I)
# A shorter "Content" beside a URL is a note about the page, not the page.
_SHORTEST_CONTENT = 100
_LONGEST_NOTE = 1000
_JUDGED_CHARACTERS = 4000


class NoTableError(ClassificoogleError):
    """No column looks like pages or links."""


class Column:
    """A column of a table or a key of objects, judged by its first values.

    `name` is empty in a table without a header. `inner` are the keys of the objects in it.
    """

    def __init__(self, name: str, values: Iterable[Any], inner: Sequence["Column"] = ()) -> None:
        self.name, self.plain_name, self.inner = name, plain_name(name), inner
        given = [value for value in values if value is not None]
        self.is_empty = not any(value or value == 0 for value in given)
        self._is_nested = bool(given) and all(isinstance(value, list | dict) for value in given)
        self._lists_names = all(map(_is_list_of_names, given))
        texts = [text for value in given if (text := self._text_of(value).strip())]
        self.distinct = len(set(texts))
        self.repeats = len(texts) - self.distinct
        self.cells = [text[:_JUDGED_CHARACTERS] for text in texts]

    def _text_of(self, value: Any) -> str:
        if isinstance(value, bytes):  # Parquet may hold pages as bytes, and also images.
            text = value[:_JUDGED_CHARACTERS].decode(errors="replace")
            return text if holds_markup(text) or self.plain_name in CONTENT_NAMES else ""
        return "" if isinstance(value, list | dict) else cell_text(value)

    def mostly(self, test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, self.cells)) >= max(len(self.cells), 1)

    def fits(self, role: str) -> bool:
        """Under another name, lists and objects are mostly something else: "links", "_id"."""
        is_label_list = role == "category" and self._lists_names
        return self.name == role or not self._is_nested or is_label_list

    @cached_property
    def holds_markup(self) -> bool:
        return self.mostly(holds_markup)

    @cached_property
    def holds_documents(self) -> bool:
        return self.mostly(is_document)

    @cached_property
    def holds_links(self) -> bool:
        return self.mostly(lambda cell: looks_like_url(cell) and not _IMAGE.search(cell))

    @cached_property
    def holds_whole_urls(self) -> bool:
        return self.mostly(lambda cell: "://" in cell) and self.holds_links

    @cached_property
    def may_hold_pages(self) -> bool:
        """Whether fetching the links beside this column is likely not what the user wants."""
        name = plain_name(self.name.rpartition(".")[2])
        if _PAGE_NAME.fullmatch(name) or name in ("html", "text") or is_text_name(name):
            return bool(self.cells)
        shortest = 2 * _SHORTEST_CONTENT if _PAGE_HINT.search(name) else _LONGEST_NOTE
        return self.holds_documents or self.mostly(
            # Not a long address, nor an encoded image.
            lambda cell: len(cell) >= shortest and (" " in cell or not cell.isascii())
        )


def _is_list_of_names(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(each, list | dict) for each in value)


def find_roles(
    columns: Sequence[Column], choices: Columns, use: Use, name: str, *, is_table: bool
) -> Roles:
    """Raises `bad_columns`, in which `name` stands for the source.

    A table must have the columns that `use` needs. Objects each have keys of their own, so one
    that lacks them is only a bad record.
    """
    finder = _Finder(columns, choices, use, name, is_table)
    if use is not Use.CRAWL:
        finder.find_page()
    finder.find_url()
    if use is not Use.CRAWL:
        finder.refuse_unnamed_pages()
    if is_table:
        finder.refuse_missing_pages()
    if use is not Use.CLASSIFY:
        finder.find_labels()
        finder.refuse_unnamed_scores()
        if is_table:
            finder.refuse_unnamed_category()
    return Roles(
        [column.name for column in columns],
        {role: at for role, at in finder.places.items() if at is not None},
        finder.tiers,
        finder.unused,
        is_table,
        finder.is_page_guessed,
        finder.is_url_guessed,
    )


class _Finder:
    """A column is known by its place, from 0."""

    def __init__(
        self, columns: Sequence[Column], choices: Columns, use: Use, name: str, is_table: bool
    ) -> None:
        self._columns, self._use, self._name, self._is_table = columns, use, name, is_table
        # None where the user says that there is no such column.
        self.places: dict[str, int | None] = {
            role: self._chosen(choice, role) if choice else None
            for role, choice in choices.chosen.items()
        }
        self.tiers = [self._chosen(choice, "tier") for choice in choices.tiers]
        self.unused: list[int] = []
        self.is_page_guessed = self.is_url_guessed = False
        self._take_named("id")

    def _chosen(self, choice: str, role: str) -> int:
        if named := places_named(choice, [column.name for column in self._columns]):
            return self._only(role, named)
        if (number := NUMBER.fullmatch(choice)) and 1 <= int(number[1]) <= len(self._columns):
            return int(number[1]) - 1
        raise self._missing(f"no column {choice!r}", role)

    def find_page(self) -> None:
        self._take_named("html")
        self._take_named("text")
        if self._has("html", "text"):
            return
        # Where the links could be fetched instead, a column must plainly hold their pages.
        can_fetch = self._use is Use.CLASSIFY and self._has_links()
        if can_fetch and "text" in self.places:
            return
        is_open = self.places.keys().isdisjoint(("html", "text"))
        self._guess_page("html", lambda column: column.holds_documents)
        self._guess_page("text", lambda column: _is_content(column, can_fetch))
        self._guess_page("text", lambda column: is_text_name(column.name) and column.fits("text"))
        self._guess_page("html", lambda column: column.holds_markup and not can_fetch)
        self.is_page_guessed = is_open and self._has("html", "text")

    def _guess_page(self, role: str, test: Callable[[Column], bool]) -> None:
        if not self._has("html", "text") and (found := self._where(test)):
            is_html = self._columns[found[0]].holds_markup and "html" not in self.places
            self._take("html" if is_html else role, found)

    def find_url(self) -> None:
        own, links, sites = NAMES["url"]
        self._take("url", self._named("url", own))
        if "url" in self.places:
            return
        # A "Website" may be a company's name, with its address in the next column.
        named_links = self._where(_may_link, self._named("url", links))
        named_sites = self._where(_may_link, self._named("url", sites))
        if self._use is Use.LOAD or self._has("html", "text"):
            self._find_url_of_pages(named_links, named_sites)
            return
        whole = self._where(lambda column: column.holds_whole_urls)
        # A table without pages must have links. An object may only be lacking its page.
        bare = self._where(lambda c: c.holds_links if self._is_table else _plainly_links(c))
        in_id = self._where(lambda column: column.holds_whole_urls, self._free())
        self._take("url", named_links or named_sites or whole or bare or in_id)

    def _find_url_of_pages(self, named_links: list[int], named_sites: list[int]) -> None:
        """A URL is a page's identity, so an address that several pages share is not their URL."""
        page = self.places.get("html", self.places.get("text"))
        copies = 0 if page is None else self._columns[page].repeats

        def is_own(column: Column) -> bool:
            is_label = column.plain_name in ("id", *_CATEGORY_NAMES)
            return column.repeats <= copies and not is_label

        self._take("url", self._where(lambda c: c.holds_whole_urls or is_own(c), named_links))
        # Exports of objects carry any number of addresses: a "source", a "domain", a file's path.
        # If a guess became a stored page's identity, another page could take its place.
        if self._use is Use.LOAD and page is not None and not self._is_table:
            return
        sites = self._where(lambda column: column.holds_links and is_own(column), named_sites)
        whole = self._where(lambda column: column.holds_whole_urls and is_own(column))
        # Pages do without a URL, so several guesses are as good as none.
        for found in (sites, whole):
            if "url" not in self.places and len(found) == 1:
                self.places["url"], self.is_url_guessed = found[0], True

    def find_labels(self) -> None:
        self._take_named("site")
        self._take_named("split")
        if self._has("score"):
            self.places["category"], self.unused = None, self._named("category", _CATEGORY_NAMES)
        if "category" in self.places or self.tiers:
            return
        # Extractors write a site's own "categories", beside which a user puts a "label".
        own, plural, others, weakest = NAMES["category"]
        tiers = find_tiers([column.name for column in self._columns], fewest=1)
        for names in (own, plural + others, () if tiers else weakest):
            self._take("category", self._named("category", names))
        if "category" not in self.places:
            self.tiers = tiers
        passed_over = [*self._named("category", _CATEGORY_NAMES), *tiers]
        self.unused = [at for at in self._free() if at in passed_over]
        if not any(column.name for column in self._columns):
            words = self._where(lambda c: bool(c.cells) and not c.mostly(str.isdecimal))
            self._take("category", words or self._where(lambda c: c.repeats > 0 and c.distinct > 1))

    def refuse_unnamed_pages(self) -> None:
        """Rather than fetch every link."""
        if not self.places.keys().isdisjoint(("html", "text")):
            return
        found = [self._shown([at]) for at in self._where(lambda column: column.may_hold_pages)]
        inner = (each for column in self._columns for each in column.inner)
        found += [repr(each.name[:40]) for each in inner if each.may_hold_pages]
        if not found:
            return
        message = (
            f"In {self._name}, {' or '.join(found[:10])} may hold the pages. "
            "Name it with the option `text_column` or `html_column`."
        )
        if not self._has_links():
            raise NoTableError("bad_columns", message)
        advice = "To take the links instead, set the option `text_column` to ''."
        raise ClassificoogleError("bad_columns", f"{message} {advice}")

    def refuse_missing_pages(self) -> None:
        if self._use is Use.LOAD and not self._has("html", "text") and self._has_links():
            raise ClassificoogleError(
                "bad_columns",
                f"{self._name} holds links, not pages. Fetch them with `classificoogle crawl`, "
                "or name the pages' column with the option `html_column` or `text_column`.",
            )
        if self._use is Use.CRAWL and not self._has("url"):
            raise self._missing("no column of URLs", "url")
        if not self._has("html", "text", "url"):
            raise self._missing("no column of pages or URLs", "url", "html", "text")

    def refuse_unnamed_scores(self) -> None:
        """Rather than make a category of each number."""
        if "score" not in self.places and (at := self.places.get("category")) is not None:
            refuse_scores_as_categories(
                self._columns[at].cells,
                f"In {self._name}, {self._shown([at])}",
                "Name it with the option `score_column`, or set that to '' if they are categories.",
            )

    def refuse_unnamed_category(self) -> None:
        """Rather than load a labelled table as unlabelled."""
        if "category" in self.places or self.tiers:
            return
        filled = self._where(lambda column: bool(column.cells))
        likely = self._where(lambda column: 1 < column.distinct <= column.repeats)
        # A report's counts and rates repeat too. A lone column of numbers may be the categories.
        if len(filled) > 1:
            likely = self._where(lambda column: not all(map(is_figure, column.cells)), likely)
        if likely:
            has_figures = any(self._columns[at].mostly(is_figure) for at in likely)
            raise ClassificoogleError(
                "bad_columns",
                f"{self._name} has no column named category, but {self._shown(likely)} may be it. "
                "Name it with the option `category_column`, or set that to '' for none."
                + " If it holds scores, give the option `score_column`."
                * has_figures,
            )

    def _has(self, *roles: str) -> bool:
        return any(self.places.get(role) is not None for role in roles)

    def _has_links(self) -> bool:
        return self._has("url") if "url" in self.places else bool(self._where(_plainly_links))

    def _free(self, role: str | None = None) -> list[int]:
        """The columns without a role. Only the id and the URL may share one."""
        shared = "url" if role == "id" else "id"
        taken = {*self.tiers, *(at for other, at in self.places.items() if other != shared)}
        return [at for at in range(len(self._columns)) if at not in taken]

    def _where(self, test: Callable[[Column], bool], among: list[int] | None = None) -> list[int]:
        """Of the columns without any role, unless they are given."""
        if among is None:
            among = [at for at in self._free() if at != self.places.get("id")]
        return [at for at in among if test(self._columns[at])]

    def _named(self, role: str, names: Sequence[str]) -> list[int]:
        return self._where(lambda c: c.plain_name in names and c.fits(role), self._free(role))

    def _take_named(self, role: str) -> None:
        for names in NAMES[role]:
            self._take(role, self._named(role, names))

    def _take(self, role: str, found: list[int]) -> None:
        """An empty column is no rival, nor is "_id" beside "id"."""
        if role not in self.places and found:
            filled = self._where(lambda column: not column.is_empty, found) or found[:1]
            exact = self._where(lambda column: column.name == role, filled)
            self.places[role] = self._only(role, exact or filled)

    def _only(self, role: str, found: list[int]) -> int:
        if len(found) > 1 and role in (*CHOOSABLE, "tier"):
            raise ClassificoogleError(
                "bad_columns",
                f"In {self._name}, {self._shown(found)} could be the {role}. "
                f"Say which with the option `{role}_column`, by name or number.",
            )
        return found[0]

    def _shown(self, places: list[int]) -> str:
        names = {at: self._columns[at].name[:40] for at in places[:10]}
        return " or ".join(
            f"column {at + 1} ({name})" if name else f"column {at + 1}"
            for at, name in names.items()
        )

    def _missing(self, what: str, *roles: str) -> NoTableError:
        names = ", ".join(repr(column.name[:40]) for column in self._columns[:20] if column.name)
        seen = f"Its columns are {names}." if names else "It has no header."
        options = " or ".join(f"`{role}_column`" for role in roles)
        return NoTableError(
            "bad_columns",
            f"{self._name} has {what}. {seen} Name or number it with option {options}.",
        )


def _is_content(column: Column, can_fetch: bool) -> bool:
    """Site crawlers put the media type under "Content"."""
    if column.plain_name not in CONTENT_NAMES or not column.fits("text"):
        return False
    if can_fetch:
        return column.mostly(lambda cell: len(cell) >= _SHORTEST_CONTENT)
    return not column.mostly(lambda cell: _MEDIA_TYPE.fullmatch(cell) is not None)


def _may_link(column: Column) -> bool:
    return not column.cells or any(map(looks_like_url, column.cells))


def _plainly_links(column: Column) -> bool:
    """A "john.doe" under "user" looks like a host too."""
    is_hinted = not column.name or _LINK_HINT.search(column.plain_name) is not None
    return column.holds_links if is_hinted else column.holds_whole_urls
