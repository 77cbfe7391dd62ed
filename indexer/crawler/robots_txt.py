"""Reading a robots.txt and matching paths against it, per RFC 9309."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from urllib.parse import unquote_to_bytes

MAX_ROBOTS_BYTES = 500 * 1024  # Section 2.5

# With the slips that site owners often make: a missing colon, and some misspellings.
_LINE = re.compile(
    rb"\s*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<delay>crawl[- ]delay)"
    rb"|(?P<disallow>dis+al+[oa]w|diasllow))(?:\s*:|\s|$)",
    re.IGNORECASE,
)
_PRODUCT_TOKEN = re.compile(rb"\*(?!\S)|[a-z0-9_-]*")
# Escaped, these mean something else than themselves.
_KEPT_ESCAPES = re.compile(rb"(%2F|%3F|%25)", re.IGNORECASE)


class Rule(NamedTuple):
    """Of those that match, the greatest counts: the longest, and then the one that allows."""

    length: int
    allows: bool
    # What stands between its wildcards.
    parts: list[bytes]
    is_anchored: bool

    @classmethod
    def of(cls, pattern: bytes, allows: bool) -> Self:
        is_anchored = pattern.endswith(b"$")
        parts = list(map(_unescaped, pattern.removesuffix(b"$").split(b"*")))
        return cls(len(b"*".join(parts)) + is_anchored, allows, parts, is_anchored)

    def matches(self, path: bytes) -> bool:
        """Without a regular expression, which many wildcards could keep busy for hours."""
        first, *others = self.parts
        if not path.startswith(first):
            return False
        end = len(first)
        for part in others:
            if (start := path.find(part, end)) < 0:
                return False
            end = start + len(part)
        if not self.is_anchored:
            return True
        return path.endswith(others[-1]) if others else end == len(path)


@dataclass(slots=True)
class Group:
    """All that a file says to one crawler."""

    rules: list[Rule] = field(default_factory=list)
    delay: float = 0

    def allows(self, path: str) -> bool:
        """`path` is as it is sent, with its query."""
        plain = _unescaped(path.encode())
        best = max((rule for rule in self.rules if rule.matches(plain)), default=None)
        return best is None or best.allows or path == "/robots.txt"


def read_group(body: bytes, product: str) -> Group:
    """The groups that name `product`, as one; or else those for every crawler."""
    ours, groups = product.lower().encode(), dict[bytes, Group]()
    named: dict[bytes, Group] = {}
    has_rules = False
    for kind, value in _lines(body):
        if kind == "agent":
            if has_rules:  # No other line ends a group: section 2.2.4.
                named, has_rules = {}, False
            if (token := _PRODUCT_TOKEN.match(value.lower())) and token[0] in (ours, b"*"):
                named[token[0]] = groups.setdefault(token[0], Group())
        elif kind == "delay":
            for group in named.values():
                with suppress(ValueError):
                    group.delay = max(group.delay, float(value))
        else:
            has_rules = True
            for group in named.values() if value else ():
                group.rules.append(Rule.of(value, kind == "allow"))
    return groups.get(ours) or groups.get(b"*") or Group()


def _lines(body: bytes) -> Iterator[tuple[str | None, bytes]]:
    lines = body[: MAX_ROBOTS_BYTES + 1].removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    if len(body) > MAX_ROBOTS_BYTES and not lines[-1].endswith((b"\n", b"\r")):
        lines.pop()  # Half a rule could allow or forbid far more than the whole one.
    for line in lines:
        if found := _LINE.match(line):
            yield found.lastgroup, line[found.end() :].partition(b"#")[0].strip()


def _unescaped(path: bytes) -> bytes:
    pieces = enumerate(_KEPT_ESCAPES.split(path))
    return b"".join(piece.upper() if at % 2 else unquote_to_bytes(piece) for at, piece in pieces)
