"""What is known about a page beside its content, and how a category is spelled."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from classificoogle.domain.levels import is_within, most_specific, path_of

# A page's one category, or its several in alphabetical order.
Label = str | tuple[str, ...]

MAX_CATEGORY_LENGTH = 500
# A page's label is the first of these that it has.
PEOPLES_FIELDS = ("correction", "category")
LABEL_FIELDS = (*PEOPLES_FIELDS, "teacher_category")
# The category in which a student learns the pages that its teacher put in none.
NONE_OF_THESE = "None of these"
# How a page came to be corrected: drawn at random for review, or picked in one of the other ways.
RANDOM, VARIED, UNCERTAIN = "random", "varied", "uncertain"
# `annotate` took it from the user's index. Such a page is marked before it is answered.
DOUBTFUL = "doubtful"
CHOSEN_AS = (RANDOM, VARIED, UNCERTAIN, DOUBTFUL, "suspect", "feedback")
# The split that each usual name stands for. Validation pages are held out as test pages are.
SPLITS = dict.fromkeys(("train", "training"), "train") | dict.fromkeys(
    ("test", "testing", "validation", "valid", "val", "dev", "eval", "holdout"), "test"
)
# What R, data frames, databases and spreadsheets write in a table for a missing value.
MISSING_MARKS = frozenset(
    r"NA <NA> NaN nan NULL null \N N/A n/a #N/A #DIV/0! #NAME? #NUM! #REF! #VALUE!".split()
)
# A number as a score is written. With leading zeros, as in 004.6, it is a code.
NUMERAL = re.compile(r"-?(?:0|[1-9]\d*)(?:[.,]\d+)?(?:e-\d+)?")

# Terminal colours, control characters and zero-width spaces: unseen, so not part of a name.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_BETWEEN_LEVELS = re.compile(r"(?<=\s)>(?=\s)")
_CRAMPED_LEVELS = re.compile(r"[^<]*[^\W\d](?:>| >|> )(?:[^\W\d]|$)")
_WHOLE = re.compile(r"(-?\d+)\.0")
_CODES = re.compile(r"\W*+(?>[A-Z]{2,5}\b\W*+)++")


class TeacherAnswer(NamedTuple):
    """What a language model said of a page. With no category and no score: "none of these"."""

    model: str
    category: Label | None = None
    score: float | None = None
    # The page was drawn at random, and so measures agreement.
    at_random: bool = False
    # The `key` of the question. Only a corpus records it.
    question: str = ""


TEACHER_FIELDS = tuple(f"teacher_{name}" for name in TeacherAnswer._fields)
# What `Labels.of` reads.
STORED_LABELS = ("category", "site", "split", "correction", "score", *TEACHER_FIELDS)


class Labels(NamedTuple):
    # As the page's source gave it.
    category: Label | None = None
    site: str | None = None
    split: str | None = None
    # As a person set it afterwards.
    correction: Label | None = None
    # As the page's source gave it, in place of a category.
    score: float | None = None
    # It is kept beside a person's label, which outranks it.
    teacher: TeacherAnswer | None = None

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        category, site, split, correction, score, *answer = map(fields.get, STORED_LABELS)
        return cls(
            stored_label(category), site, split, stored_label(correction), score, _answer(*answer)
        )

    def over(self, other: "Labels") -> "Labels":
        """These labels, and the other's where these have none."""
        pairs = zip(self, other, strict=True)
        return Labels._make(theirs if own is None else own for own, theirs in pairs)

    @property
    def given(self) -> Label | float | None:
        """The category or the score that the page's source gave. Test it against None: 0 is one."""
        return self.category or self.score

    @property
    def taught(self) -> TeacherAnswer | None:
        """The teacher's answer, if it counts: never against a person's, nor for a test page."""
        if self.teacher is None or self.correction or self.given is not None:
            return None
        return None if self.split == "test" else self.teacher

    def with_label(self, label: Label) -> Self:
        """In the place of the one that counts, so that it is still known whose label it is."""
        if self.taught:
            return self._replace(teacher=self.taught._replace(category=label))
        return self._replace(correction=label) if self.correction else self._replace(category=label)

    @property
    def teacher_category(self) -> Label | None:
        return self.teacher.category if self.teacher else None

    @property
    def label(self) -> Label | None:
        return self.teacher_category if self.taught else self.correction or self.category or None


def _answer(model: Any, category: Any, score: Any, drawn: Any, key: Any) -> TeacherAnswer | None:
    if not model:
        return None
    return TeacherAnswer(model, stored_label(category), score, bool(drawn), key or "")


def label_of(categories: Iterable[str]) -> Label | None:
    """An empty name is no category, and a parent beside its child adds nothing."""
    names = sorted(most_specific(filter(None, categories)))
    return tuple(names) if len(names) > 1 else names[0] if names else None


