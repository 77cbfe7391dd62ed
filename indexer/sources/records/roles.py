"""Which column holds the page, its URL and its labels: one rule for tables, JSON and Parquet.

The user's choice comes first, then a usual name, then what most of the first values look like.
Where two columns could be meant, the user is asked.
"""

import re
from collections.abc import Callable, Sequence

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.records.assignment import Assignment, NoTableError
from classificoogle.indexer.sources.records.cells import looks_like_url
from classificoogle.indexer.sources.records.column_sample import SHORTEST_CONTENT, Column
from classificoogle.indexer.sources.records.columns import (
    CATEGORY_NAMES,
    CONTENT_NAMES,
    NAMES,
    TITLE_NAMES,
    Columns,
    is_text_name,
)
from classificoogle.indexer.sources.records.label_roles import (
    find_labels,
    refuse_unnamed_category,
    refuse_unnamed_scores,
)
from classificoogle.indexer.sources.records.record import Roles, Use
from classificoogle.reading.folding import PAIRED, UNSPACED
from classificoogle.runtime.patterns import compiled_late

_LINK_HINT = re.compile("url|uri|link|href|site|domain|web|host|page|ad+res")
_MEDIA_TYPE = re.compile(r"(?:application|audio|font|image|text|video)/[\w.+-]+ *(?:;.*)?", re.I)
_UNSPACED_LETTER = compiled_late(f"[{UNSPACED}{PAIRED}]")
_MOST_ANCHOR_WORDS, _LONGEST_ANCHOR, _LONGEST_UNSPACED_ANCHOR = 6, 50, 15


def find_roles(
    columns: Sequence[Column],
    choices: Columns,
    use: Use,
    name: str,
    *,
    is_table: bool,
    others_have_category: bool = False,
) -> Roles:
    """Raises `bad_columns`, in which `name` stands for the source.

    A table must have the columns that `use` needs. Objects each have keys of their own, so one
    that lacks them is only a bad record, and one that lacks the others' category is unlabelled.
    """
    found = Assignment(columns, choices, use, name, is_table)
    found.others_have_category = others_have_category
    if use is not Use.CRAWL:
        _find_page(found)
    _find_url(found)
    if use is not Use.CRAWL:
        _refuse_unnamed_pages(found)
        _find_title(found)
    if is_table:
        _refuse_missing_pages(found)
    if use is not Use.CLASSIFY:
        find_labels(found)
        refuse_unnamed_scores(found)
        refuse_unnamed_category(found)
    return Roles(
        [column.name for column in columns],
        {role: at for role, at in found.places.items() if at is not None},
        found.tiers,
        found.unused,
        is_table,
        found.is_page_guessed,
        found.is_url_guessed,
        found.indicators,
        found.further_texts,
    )


def _find_page(found: Assignment) -> None:
    if found.use is Use.CLASSIFY and "text" not in found.places:
        found.anchors = _anchors(found)
    found.take_named("html")
    found.take_named("text")
    if found.has("html", "text"):
        return
    # Where the links could be fetched instead, a column must plainly hold their pages.
    can_fetch = found.use is Use.CLASSIFY and _has_links(found)
    if can_fetch and "text" in found.places:
        return
    is_open = found.places.keys().isdisjoint(("html", "text"))
    _guess_page(found, "html", lambda column: column.holds_documents)
    _guess_page(found, "text", lambda column: _is_content(column, can_fetch))
    _guess_page(found, "text", lambda column: is_text_name(column.name) and column.fits("text"))
    _guess_page(found, "html", lambda column: column.holds_markup and not can_fetch)
    found.is_page_guessed = is_open and found.has("html", "text")


def _anchors(found: Assignment) -> list[int]:
    """A few words under "Text", beside a "Link", are what a visitor clicks."""
    links = found.where(lambda column: column.holds_links, found.named("url", ("link", "href")))
    return found.where(_holds_anchors, found.named("text", ("text",))) if links else []


def _holds_anchors(column: Column) -> bool:
    if any(len(cell) > 2 * SHORTEST_CONTENT for cell in column.cells):
        return False
    return not column.cells or column.mostly(_is_anchor)


def _is_anchor(cell: str) -> bool:
    is_short = len(cell) <= _LONGEST_ANCHOR and len(cell.split()) <= _MOST_ANCHOR_WORDS
    return is_short and len(_UNSPACED_LETTER.findall(cell)) <= _LONGEST_UNSPACED_ANCHOR


def _find_title(found: Assignment) -> None:
    """Whole documents have titles of their own, and links will."""
    html = found.places.get("html")
    if found.has("html", "text") and (html is None or not found.columns[html].holds_documents):
        for name in TITLE_NAMES:
            found.take("title", found.named("title", (name,))[:1])


