"""From objects with named fields, as JSON has them, to records."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.records.columns import (
    NAMES,
    Columns,
    category_names,
    find_tiers,
    plain_name,
)
from classificoogle.indexer.sources.records.contents import holds_markup, is_document, unnamed_pages
from classificoogle.indexer.sources.records.key_roles import KeyRoles, leaves, text_of
from classificoogle.indexer.sources.records.labels import Tiers, floats_in
from classificoogle.indexer.sources.records.record import (
    FRACTIONS,
    Note,
    Record,
    Use,
    UsedColumns,
    to_page,
    unheard,
)
from classificoogle.indexer.sources.streams import DamagedSourceError

# Of an exported corpus. From 2 on, a category may be a list.
FORMAT = 2
_ONLY_EXPORTED = (
    *("correction", "corrected_at", "chosen_as"),
    *("restored", "grouped", "relabelled_at", "loaded_from", "id_in_source"),
)
_EXPORTED = {"format", *NAMES, *_ONLY_EXPORTED}
_PLACE = re.compile(r"#([1-9]\d{0,8})")
_ABSENT: Any = object()
_SAMPLE_RECORDS, _SAMPLE_CHARACTERS = 1000, 4_000_000
_BATCH_RECORDS = 200

Object = dict[str, Any]
_Entry = tuple[str, Object] | Skip


def read_objects(
    objects: Iterable[_Entry], name: str, columns: Columns, use: Use, note: Note = unheard
) -> Iterator[Record]:
    """Each object comes with its origin. Keys that leave the first in doubt refuse the source."""
    is_first, roles = True, KeyRoles()
    for batch in _batches(_with_choices_checked(iter(objects), name, columns), columns, use):
        values = [entry[1] for entry in batch if not isinstance(entry, Skip)]
        values = [value for value in values if _is_in_doubt(value, columns, use)]
        has_links = "url" in columns.chosen or any(
            "url" in _usual_keys(tuple(value), columns) for value in values
        )
        roles.learn(values, wary=use is Use.CLASSIFY and has_links and columns.url != "")
        for entry in batch:
            if isinstance(entry, Skip):
                yield Record(entry)
                continue
            origin, value = entry
            try:
                record = _record(value, origin, columns, use, roles, note)
            except ClassificoogleError as error:
                if is_first or error.code != "bad_columns":
                    raise
                skip = Skip(origin, error.code, error.message)
                record = Record(skip, [*value], [*value.values()])
            is_first = False
            yield record


def _is_in_doubt(value: Object, columns: Columns, use: Use) -> bool:
    """Whether no key's name says where the page or the link is."""
    keys = _usual_keys(tuple(value), columns)
    named = {field for field, key in keys.items() if _may_be(field, key, value[key])}
    named |= {field for field, choice in columns.chosen.items() if choice}
    return named.isdisjoint(("url",) if use is Use.CRAWL else ("html", "text"))


def _batches(entries: Iterator[_Entry], columns: Columns, use: Use) -> Iterator[list[_Entry]]:
    """A record that is in doubt comes with those after it."""
    batch: list[_Entry] = []
    size = 0
    try:
        for entry in entries:
            batch.append(entry)
            if not isinstance(entry, Skip) and (size or _is_in_doubt(entry[1], columns, use)):
                size += _size(entry[1])
            if not 0 < size < _SAMPLE_CHARACTERS or len(batch) >= _BATCH_RECORDS:
                yield batch
                batch, size = [], 0
    except DamagedSourceError:
        yield batch
        raise
    yield batch


def _size(value: Object) -> int:
    size = 0
    left: list[Any] = [value]
    while left and size < _SAMPLE_CHARACTERS:
        each = left.pop()
        size += 8 + (len(each) if isinstance(each, str | bytes) else 0)
        if isinstance(each, dict | list):
            left += [*each, *each.values()] if isinstance(each, dict) else each
    return size


def _value_at(value: Any, path: str) -> Any:
    """A key may have dots of its own, and a number is a place in a list, from 0."""
    if isinstance(value, list):
        step, _, rest = path.partition(".")
        if not (step.isdecimal() and len(step) < 10 and int(step) < len(value)):
            return _ABSENT
        return _value_at(value[int(step)], rest) if rest else value[int(step)]
    if not isinstance(value, dict):
        return _ABSENT
    if (key := _key_for(path, tuple(value))) is not None:
        return value[key]
    for dot in re.finditer(r"\.", path):
        key = _key_for(path[: dot.start()], tuple(value))
        inner = _ABSENT if key is None else _value_at(value[key], path[dot.end() :])
        if inner is not _ABSENT:
            return inner
    return _ABSENT


@lru_cache(maxsize=1024)
def _key_for(choice: str, present: tuple[str, ...]) -> str | None:
    if choice in present:
        return choice
    if place := _PLACE.fullmatch(choice):
        return present[int(place[1]) - 1] if int(place[1]) <= len(present) else None
    steps = _plain_steps(choice)
    return next((key for key in present if any(steps) and _plain_steps(key) == steps), None)


