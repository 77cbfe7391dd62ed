"""Ad blockers' lists: `||a.example^`, `*.a.example` or `0.0.0.0 a.example` on each line."""

import re
from collections.abc import Iterator

from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.formats.registry import Format, Match, wrong_kind
from classificoogle.indexer.sources.records.cells import looks_like_url
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.records.record import REMARKS, ReadOptions, Record, Use
from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import first_lines, read_lines

_HOST = r"[\w-]++(?>\.[\w-]++)*+"
_RULE = re.compile(
    rf"""\|\|(?:\*\.)?(?P<filter>{_HOST})\^\|?(?:\$\S+)?
    | \*?\.(?P<wildcard>[\w-]++\.{_HOST})
    | (?:0\.0\.0\.0|127\.0\.0\.1|255\.255\.255\.255|[\da-f]*::\d*(?:%\w+)?)
      (?P<hosts>(?>[ \t]++{_HOST})++)""",
    re.X,
)
_PLAIN = re.compile(r"[\w.-]+(?::\d+)?(?:/[\w./~%-]*)?|https?://[^\s,;|]+")
_HEADING = re.compile(r"\[(?:Adblock|AdGuard|uBlock)[^\]]*\]", re.I)
_TRAILING_REMARK = re.compile(r"\s[#!]")
# What a hosts file says of the machine itself.
_OWN_NAME = re.compile(r"[^.]*|localhost\.localdomain|0\.0\.0\.0")
_JUDGED_LINES, _LONGEST_LINE = 500, 100_000


class AdBlockList(Format):
    name = "ad-block list"

    def match(self, source: Source) -> Match:
        lines = [line.strip() for line in first_lines(source.head, _JUDGED_LINES)]
        if _HEADING.fullmatch(lines[0]):
            return Match.CONTENT
        rules = [_rule(line) for line in lines if line and not _is_remark(line)]
        # Anything else on top is a table's header, or prose.
        if not (rules and (_domains(rules[0]) or rules[0].startswith(("||", "@@")))):
            return Match.NONE
        has_syntax = lines[0].startswith("!") or any(map(_blocks_in_syntax, rules))
        is_list = 2 * sum(_domains(rule) is not None for rule in rules) >= len(rules)
        return Match.CONTENT if has_syntax and is_list else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        if options.use is Use.LOAD:
            raise wrong_kind(source.name, "a block list", "crawl")
        for number, line in enumerate(read_lines(source, options.columns.encoding, ""), start=1):
            origin = f"{source.name}:{number}"
            if line is None or len(line) > _LONGEST_LINE:
                yield Record(Skip(origin, "too_large", "The line is too long to hold a domain."))
            elif _is_remark(line := line.strip()):
                options.note(REMARKS, origin)
            elif line:
                yield from _records(_rule(line), origin, options)


def _records(rule: str, origin: str, options: ReadOptions) -> Iterator[Record]:
    if (domains := _domains(rule)) is None:
        message = f"{rule[:200]!r} is no rule that blocks a whole domain."
        yield Record(Skip(origin, "bad_url", message), ("url",), (rule,))
    for domain in domains or ():
        if _OWN_NAME.fullmatch(domain):
            options.note("Names such as localhost passed over", origin)
        else:
            yield Record(to_page({"url": domain}, origin, options.use), ("url",), (domain,))


def _is_remark(line: str) -> bool:
    return line.startswith(("#", "!")) or _HEADING.fullmatch(line) is not None


def _rule(line: str) -> str:
    return _TRAILING_REMARK.split(line, maxsplit=1)[0].rstrip()


def _domains(rule: str) -> list[str] | None:
    """None for an exception, and for a rule about a part of a site or of a page."""
    is_plain = _PLAIN.fullmatch(rule) and looks_like_url(rule)
    return [rule] if is_plain else _domains_in_syntax(rule)


def _blocks_in_syntax(rule: str) -> bool:
    return not all(map(_OWN_NAME.fullmatch, _domains_in_syntax(rule) or ()))


def _domains_in_syntax(rule: str) -> list[str] | None:
    match = _RULE.fullmatch(rule)
    return (match["filter"] or match["wildcard"] or match["hosts"]).split() if match else None
