"""Which columns hold a page's labels."""

import re
from itertools import takewhile

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import SPLITS
from classificoogle.domain.scores import refuse_scores_as_categories
from classificoogle.indexer.sources.records.assignment import Assignment
from classificoogle.indexer.sources.records.cells import is_figure
from classificoogle.indexer.sources.records.column_sample import Column
from classificoogle.indexer.sources.records.columns import (
    CATEGORY_NAMES,
    NAMES,
    VERDICTS,
    find_tiers,
    plain_name,
)
from classificoogle.indexer.sources.records.labels import MARKS
from classificoogle.indexer.sources.records.record import Use

_FLAG = re.compile(r"(?:[Ii]s|[Hh]as)(?:[\W_]|[A-Z])|Unnamed")
# What crawlers note of a page. Among others, such a name may be a category's.
_CRAWL_FACT = re.compile(
    r"depth|retr(?:y|ies)|attempts|redirect|error|(?:from)?cache|truncated|duplicate|status|version"
    r"|success|ok$|fetched|rendered|https|ssl|no(?:index|follow)|index(?:ed|able)|canonical"
)


def find_labels(found: Assignment) -> None:
    found.take_named("site")
    _find_split(found)
    if found.has("score"):
        found.places["category"], found.unused = None, found.named("category", CATEGORY_NAMES)
    verdicts = found.where(_holds_verdicts, found.named("verdict", ("answer",)))
    if not found.is_category_settled:
        _find_category(found)
    if verdicts and not found.is_category_settled:
        found.take("category", found.named("category", ("accept",)))  # Prodigy's chosen options.
    if not found.is_category_settled and _may_have_indicators(found):
        found.indicators = _indicators(found)
    if found.has("category"):
        found.take("verdict", verdicts)


def _find_split(found: Assignment) -> None:
    """The arms of an experiment, such as A and B or test and control, are the user's own data."""
    for at in found.named("split", NAMES["split"][0]):
        splits = {SPLITS.get(plain_name(cell)) for cell in found.columns[at].cells}
        if "train" in splits or None not in splits:
            found.take("split", [at])
        else:
            found.unused.append(at)


def _holds_verdicts(column: Column) -> bool:
    return bool(column.cells) and VERDICTS.keys() >= set(column.cells)


def _find_category(found: Assignment) -> None:
    # Extractors write a site's own "categories", beside which a user puts a "label".
    own, plural, others, weakest = NAMES["category"]
    tiers = find_tiers([column.name for column in found.columns], fewest=1)
    for names in (own, plural + others, () if tiers else weakest):
        found.take("category", found.named("category", names))
    if "category" not in found.places:
        found.tiers = tiers
    _prefer_names(found)
    passed_over = [*found.named("category", CATEGORY_NAMES), *tiers]
    found.unused += [at for at in found.free() if at in passed_over]
    if not any(column.name for column in found.columns):
        words = found.where(lambda c: bool(c.cells) and not c.mostly(str.isdecimal))
        found.take("category", words or found.where(lambda c: c.repeats > 0 and c.distinct > 1))


def _prefer_names(found: Assignment) -> None:
    """Published data sets number their `label`, and spell it out under `label_text`."""
    if (at := found.places.get("category")) is None:
        return
    numbers = found.columns[at]
    spelled = found.named("category", [numbers.plain_name + end for end in ("text", "name")])
    if spelled and all(map(is_figure, numbers.cells)):
        found.places["category"] = spelled[0]


def _may_have_indicators(found: Assignment) -> bool:
    """In lists of links, 1 and 0 are mostly flags, such as "nofollow"."""
    return found.use is Use.LOAD and found.has("html", "text") and not found.others_have_category


def _indicators(found: Assignment) -> list[int]:
    """The last columns, if each is a category's. Elsewhere, 1 and 0 may as well be flags."""
    named = found.where(lambda column: bool(column.name))
    last = list(takewhile(lambda at: _may_indicate(found.columns[at]), reversed(named)))[::-1]
    return last if _are_indicators(found, last) else []


def _may_indicate(column: Column) -> bool:
    """A stray word costs its own row. Any number but a closing total makes the column a count."""
    figures = list(filter(is_figure, column.cells))
    if figures[2:] and figures[-1] == str(figures[:-1].count("1")):
        figures.pop()
    is_marked = MARKS.keys() >= set(figures) and (not column.cells or column.mostly(is_figure))
    return is_marked and column.fits("indicator") and not _FLAG.match(column.name)


def _are_indicators(found: Assignment, places: list[int]) -> bool:
    filled = found.where(lambda column: bool(column.cells), places)
    facts = found.where(lambda column: bool(_CRAWL_FACT.match(column.plain_name)), filled)
    has_mark = any(any(map(MARKS.get, found.columns[at].cells)) for at in filled)
    return has_mark and len(filled) > max(1, 2 * len(facts))


def refuse_unnamed_scores(found: Assignment) -> None:
    """Rather than make a category of each number."""
    if "score" not in found.places and (at := found.places.get("category")) is not None:
        refuse_scores_as_categories(
            found.columns[at].cells,
            f"In {found.name}, {found.shown([at])}",
            "Name it with the option `score_column`, or set that to '' if they are categories.",
        )


def refuse_unnamed_category(found: Assignment) -> None:
    """Rather than load labelled pages as unlabelled."""
    if found.is_category_settled:
        return
    marked = found.where(lambda c: bool(c.name and c.cells) and _may_indicate(c))
    if _may_have_indicators(found) and _are_indicators(found, marked):
        raise ClassificoogleError(
            "bad_columns",
            f"In {found.name}, {found.shown(marked)} may each mark a category with 1. Name them "
            "with the option `indicator_column`, or set `category_column` to '' for none.",
        )
    if not found.is_table:  # Objects carry any number of keys whose values repeat.
        return
    filled = found.where(lambda column: bool(column.cells))
    likely = found.where(lambda column: 1 < column.distinct <= column.repeats)
    likely = [at for at in likely if at not in found.unused]
    # A report's counts and rates repeat too. A lone column of numbers may be the categories.
    if len(filled) > 1:
        likely = found.where(lambda column: not all(map(is_figure, column.cells)), likely)
    if likely:
        has_figures = any(found.columns[at].mostly(is_figure) for at in likely)
        raise ClassificoogleError(
            "bad_columns",
            f"{found.name} has no column named category, but {found.shown(likely)} may be it. "
            "Name it with the option `category_column`, or set that to '' for none."
            + " If it holds scores, give the option `score_column`."
            * has_figures,
        )