def _plain_steps(path: str) -> list[str]:
    return list(map(plain_name, path.split(".")))


def _with_choices_checked(
    objects: Iterator[_Entry], name: str, columns: Columns
) -> Iterator[_Entry]:
    """A chosen key may first turn up late, so only a likely slip is refused before the end."""
    unseen = {choice: field for field, choice in columns.chosen.items() if choice}
    unseen |= dict.fromkeys(columns.tiers, "tier")
    paths: dict[str, None] = {}
    held: list[_Entry] = []
    count = size = 0
    try:
        while unseen and (entry := next(objects, None)) is not None:
            held.append(entry)
            if not isinstance(entry, Skip):
                unseen = {c: f for c, f in unseen.items() if _value_at(entry[1], c) is _ABSENT}
            if count >= _SAMPLE_RECORDS or size >= _SAMPLE_CHARACTERS:
                yield held.pop()
                continue
            count += 1
            for path, leaf in () if isinstance(entry, Skip) else leaves(entry[1]):
                paths[path] = None
                size += len(leaf) if isinstance(leaf, str | bytes | list) else 1
            if count >= _SAMPLE_RECORDS or size >= _SAMPLE_CHARACTERS:
                _refuse({c: f for c, f in unseen.items() if _like(c, paths)}, paths, name)
                yield from held
                held = []
    except DamagedSourceError:
        yield from held
        raise
    if paths:
        _refuse(unseen, paths, name)
    yield from held
    yield from objects


def _like(choice: str, paths: Iterable[str]) -> list[str]:
    """But for a digit, "tier3" is no slip for "tier2"."""
    others = [p[:200] for p in paths if re.sub(r"\d", "", p) != re.sub(r"\d", "", choice)][:1000]
    nested = [path for path in others if path.endswith(f".{choice}")]
    return nested or get_close_matches(choice, others, n=1, cutoff=0.8)


def _refuse(unseen: Mapping[str, str], paths: Iterable[str], name: str) -> None:
    for choice, field in unseen.items():
        listed = ", ".join(repr(path[:40]) for path in list(paths)[:20])
        meant = "".join(f" Did you mean {path!r}?" for path in _like(choice, paths)[:1])
        raise ClassificoogleError(
            "bad_columns",
            f"{name} has no key {choice!r} for the option `{field}_column`.{meant} "
            f"Its keys are {listed}.",
        )


def _record(
    value: Object, origin: str, columns: Columns, use: Use, roles: KeyRoles, note: Note
) -> Record:
    present = tuple(value)
    keys = _usual_keys(present, columns)
    keys = {field: key for field, key in keys.items() if _may_be(field, key, value[key])}
    fields = {field: value[key] for field, key in keys.items()}
    for field, choice in columns.chosen.items():
        if choice and (found := _value_at(value, choice)) is not _ABSENT:
            keys[field], fields[field] = _key_for(choice, present) or choice, found
    if use is not Use.CRAWL and not {*keys, *columns.chosen} & {"html", "text"}:
        _find_content(value, keys, fields, origin, roles)
    if "url" not in {*keys, *columns.chosen} and (
        use is Use.CRAWL or not {"html", "text"} & {*keys}
    ):
        _find_url(value, keys, fields, roles)
    is_ours = _is_exported(value, origin, use)
    tiers: list[str] = []
    unused: list[str] = []
    if use is not Use.CLASSIFY:
        tiers, unused = _find_labels(value, keys, fields, origin, columns)
        if is_ours:
            fields |= {key: value[key] for key in _ONLY_EXPORTED if key in value}
        elif "correction" in value:
            unused.append("correction")
    page = to_page(
        fields,
        origin,
        use,
        columns.category_separator,
        missing=columns.missing,
        is_exported=is_ours,
    )
    own_html = keys["html"] if keys.get("html") in value else None
    names = [key for key in value if key != own_html]
    html = None if own_html is None else (own_html, value[own_html])
    if any(number % 1 > 0 for number in floats_in(fields.get("category"))):
        note(FRACTIONS, origin)
    used = UsedColumns(keys, tiers, unused=unused)
    return Record(page, names, [value[key] for key in names], html, used)


def _is_exported(value: Object, origin: str, use: Use) -> bool:
    """Users have keys named "format" and "correction" too. Ours open with the format and an id."""
    version = value.get("format")
    if type(version) is not int or version < 1 or not isinstance(value.get("id"), str):
        return False
    opens_so, has_ours = (
        [*value][:2] == ["format", "id"],
        not value.keys().isdisjoint(_ONLY_EXPORTED),
    )
    if value.keys() <= _EXPORTED:
        # A tool such as `jq -S` may have put the keys in another order.
        is_ours = has_ours or opens_so
    else:
        # A script may have added keys. A number that we have never written needs ours beside it.
        is_ours = opens_so and (version <= FORMAT or has_ours)
    if not is_ours or ("correction" in value and not _has_our_correction(value)):
        return False
    if version > FORMAT and use is not Use.CLASSIFY:
        raise ClassificoogleError(
            "unsupported_format",
            f"{origin} uses corpus format {version}, which this release does not know. "
            "Upgrade Classificoogle.",
        )
    return True