def stored_label(value: str | Iterable[str] | None) -> Label | None:
    """The label of a JSON value, in which several categories are a list."""
    return value if value is None or isinstance(value, str) else label_of(value)


def categories_in(label: Label | None) -> tuple[str, ...]:
    return label if isinstance(label, tuple) else (label,) if label else ()


def is_multi_label(pages: int, with_several: int) -> bool:
    """Whether several categories a page are the rule of a corpus, and not a few stray labels."""
    return with_several >= min(2 + pages // 25, 20)


def label_text(label: Label | None) -> str:
    """A label as it is written in a cell or a message."""
    return "; ".join(categories_in(label))


def agrees(category: str, label: Label | None) -> bool:
    """An answer may be more exact than the label."""
    return any(is_within(category, name) for name in categories_in(label))


def disagrees(guess: str, label: Label | None) -> bool:
    """Of a page that a model has learned from. With no label, its teacher put it in no category."""
    return not agrees(guess, label or NONE_OF_THESE)


def is_indicator_row(values: list[Any]) -> bool:
    """Whether a list says for each category if it applies, and so names none."""
    return len(values) > 1 and all(value in (0, 1) for value in values)


def is_indicator_matrix(rows: list[list[Any]]) -> bool:
    """Whether all rows are such lists. Among other rows, [0, 1] may name two categories."""
    return len(set(map(len, rows))) == 1 and all(map(is_indicator_row, rows))


def naming_notes(names: Collection[str]) -> Iterator[str]:
    """Warnings about names that look like scores, lists, levels, each other or missing values."""
    if len(names) > 2 and all(map(NUMERAL.fullmatch, names)):
        yield (
            "The categories are numbers, and count as unrelated names. If they are scores, read "
            "them with the option `score_column` (in Python, `scores=`)."
        )
    if separator := list_separator(names):
        lists = [name for name in names if _is_list(name, separator, names)]
        yield (
            f"These look like lists, and each counts as one category: {some_of(lists, 3)}. To "
            "give a page several, give a list, or read its file with the option "
            f"`category_separator` {separator!r}."
        )
    if cramped := list(filter(_CRAMPED_LEVELS.match, names)):
        yield f"These have no levels, which need a space on each side of >: {some_of(cramped, 3)}."
    if alike := _alike(names):
        listed = "; ".join(" and ".join(map(repr, group[:3])) for group in alike[:3])
        yield (
            f"These differ only in letter case or as 1 and 1.0 do, and each counts as a category: "
            f"{listed}{'; ...' if alike[3:] else '.'} Spell them alike, or merge them in a corpus "
            "with `classificoogle relabel`."
        )
    if marks := missing_marks(names):
        yield (
            f"{min(marks)!r} counts as a category. If it means none, leave it out, or read its "
            f"file with the option `missing` {min(marks)!r}."
        )


def missing_marks(values: Collection[str]) -> set[str]:
    """The values of a column that mean "missing". Among codes such as EU, NA does not."""
    marks = MISSING_MARKS.intersection(values)
    others = [value for value in values if value not in MISSING_MARKS]
    if "NA" in marks and others and 2 * sum(map(_is_code, others)) >= len(others):
        return set(marks - {"NA"})
    return set(marks)


def _is_code(value: str) -> bool:
    return _CODES.fullmatch(value) is not None


def whole_number(text: str) -> str:
    """Data frames write 1 as "1.0" in a column that has a gap."""
    return match[1] if (match := _WHOLE.fullmatch(text)) else text


def _alike(names: Collection[str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        groups.setdefault(whole_number(name.casefold()), []).append(name)
    return [group for group in groups.values() if group[1:]]


def list_separator(names: Collection[str]) -> str | None:
    """The sign that seems to join several categories in some of these names."""
    return next((sign for sign in ";|," if any(_is_list(n, sign, names) for n in names)), None)


def _is_list(name: str, separator: str, names: Collection[str]) -> bool:
    if separator not in name or NUMERAL.fullmatch(name):
        return False
    # Many a single name has a comma.
    parts = (part.strip() for part in name.split(separator))
    return separator != "," or name.startswith("[") or any(part in names for part in parts)


def cell_text(value: object) -> str:
    """A value as a spreadsheet shows it: 7, not 7.0."""
    if value is None or value != value:  # Data frames write NaN for a missing value.
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else str(value)


def visible(text: str) -> str:
    return (text if text.isprintable() else _UNSEEN.sub("", text)).strip()


def category_name(text: str) -> str:
    """The name as typed, normalised so that names which look identical are equal."""
    name = unicodedata.normalize("NFC", visible(text).replace("\xa0", " "))
    return path_of(map(str.strip, _BETWEEN_LEVELS.split(name))) if ">" in name else name


def some_of(names: Iterable[str], most: int = 10) -> str:
    """Category names for a message."""
    listed = sorted(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(map(repr, listed[:most])) + more
