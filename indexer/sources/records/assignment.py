"""The roles that columns have been given so far, and the columns that are left."""

from collections.abc import Callable, Sequence

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.records.column_sample import Column
from classificoogle.indexer.sources.records.columns import (
    CHOOSABLE,
    NAMES,
    NUMBER,
    Columns,
    places_named,
)
from classificoogle.indexer.sources.records.record import Use


class NoTableError(ClassificoogleError):
    """No column looks like pages or links."""


class Assignment:
    """A column is known by its place, from 0."""

    def __init__(
        self, columns: Sequence[Column], choices: Columns, use: Use, name: str, is_table: bool
    ) -> None:
        self.columns, self.use, self.name, self.is_table = columns, use, name, is_table
        # None where the user says that there is no such column.
        self.places: dict[str, int | None] = {
            role: self._chosen(choice, role) if choice else None
            for role, choice in choices.chosen.items()
        }
        self.tiers = [self._chosen(choice, "tier") for choice in choices.tiers]
        self.indicators = [self._chosen(choice, "indicator") for choice in choices.indicators]
        self.further_texts = [self._chosen(choice, "text") for choice in choices.further_texts]
        # The words of links, which get no role.
        self.anchors: list[int] = []
        self.unused: list[int] = []
        self.is_page_guessed = self.is_url_guessed = self.others_have_category = False
        self.take_named("id")

    def _chosen(self, choice: str, role: str) -> int:
        if named := places_named(choice, [column.name for column in self.columns]):
            return self._only(role, named)
        if (number := NUMBER.fullmatch(choice)) and 1 <= int(number[1]) <= len(self.columns):
            return int(number[1]) - 1
        raise self.missing(f"no column {choice!r}", role)

    def has(self, *roles: str) -> bool:
        return any(self.places.get(role) is not None for role in roles)

    @property
    def is_category_settled(self) -> bool:
        return "category" in self.places or bool(self.tiers or self.indicators)

    def free(self, role: str | None = None) -> list[int]:
        """The columns without a role. Only the id and the URL may share one."""
        shared = "url" if role == "id" else "id"
        taken = {at for other, at in self.places.items() if other != shared}
        taken.update(self.tiers, self.indicators, self.further_texts, self.anchors)
        return [at for at in range(len(self.columns)) if at not in taken]

    def where(self, test: Callable[[Column], bool], among: list[int] | None = None) -> list[int]:
        """Of the columns without any role, unless they are given."""
        if among is None:
            among = [at for at in self.free() if at != self.places.get("id")]
        return [at for at in among if test(self.columns[at])]

    def named(self, role: str, names: Sequence[str]) -> list[int]:
        return self.where(lambda c: c.plain_name in names and c.fits(role), self.free(role))

    def take_named(self, role: str) -> None:
        for names in NAMES[role]:
            self.take(role, self.named(role, names))

    def take(self, role: str, found: list[int]) -> None:
        """An empty column is no rival, nor is "_id" beside "id"."""
        if role not in self.places and found:
            filled = self.where(lambda column: not column.is_empty, found) or found[:1]
            exact = self.where(lambda column: column.name == role, filled)
            self.places[role] = self._only(role, exact or filled)

    def _only(self, role: str, found: list[int]) -> int:
        if len(found) > 1 and role in (*CHOOSABLE, "tier", "indicator"):
            raise ClassificoogleError(
                "bad_columns",
                f"In {self.name}, {self.shown(found)} could be the {role}. "
                f"Say which with the option `{role}_column`, by name or number.",
            )
        return found[0]

    def shown(self, places: list[int]) -> str:
        names = {at: self.columns[at].name[:40] for at in places[:10]}
        return " or ".join(
            f"column {at + 1} ({name})" if name else f"column {at + 1}"
            for at, name in names.items()
        )

    def missing(self, what: str, *roles: str) -> NoTableError:
        names = ", ".join(repr(column.name[:40]) for column in self.columns[:20] if column.name)
        seen = f"Its columns are {names}." if names else "It has no header."
        options = " or ".join(f"`{role}_column`" for role in roles)
        return NoTableError(
            "bad_columns",
            f"{self.name} has {what}. {seen} Name or number it with option {options}.",
        )