def _has_our_correction(value: Object) -> bool:
    """Ours comes with its time. Release 1.0.0 wrote none, so such a record must be as it wrote."""
    if "corrected_at" in value:
        return True
    keys = [*value]
    before_page = {"html", "text"}.isdisjoint(keys[: keys.index("correction")])
    has_list = any(isinstance(value.get(key), list) for key in ("category", "correction"))
    return value.keys() <= _EXPORTED and before_page and (value["format"] != FORMAT or has_list)


def _find_url(value: Object, keys: dict[str, str], fields: Object, roles: KeyRoles) -> None:
    """Where a record would have nothing else: the one key that holds whole addresses."""
    found = [key for key in value if roles.get(key) == "url"]
    if len(found) == 1:
        keys["url"], fields["url"] = found[0], value[found[0]]


def _find_content(
    value: Object, keys: dict[str, str], fields: Object, origin: str, roles: KeyRoles
) -> None:
    """Where no key has the usual name of a page."""
    for key, text in value.items():
        if isinstance(text, str | bytes) and (role := roles.get(key)) in ("html", "text"):
            cell = text_of(key, text)
            is_html = holds_markup(cell) or (role == "html" and is_document(cell))
            field = "html" if is_html else "text"
            keys[field], fields[field] = key, text
            if plain_name(keys.get("url", "")) in NAMES["url"][-1]:
                del keys["url"], fields["url"]
            return
    filled = (path for path, leaf in leaves(value) if leaf and isinstance(leaf, str | bytes))
    if found := [path for path in filled if roles.get(path) in ("html", "text", "unnamed")]:
        raise unnamed_pages(origin, " or ".join(repr(path[:40]) for path in found[:10]))


def _find_labels(
    value: Object, keys: dict[str, str], fields: Object, origin: str, columns: Columns
) -> tuple[list[str], list[str]]:
    """The keys of the tiers, and those that are named like a category and are not read."""
    if "category" in columns.chosen:
        return [], []
    named, tiers = _label_keys(tuple(value))
    named = [key for key in named if _may_be("category", key, value[key])]
    unused: list[str] = []
    if columns.tiers:
        tiers, named = [_key_for(choice, tuple(value)) or choice for choice in columns.tiers], []
    elif candidates := category_names(named, has_tiers=bool(tiers)):
        candidates = [key for key in candidates if value[key] not in (None, [])] or candidates[:1]
        if len({_rank(key) for key in candidates}) > 1:
            raise ClassificoogleError(
                "bad_columns",
                f"In {origin}, {' or '.join(map(repr, candidates))} could be the category. "
                "Say which with the option `category_column`.",
            )
        keys["category"], fields["category"] = candidates[0], value[candidates[0]]
        tiers, unused = [], list(tiers)
    if tiers:
        cells = (_value_at(value, key) for key in tiers)
        fields["category"] = Tiers([None if cell is _ABSENT else cell for cell in cells])
    return tiers, [key for key in named if key != keys.get("category")] + unused


def _rank(key: str) -> int:
    return next(at for at, names in enumerate(NAMES["category"]) if plain_name(key) in names)


def _may_be(field: str, key: str, value: Any) -> bool:
    """Under another name, a list or an object is mostly something else: "links", "_id"."""
    if key == field:
        return True
    if isinstance(value, list):
        return field == "category" and not any(isinstance(each, list | dict) for each in value)
    return not isinstance(value, dict)


@lru_cache(maxsize=256)
def _label_keys(present: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Those named like a category, the surest first, and the tiers."""
    names = [name for rank in NAMES["category"] for name in rank]
    named = [key for name in names if (key := _named(name, present))]
    # A record leaves out the levels below its label.
    return named, [present[at] for at in find_tiers(present, fewest=1)]


@lru_cache(maxsize=256)
def _usual_keys(present: tuple[str, ...], columns: Columns) -> dict[str, str]:
    """The key of each field that the user did not choose, but for the category."""
    keys: dict[str, str] = {}
    chosen = {_key_for(choice, present) for choice in columns.chosen.values()}
    for field, ranks in NAMES.items():
        if field == "category" or field in columns.chosen:
            continue
        if field == "url" and (columns.html or columns.text or keys.keys() & {"html", "text"}):
            ranks = ranks[:-1]  # A page's "domain" is not its address, which is its identity.
        found = (_named(name, present) for rank in ranks for name in rank)
        key = next(filter(None, found), None)
        if key and not (field in ("html", "text") and key in chosen):
            keys[field] = key
    return keys


def _named(name: str, present: tuple[str, ...]) -> str | None:
    return name if name in present else next((k for k in present if plain_name(k) == name), None)
