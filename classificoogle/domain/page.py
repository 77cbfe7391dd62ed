"""The page, from its source to a model, and the records that do not make one."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from hashlib import blake2b
from html import escape
from operator import attrgetter
from typing import Any

from classificoogle.domain.labels import RANDOM, Label, Labels, categories_in

DUPLICATES = ("duplicate", "near_duplicate")
# Pages that are set aside for these reasons have no words, so restoring them is of no use.
UNREADABLE = ("no_text", "not_html", "too_large")

NO_LABELS = Labels()
_TITLE = re.compile(r"<title[\s>]", re.I)


# It is never changed, only replaced. `frozen` would make each one ten times as slow to build.
@dataclass(slots=True, unsafe_hash=True)
class Page:
    """A page. Without `html` and `text` it is a link to fetch, or its content is kept elsewhere."""

    html: bytes | str | None = None
    text: str | None = None
    url: str | None = None
    id: str | None = None
    labels: Labels = NO_LABELS
    # Where the record stood, for messages: "pages.jsonl:12".
    origin: str = ""
    # A user has let it back into training.
    restored: bool = False
    # Of a correction: when it was made, and one of `CHOSEN_AS`.
    corrected_at: str = ""
    chosen_as: str | None = None
    # Its category is the name of a group that `discover` put it in.
    grouped: bool = False
    # Of a labelled document in the user's index: its `LastRead`. Loads of files leave it alone.
    last_read: str = ""
    # Of an exported page: the last relabelling that its corpus had had.
    relabelled_at: str = ""
    # Tells its file or index from others that use the same ids, and its id there if not `id`.
    source: str | None = None
    source_id: str | None = None
    # Of a saved page: its path in its folder or zip. People know it by that, and we do not.
    file: str | None = None
    # The rest is what `reading.cleaning` found.
    key: str = ""
    title: str = ""
    digest: str = ""
    fingerprint: str | None = None
    set_aside: str | None = None
    # What `evaluation.leakage` found: a sketch of its text, and the key of the first of the
    # training pages that are near copies of each other.
    signature: bytes = b""
    copy_of: str = ""
    # Its packed `Structure`, which spares `linear` and `semantic` parsing it again.
    structure: bytes = b""

    def __reduce__(self) -> tuple[Any, ...]:
        return Page, _values_of(self)

    @property
    def label(self) -> Label:
        """Empty for a page without a category."""
        return self.labels.label or ""

    @property
    def score(self) -> float | None:
        """The one to learn."""
        return taught.score if (taught := self.labels.taught) else self.labels.score

    @property
    def is_labelled(self) -> bool:
        """Whether it has a category or a score."""
        return bool(self.label) or self.score is not None

    @property
    def is_model_labelled(self) -> bool:
        """Whether its category or score is a teacher's."""
        return self.labels.taught is not None and self.is_labelled

    @property
    def categories(self) -> tuple[str, ...]:
        return categories_in(self.labels.label)

    @property
    def site(self) -> str:
        """A page of no known site stands as its own."""
        return self.labels.site or self.key

    @property
    def original(self) -> str:
        """The same for all near copies of a page."""
        return self.copy_of or self.key

    @property
    def source_name(self) -> str:
        """Within one load: the file, folder or index that its `origin` lies in."""
        return self.source or self.origin[: max(map(self.origin.rfind, ":/")) + 1]

    @property
    def id_in_source(self) -> str | None:
        return self.source_id or self.id

    @property
    def has_content(self) -> bool:
        return self.html is not None or self.text is not None

    @property
    def is_test(self) -> bool:
        return self.labels.split == "test"

    @property
    def usable(self) -> bool:
        """A person who corrects a page has seen that it is no junk."""
        if self.set_aside is None or self.set_aside in UNREADABLE:
            return self.set_aside is None
        return self.restored or (bool(self.labels.correction) and self.set_aside not in DUPLICATES)

    @property
    def is_representative(self) -> bool:
        """Whether a person gave its label, and not for the page's being hard, or typical."""
        return (self.labels.given is not None and not self.grouped) or self.chosen_as == RANDOM

    @property
    def revision(self) -> str:
        """Changes with its source's label, and with each answer that a person gives for it."""
        facts = ascii((self.labels.category, self.labels.correction, self.corrected_at))
        return blake2b(facts.encode(), digest_size=8).hexdigest()

    @property
    def trains(self) -> bool:
        return self.usable and not self.is_test


_values_of = attrgetter(*(each.name for each in fields(Page)))


@dataclass(frozen=True, slots=True)
class Skip:
    """A record that a source could not deliver."""

    origin: str
    code: str
    message: str
    id: str | None = None


@dataclass(slots=True)
class Skips:
    """Skipped records by reason, and the first few for each."""

    examples_per_reason: int = 20
    counts: Counter[str] = field(default_factory=Counter)
    examples: list[Skip] = field(default_factory=list)

    def add(self, skip: Skip) -> None:
        self.counts[skip.code] += 1
        if self.counts[skip.code] <= self.examples_per_reason:
            self.examples.append(skip)


def label_conflict(first_origin: str, kept: Label | float | None, later: Page) -> Skip | None:
    """A report, if a later record of a page gives it another category or score than the first."""
    other = later.labels.given
    if None in (kept, other) or kept == other:
        return None
    message = f"The same page as {first_origin}, so " + (
        f"it stays in {kept!r} and not in {other!r}. The option `multi_label` gives it both."
        if later.labels.category
        else f"its score stays {kept!r} and is not {other!r}."
    )
    return Skip(later.origin, "label_conflict", message, later.id)


def content_size(entry: Page | Skip) -> int:
    return 0 if isinstance(entry, Skip) else len(entry.html or entry.text or "")


def as_html(title: str, text: str) -> str:
    """A page for a title and plain text that are kept apart, so that the title counts as one."""
    return f"<title>{escape(title)}</title><p>{escape(text)}</p>"


def with_title(title: str, html: str | None, text: str | None) -> tuple[str | None, str | None]:
    """The HTML or else the text of a page whose title is kept apart. Its own title wins."""
    if not title or (html and _TITLE.search(html)):
        return html, text
    if html and not html.isspace():
        return f"<title>{escape(title)}</title>{html}", None
    return as_html(title, text or ""), None


def by_reason(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in Counter(counts).most_common())
