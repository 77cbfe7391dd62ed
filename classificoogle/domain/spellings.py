"""Which category a typed name means."""

from collections.abc import Callable, Iterable, Mapping

from classificoogle.domain.levels import at_level, tiers_of, with_ancestors


class Spellings:
    """Gives a name the spelling of the known one from which it differs only in case or spacing.

    A name that is known as it stands stays. Of several that it could mean, the first counts. A new
    name takes the spelling of its known levels, and is known from then on.
    """

    def __init__(self, known: Iterable[str]) -> None:
        self._known: set[str] = set()
        self._by_letters: dict[str, str] = {}
        self._learn(known)

    def __call__(self, name: str) -> str:
        for level in range(len(tiers_of(name)), 0, -1):
            branch = at_level(name, level)
            if (
                meant := branch
                if branch in self._known
                else self._by_letters.get(letters_of(branch))
            ):
                name = meant + name[len(branch) :]
                break
        self._learn([name])
        return name

    def _learn(self, names: Iterable[str]) -> None:
        for name in with_ancestors(names):
            self._known.add(name)
            self._by_letters.setdefault(letters_of(name), name)


def renamed_descriptions(
    descriptions: Mapping[str, str], new_name: Callable[[str], str]
) -> dict[str, str]:
    """The descriptions under new names, joined where two get the same."""
    joined: dict[str, str] = {}
    for old, text in descriptions.items():
        name = new_name(old)
        joined[name] = f"{joined.get(name, '')} {text}".strip()
    return joined


def renamed_ids(ids: Mapping[str, str], new_name: Callable[[str], str]) -> dict[str, str]:
    """The ids under new names. A category that others are merged into keeps its own."""
    kept: dict[str, str] = {}
    for old, its_id in ids.items():
        if (name := new_name(old)) == old or name not in kept:
            kept[name] = its_id
    return kept


def letters_of(name: str) -> str:
    """The same for names that differ only in case or spacing."""
    return "".join(name.casefold().split())
