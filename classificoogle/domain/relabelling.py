"""Renaming, moving and merging categories."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from classificoogle.domain.labels import Label, Labels, categories_in, label_of
from classificoogle.domain.levels import distinct_branches, is_within, with_ancestors


class Relabelling(NamedTuple):
    """The category `old`, with all below it, becomes `new`."""

    old: str
    new: str
    # When it was made, which also tells it from every other.
    at: str

    def apply(self, category: str) -> str:
        # What has been moved below its old name is not moved again, so a second run is safe.
        is_done = is_within(self.new, self.old) and is_within(category, self.new)
        if is_done or not is_within(category, self.old):
            return category
        return self.new + category[len(self.old) :]


def renamed(category: str, relabellings: Iterable[Relabelling]) -> str:
    for relabelling in relabellings:
        category = relabelling.apply(category)
    return category


def new_names(categories: Iterable[str], relabellings: Sequence[Relabelling]) -> dict[str, str]:
    """Of those that change."""
    return {old: new for old in categories if (new := renamed(old, relabellings)) != old}


def relabelled(label: Label | None, relabellings: Sequence[Relabelling]) -> Label | None:
    return label_of(renamed(category, relabellings) for category in categories_in(label))


def relabelled_labels(labels: Labels, relabellings: Sequence[Relabelling]) -> Labels:
    teacher = labels.teacher
    return labels._replace(
        teacher=teacher and teacher._replace(category=relabelled(teacher.category, relabellings)),
        category=relabelled(labels.category, relabellings),
        correction=relabelled(labels.correction, relabellings),
    )


def present_name(name: str, relabellings: Sequence[Relabelling], in_use: Container[str]) -> str:
    """The category that a name means now. A name that was reused means its new category.

    `in_use` has the corpus's categories and their ancestors. An old name that is still among them,
    as it is while pages are being relabelled, is renamed all the same.
    """
    for place, each in reversed(list(enumerate(relabellings))):
        if is_within(name, each.new):
            is_back = name in in_use or renamed(each.new, relabellings[:place]) != each.new
        else:
            is_back = name in in_use and is_within(each.new, name) and each.apply(name) == name
        if is_back:
            return renamed(name, relabellings[place + 1 :])
    return renamed(name, relabellings)


def made_since(moment: str | None, relabellings: Iterable[Relabelling]) -> list[Relabelling]:
    return [each for each in relabellings if each.at > (moment or "")]


def relabelled_answer(
    answer: dict[str, Any], relabellings: Sequence[Relabelling]
) -> dict[str, Any]:
    """A `Result.summary`, perhaps of release 1.0.0, under the new names."""
    if not relabellings or answer["category"] is None:
        return answer
    old = answer.get("categories", [answer["category"]])
    categories = distinct_branches(renamed(name, relabellings) for name in old)
    reliable = answer.get("reliable_category", None if answer["uncertain"] else old[0])
    reliable = reliable and renamed(reliable, relabellings)
    return answer | {
        "category": categories[0],
        "categories": categories,
        "reliable_category": reliable if reliable and is_within(categories[0], reliable) else None,
        "levels": with_ancestors(categories),
    }


def is_already_relabelled(names: Collection[str], relabellings: Sequence[Relabelling]) -> bool:
    """Whether a list has none but present names, some of which renaming would merge."""
    is_present = all(present_name(name, relabellings, ()) == name for name in names)
    return is_present and len({renamed(name, relabellings) for name in names}) < len(names)


class Relabeller:
    """Gives the labels of a source the names that a corpus has for them.

    A source may be older than some relabellings, so a name that has been given to another category
    can mean either. A stored page tells which, for itself and for the new pages of its source.
    Otherwise it has the latest meaning that keeps the categories of the new pages apart.
    """

    def __init__(self, relabellings: Sequence[Relabelling], categories: Iterable[str]) -> None:
        self._all, self._in_use = relabellings, set(with_ancestors(categories))
        self._places = {each.at: place for place, each in enumerate(relabellings, 1)}
        # By source and label: what its stored pages are called.
        self._seen: dict[tuple[str, Label], Counter[Label]] = defaultdict(Counter)
        # The categories of new pages that a relabelling changes.
        self._new: set[str] = set()
        self.meanings = cache(self._meanings)

    def _meanings(self, label: Label | None) -> list[Label | None]:
        """The label's present name if its source has had no relabelling, one, two and so on."""

        def meaning(name: str, had: int) -> str:
            new = renamed(name, self._all[had:])
            return new if new != name else present_name(name, self._all, self._in_use)

        return [
            label_of(meaning(name, had) for name in categories_in(label))
            for had in range(len(self._all) + 1)
        ]

    def is_in_doubt(self, label: Label | None, stored: Label | None) -> bool:
        """Whether `label` must wait until all the stored pages of its source have been noted."""
        return len(set(self.meanings(label))) > 1 and stored not in self.meanings(label)

    def note(self, source: str, label: Label | None, stored: Label | None) -> None:
        if not stored:
            self._new.update(it for it in categories_in(label) if self.meanings(it)[0] != it)
        elif self._all and label and stored in self.meanings(label):
            self._seen[source, label][stored] += 1

    def label(
        self, source: str, label: Label | None, stored: Label | None, relabelled_at: str = ""
    ) -> Label | None:
        """An exported page says with `relabelled_at` which relabellings it has had."""
        meanings = self.meanings(label)
        if relabelled_at in self._places:
            return meanings[self._places[relabelled_at]]
        if stored in meanings:
            return stored
        if len(set(meanings)) == 1:
            return meanings[0]
        if label and (seen := self._seen.get((source, label))):
            return seen.most_common(1)[0][0]
        return meanings[max(reversed(range(len(meanings))), key=self._kept_apart)]

    def _kept_apart(self, had: int) -> int:
        return len({self.meanings(name)[had] for name in self._new})
