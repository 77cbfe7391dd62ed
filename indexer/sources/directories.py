"""Web directories such as ODP and Curlie: links under paths, which become categories."""

import hashlib
import heapq
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import MAX_CATEGORY_LENGTH, Label, label_of
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats.registry import Directory, Naming
from classificoogle.indexer.sources.streams import DamagedSourceError

PAPER_CATEGORIES: dict[str, list[str]] = {
    "AI": ["Top/Computers/Artificial_Intelligence"],
    "Linux": ["Top/Computers/Software/Operating_Systems/Linux"],
    "Mac": ["Top/Computers/Software/Operating_Systems/Mac_OS"],
    "Windows": ["Top/Computers/Software/Operating_Systems/Windows"],
    "Programming": ["Top/Computers/Programming/Internet"],
    "Security": ["Top/Computers/Security/Products_and_Tools"],
    "Handhelds": ["Top/Computers/Systems/Handhelds"],
    "Robotics": ["Top/Computers/Robotics"],
    "Protocols": ["Top/Computers/Internet/Protocols"],
    "ODP": ["Top/Computers/Internet/Searching/Directories/Open_Directory_Project"],
}

# A comma with no space after it may be part of a step, as in "Clarke,_Arthur_C.".
_BETWEEN_PATHS = re.compile(r"[,; ]++(?=Top/)|[,;] ++")
_MAX_CANDIDATES = 2000
_MAX_DEPTH = 12

Steps = tuple[str, ...]


def read_categories(path: Path) -> dict[str, list[str]]:
    """The directory paths of each category. A path on its own is named after its last step."""
    from classificoogle.indexer.sources.definitions import read_definitions

    categories: dict[str, list[str]] = {}
    for key, values in read_definitions(path).items():
        name, *rest = [key] if values else _BETWEEN_PATHS.split(key)
        paths = [each for text in values + rest for each in _BETWEEN_PATHS.split(text) if each]
        if paths:
            categories.setdefault(name, []).extend(paths)
        else:
            categories.setdefault(name.strip("/").rpartition("/")[2], []).append(name)
    return categories


class Chooser:
    """Gives a directory path the category whose own path is the longest above it."""

    def __init__(self, categories: Mapping[str, Sequence[str]]) -> None:
        self._wanted: dict[Steps, tuple[str, str]] = {}
        for name, paths in categories.items():
            for path in paths:
                other, _ = self._wanted.setdefault(_key(path), (name, path))
                if other != name:
                    raise ClassificoogleError(
                        "bad_categories", f"{path} is under both {other} and {name}. Keep one."
                    )
        self._matched: set[Steps] = set()
        self._parents = {key[:depth] for key in self._wanted for depth in range(len(key))}
        self._last_steps = {key[-1] for key in self._wanted if key}
        # Near matches are sought among the wanted paths' neighbours, and their namesakes elsewhere.
        self._neighbours: dict[Steps, str] = {}
        self._namesakes: dict[Steps, str] = {}

    def category(self, path: str) -> str | None:
        key = _key(path)
        name = None
        for depth in range(len(key) + 1):
            above = key[:depth]
            if above in self._wanted:
                self._matched.add(above)
                name = self._wanted[above][0]
            if depth and above[:-1] in self._parents:
                _remember(self._neighbours, above, path)
            elif depth and above[-1] in self._last_steps:
                _remember(self._namesakes, above, path)
        return name

    def unmatched(self, source: str) -> list[Skip]:
        """A report for each path that matched nothing so far. Raises if that is all of them."""
        reports = [
            Skip(source, "no_such_path", f"{path} ({name}) matches nothing.{self._near(key)}")
            for key, (name, path) in self._wanted.items()
            if key not in self._matched
        ]
        if not self._matched:
            lines = "".join(f"\n  {report.message}" for report in reports[:20])
            raise ClassificoogleError("no_such_path", f"No category was found in {source}.{lines}")
        return reports

    def _near(self, key: Steps) -> str:
        seen = {
            "/".join(steps): path for steps, path in (self._neighbours | self._namesakes).items()
        }
        near = get_close_matches("/".join(key), seen, n=3, cutoff=0.5)
        near = [path for path in seen if f"/{path}".endswith("/" + "/".join(key))][:3] + near
        if not near:
            tops = [path for steps, path in self._neighbours.items() if len(steps) == 1]
            return f" The first level has: {', '.join(tops[:20])}." if tops else ""
        return f" Near matches: {', '.join(seen[path] for path in dict.fromkeys(near))}."


def steps_of(path: str) -> list[str]:
    """The steps of a path below "Top", which ODP writes and Curlie does not."""
    steps = [step for part in path.split("/") if (step := part.strip())]
    return steps[1:] if steps and steps[0].casefold() == "top" else steps


def _key(path: str) -> Steps:
    return tuple(steps_of(path.casefold().replace("_", " ")))


def _remember(candidates: dict[Steps, str], key: Steps, path: str) -> None:
    if key not in candidates and len(candidates) < _MAX_CANDIDATES:
        candidates[key] = "/".join(steps_of(path)[: len(key)])


def sample_per_category(links: Iterable[Page | Skip], n: int, seed: int) -> Iterator[Page | Skip]:
    """At most `n` different URLs of each category, in the order of the source.

    A URL's draw depends on the seed and itself alone, so a larger `n` keeps the smaller sample.
    """
    heaps: dict[Label | None, list[tuple[int, int, Page]]] = {}
    kept: set[tuple[Label | None, int]] = set()
    for position, link in enumerate(links):
        if isinstance(link, Skip):
            yield link
            continue
        draw = int.from_bytes(
            hashlib.blake2b(f"{seed} {link.url}".encode(), digest_size=8).digest()
        )
        if (link.labels.category, draw) in kept:
            continue
        kept.add((link.labels.category, draw))
        heap = heaps.setdefault(link.labels.category, [])
        heapq.heappush(heap, (draw, position, link))
        if len(heap) > n:
            kept.remove((link.labels.category, heapq.heappop(heap)[0]))
    chosen = [entry for heap in heaps.values() for entry in heap]
    yield from (link for _, _, link in sorted(chosen, key=lambda entry: entry[1]))


def read_directory(read: Directory, chooser: Chooser | None, name: str) -> Iterator[Page | Skip]:
    try:
        yield from read(chooser.category if chooser else _first_branches(read))
    except DamagedSourceError as error:
        yield Skip(name, error.code, error.message)
    if chooser:
        yield from chooser.unmatched(name)


def narrowed(links: Iterable[Page | Skip], chooser: Chooser, name: str) -> Iterator[Page | Skip]:
    """The categories in a plain list may be directory paths too."""
    for link in links:
        if isinstance(link, Skip):
            yield link
        elif label := label_of(chooser.category(path) or "" for path in link.categories or [""]):
            yield replace(link, labels=link.labels._replace(category=label))
    yield from chooser.unmatched(name)


def _first_branches(read: Directory) -> Naming:
    """Name the categories after the first level of the directory at which its links part."""
    for depth in range(_MAX_DEPTH):
        names = set()
        with suppress(DamagedSourceError):
            for link in read(partial(_step, depth)):
                if isinstance(link, Page):
                    names.add(link.labels.category)
                if len(names) > 1:
                    return partial(_step, depth)
    return partial(_step, _MAX_DEPTH)


def _step(depth: int, path: str) -> str | None:
    steps = steps_of(path)[: depth + 1]
    return steps[-1][:MAX_CATEGORY_LENGTH] if steps else None
