"""The few columns that a workbook gains."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, count
from typing import Any, NamedTuple

from classificoogle.domain.levels import tiers_of
from classificoogle.indexer.outputs.table import Layout, final_categories
from classificoogle.indexer.outputs.workbook.cells import PERCENT, TWO_DECIMALS, Look, Value
from classificoogle.indexer.outputs.workbook.sheet import Column
from classificoogle.indexer.outputs.workbook.wording import doubt_of, problem_of
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.records.columns import plain_name

Answer = dict[str, Any]

_WORDS_SHOWN = 10
_SHARE, _CENTRED = Look(PERCENT, horizontal="center"), Look(horizontal="center")


class _Field(NamedTuple):
    column: Column
    value: Callable[[Answer], Value]


class Results:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        # These stay empty for a page that was not read.
        self._verdict = list(_verdict(layout))
        self._about = list(_about(layout))

    def columns(self, own: Collection[str]) -> list[Column]:
        """Ours give way to the user's headings."""
        columns = [field.column for field in (*self._verdict, *self._about)]
        columns += [Column("Final category", 24)] * self._has_final_category
        taken = set(map(plain_name, own))
        return [each._replace(heading=_free_heading(each.heading, taken)) for each in columns]

    def values(self, record: Record, answer: Answer) -> list[Value]:
        is_read = problem_of(answer) is None
        values = [field.value(answer) if is_read else None for field in self._verdict]
        values += [field.value(answer) for field in self._about]
        if self._has_final_category:
            values.append(_listed(final_categories(record, answer if is_read else {})))
        return values

    @property
    def _has_final_category(self) -> bool:
        return self._layout.has_final_category and not self._layout.gives_scores


def _verdict(layout: Layout) -> Iterator[_Field]:
    if layout.gives_scores:
        look = Look(TWO_DECIMALS, horizontal="center")
        yield _Field(Column("Score", 16, look), lambda answer: answer["score"])
    else:
        yield from _categories(layout)
    check = Column("Needs a check", 17, _CENTRED)
    yield _Field(check, lambda answer: "Yes" if answer["uncertain"] else "No")
    yield _Field(Column("Why check", 42), doubt_of)
    if "scores" in layout.extras and not layout.gives_scores:
        yield _Field(Column("Best guesses", 42), lambda answer: _guesses(answer, 0, layout.top))
    if "evidence" in layout.extras:
        yield _Field(Column("Words that counted", 42), _evidence)


def _categories(layout: Layout) -> Iterator[_Field]:
    yield _Field(Column("Category", 26), lambda answer: _listed(answer["categories"]))
    if layout.has_ids:
        yield _Field(Column("Category ID", 15), lambda answer: _listed(answer["category_ids"]))
    yield from map(_tier, range(len(layout.tiers)))
    confidence = Column("Confidence", 14, _SHARE)
    yield _Field(confidence, lambda answer: round(min(answer["confidence"], 1), 4))
    if layout.other is not None:
        reliable = Column("Reliable category", 24)
        yield _Field(reliable, lambda answer: answer["reliable_category"] or layout.other)
    if last := layout.runners_up:
        yield _Field(Column("Runners-up", 42), lambda answer: _guesses(answer, 1, last + 1))


def _tier(level: int) -> _Field:
    def names(answer: Answer) -> str | None:
        paths = map(tiers_of, answer["categories"])
        return _listed(dict.fromkeys(path[level] for path in paths if level < len(path)))

    return _Field(Column(f"Tier {level + 1}", 20), names)


def _about(layout: Layout) -> Iterator[_Field]:
    if "rendered" in layout.extras:
        opened = Column("Opened in a browser", 22, _CENTRED)
        yield _Field(opened, lambda answer: "Yes" if answer.get("rendered") else "No")
    yield _Field(Column("What went wrong", 46), problem_of)
    if not layout.has_final_category:  # A corpus's own columns have it.
        yield _Field(Column("Page title", 60), lambda answer: answer.get("title") or None)


def _listed(names: Iterable[str | None]) -> str | None:
    return "; ".join(name or "" for name in names) or None


def _guesses(answer: Answer, start: int, end: int | None) -> str | None:
    return _listed(f"{it['category']} ({it['score']:.0%})" for it in answer["scores"][start:end])


def _evidence(answer: Answer) -> str | None:
    words = dict.fromkeys(each["term"] for each in answer["evidence"] if each["weight"] > 0)
    return ", ".join(list(words)[:_WORDS_SHOWN]) or None


def _free_heading(heading: str, taken: Collection[str]) -> str:
    is_guess = heading.startswith(("Category", "Tier", "Score"))
    other = [f"Predicted {heading[0].lower()}{heading[1:]}"] if is_guess else []
    numbered = (f"{[heading, *other][-1]} ({number})" for number in count(2))
    return next(each for each in chain([heading], other, numbered) if plain_name(each) not in taken)
