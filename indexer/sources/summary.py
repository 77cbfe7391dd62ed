"""What was read from each source: how many records, by which columns, and what was passed over."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip, Skips
from classificoogle.indexer.sources.records.record import Record, Roles, Unread

_LABELS = ("category", "tier", "indicator", "score")
_ORDER = ("html", "text", "title", "url", *_LABELS, "id", "site", "split")
# The roles that several columns of a record share.
_PLURALS = {"tier": "tiers", "indicator": "categories"}
_SOURCES_SHOWN, _NAMES_SHOWN = 10, 10


@dataclass(slots=True)
class _Source:
    name: str
    needs_labels: bool = True
    records: int = 0
    # The columns of each role. Shards, or the records of one file, may differ.
    columns: dict[str, dict[str, None]] = field(default_factory=dict)
    # The roles whose columns are read together, and are no alternatives.
    joined: set[str] = field(default_factory=lambda: set(_PLURALS))
    unused: dict[str, None] = field(default_factory=dict)

    def add_columns(self, roles: Roles) -> None:
        def shown(at: int) -> str:
            return repr(roles.names[at][:40]) if roles.names[at] else f"column {at + 1}"

        for role, at in roles.taken():
            self.columns.setdefault(role, {})[shown(at)] = None
        if roles.further_texts:
            self.joined.add("text")
        self.unused |= dict.fromkeys(map(shown, roles.unused))

    def __str__(self) -> str:
        parts = [
            f"{_PLURALS.get(role, role)} from "
            + _some(self.columns[role], ", " if role in self.joined else " or ")
            for role in _ORDER
            if role in self.columns
        ]
        if parts and self.needs_labels and self.columns.keys().isdisjoint(_LABELS):
            parts.append("no category")
        columns = f": {'; '.join(parts)}" if parts else ""
        unused = f" Not used: {_some(self.unused, ', ')}." if self.unused else ""
        return f"Read {_records(self.records)} from {self.name}{columns}.{unused}"


class SourceSummary:
    """A record becomes a page or is skipped with a reason. All else in a source is noted here."""

    def __init__(self) -> None:
        self._sources: list[_Source] = []
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._damage: list[Skip] = []
        self._unread: list[Skip] = []
        # The records of files that gave no page.
        self.skipped = Skips()

    def note(self, what: str, origin: str) -> None:
        """`what` is a plural that a count can follow, as `REMARKS` is."""
        self._counts[what] += 1
        self._first.setdefault(what, origin)

    def entries(self, name: str, records: Iterable[Record]) -> Iterator[Page | Skip]:
        return (record.entry for record in self.counted(name, records))

    def counted(
        self, name: str, records: Iterable[Record], needs_labels: bool = True
    ) -> Iterator[Record]:
        source, roles = _Source(name, needs_labels), None
        for record in records:
            if isinstance(record.entry, Unread):
                self._unread.append(record.entry)
            elif not self._is_damage(record.entry):
                if not source.records:
                    self._sources.append(source)
                source.records += 1
                if isinstance(record.entry, Skip):
                    self.skipped.add(record.entry)
            if record.roles and record.roles is not roles:
                source.add_columns(roles := record.roles)
            yield record

    def add_document(self, index: str, fields: Iterable[tuple[str, str]]) -> None:
        """Count a document of the user's index, with the role and the path of each field used."""
        if not self._sources:
            self._sources.append(_Source(index))
        (source,) = self._sources
        source.records += 1
        for role, path in fields:
            source.columns.setdefault(role, {})[repr(path)] = None

    def watched(self, entries: Iterable[Page | Skip]) -> Iterator[Page | Skip]:
        """For a dump, of which only some categories are read: its damage alone is noted."""
        for entry in entries:
            self._is_damage(entry)
            yield entry

    def _is_damage(self, entry: Page | Skip) -> bool:
        """Remembers it for `failure`."""
        if isinstance(entry, Skip) and entry.code == "damaged_source":
            self._damage.append(entry)
            return True
        return False

    @property
    def failure(self) -> ClassificoogleError | None:
        """What is whole has been read, and a script must still be able to tell."""
        if self._unread and not self._damage:
            places = _some((skip.origin for skip in self._unread), ", ")
            return ClassificoogleError(
                "bad_source",
                f"This lies among the shards and was not read: {places}. Move it out of their "
                "folder, or name the shards with a glob. It can then be a source of its own.",
            )
        if not self._damage:
            return None
        places = _some((skip.origin for skip in self._damage), ", ")
        return ClassificoogleError(
            "damaged_source",
            f"Only part of the input was read, since this is cut short or damaged: {places}. "
            "Download or copy it again, and run this once more.",
        )

    @property
    def lines(self) -> list[str]:
        lines = list(map(str, self._sources[:_SOURCES_SHOWN]))
        if rest := self._sources[_SOURCES_SHOWN:]:
            whole = _Source(f"{len(rest):,} more", records=sum(each.records for each in rest))
            for each in rest:
                whole.unused |= each.unused
                for role, names in each.columns.items():
                    whole.columns.setdefault(role, {}).update(names)
            lines.append(str(whole))
        return lines + [
            f"{what}: {count:,}. The first is {self._first[what]}."
            for what, count in self._counts.items()
        ]


def _records(count: int) -> str:
    return f"{count:,} record{'' if count == 1 else 's'}"


def _some(names: Iterable[str], between: str) -> str:
    listed = list(names)
    more = f" and {len(listed) - _NAMES_SHOWN:,} more" if len(listed) > _NAMES_SHOWN else ""
    return between.join(listed[:_NAMES_SHOWN]) + more