def _guess_page(found: Assignment, role: str, test: Callable[[Column], bool]) -> None:
    if not found.has("html", "text") and (places := found.where(test)):
        is_html = found.columns[places[0]].holds_markup and "html" not in found.places
        found.take("html" if is_html else role, places)


def _find_url(found: Assignment) -> None:
    own, links, sites = NAMES["url"]
    found.take("url", found.named("url", own))
    if "url" in found.places:
        return
    # A "Website" may be a company's name, with its address in the next column.
    named_links = found.where(_may_link, found.named("url", links))
    named_sites = found.where(_may_link, found.named("url", sites))
    if found.use is Use.LOAD or found.has("html", "text"):
        _find_url_of_pages(found, named_links, named_sites)
        return
    whole = found.where(lambda column: column.holds_whole_urls)
    # A table without pages must have links. An object may only be lacking its page.
    bare = found.where(lambda c: c.holds_links if found.is_table else _plainly_links(c))
    in_id = found.where(lambda column: column.holds_whole_urls, found.free())
    found.take("url", named_links or named_sites or whole or bare or in_id)


def _find_url_of_pages(found: Assignment, named_links: list[int], named_sites: list[int]) -> None:
    """A URL is a page's identity, so an address that several pages share is not their URL."""
    page = found.places.get("html", found.places.get("text"))
    copies = 0 if page is None else found.columns[page].repeats

    def is_own(column: Column) -> bool:
        is_label = column.plain_name in ("id", *CATEGORY_NAMES)
        return column.repeats <= copies and not is_label

    found.take("url", found.where(lambda c: c.holds_whole_urls or is_own(c), named_links))
    # Exports of objects carry any number of addresses: a "source", a "domain", a file's path.
    # If a guess became a stored page's identity, another page could take its place.
    if found.use is Use.LOAD and page is not None and not found.is_table:
        return
    sites = found.where(lambda column: column.holds_links and is_own(column), named_sites)
    whole = found.where(lambda column: column.holds_whole_urls and is_own(column))
    # Pages do without a URL, so several guesses are as good as none.
    for places in (sites, whole):
        if "url" not in found.places and len(places) == 1:
            found.places["url"], found.is_url_guessed = places[0], True


def _refuse_unnamed_pages(found: Assignment) -> None:
    """Rather than fetch every link."""
    if not found.places.keys().isdisjoint(("html", "text")):
        return
    places = [found.shown([at]) for at in found.where(lambda column: column.may_hold_pages)]
    inner = (each for column in found.columns for each in column.inner)
    places += [repr(each.name[:40]) for each in inner if each.may_hold_pages]
    if not places:
        return
    message = (
        f"In {found.name}, {' or '.join(places[:10])} may hold the pages. "
        "Name it with the option `text_column` or `html_column`."
    )
    if not _has_links(found):
        raise NoTableError("bad_columns", message)
    advice = "To take the links instead, set the option `text_column` to ''."
    raise ClassificoogleError("bad_columns", f"{message} {advice}")


def _refuse_missing_pages(found: Assignment) -> None:
    if found.use is Use.LOAD and not found.has("html", "text") and _has_links(found):
        raise ClassificoogleError(
            "bad_columns",
            f"{found.name} holds links, not pages. Fetch them with `classificoogle crawl`, "
            "or name the pages' column with the option `html_column` or `text_column`.",
        )
    if found.use is Use.CRAWL and not found.has("url"):
        raise found.missing("no column of URLs", "url")
    if not found.has("html", "text", "url"):
        raise found.missing("no column of pages or URLs", "url", "html", "text")


def _has_links(found: Assignment) -> bool:
    return found.has("url") if "url" in found.places else bool(found.where(_plainly_links))


def _is_content(column: Column, can_fetch: bool) -> bool:
    """Site crawlers put the media type under "Content"."""
    if column.plain_name not in CONTENT_NAMES or not column.fits("text"):
        return False
    if can_fetch:
        return column.mostly(lambda cell: len(cell) >= SHORTEST_CONTENT)
    return not column.mostly(lambda cell: _MEDIA_TYPE.fullmatch(cell) is not None)


def _may_link(column: Column) -> bool:
    return not column.cells or any(map(looks_like_url, column.cells))


def _plainly_links(column: Column) -> bool:
    """A "john.doe" under "user" looks like a host too."""
    is_hinted = not column.name or _LINK_HINT.search(column.plain_name) is not None
    return column.holds_links if is_hinted else column.holds_whole_urls
