"""The open elements, which say in which zones the next text stands and whether it is shown.

Tags end each other as in https://html.spec.whatwg.org/#parsing-main-inbody, as far as that decides
a word's zones. Each element knows how far an end tag may reach, so no step searches the stack.
"""

from classificoogle.reading.scanning.kinds import (
    BLOCK_EDGE,
    IGNORED,
    INERT,
    INLINE_EDGE,
    SHOWN,
    UNSHOWN,
)
from classificoogle.reading.scanning.tags import (
    CLOSES_P,
    ENDED_BY_ITS_LIKE,
    FLAGS,
    FORMATTING,
    HEADING,
    HIDDEN,
    HOLDS_HTML,
    INLINE,
    LEAVES_FOREIGN,
    MARKER,
    RAW,
    SCOPE,
    SHIELDS_ITEM,
    SPECIAL,
    TABLE_PART,
    UNSTACKED,
    VOID,
    ZONES,
)
from classificoogle.reading.zones import BODY, BOLD, LINK, STRONG


class Tag:
    def __init__(self, name: str) -> None:
        self.name = name
        self.encoded = name.encode()
        self.flags = FLAGS.get(name, 0)
        self.zones = ZONES.get(name, 0)
        # The depth of its innermost open element, or 0.
        self.open_at = 0
        # Whether the page has it.
        self.is_met = False


class Element:
    def __init__(self, tag: Tag) -> None:
        self.tag = tag
        self.zones, self.visibility, self.is_foreign = BODY, SHOWN, False
        # Depths at or below this one: of the last element with its tag, and of the last that stops
        # any end tag, an ordinary one, and the search for a list item to end.
        self.same_at = self.scope_at = self.special_at = self.list_at = 0
        # The formatting that was open around a marker.
        self.links = self.bolds = self.strongs = 0


class OpenElements:
    def __init__(self, tags: dict[str, Tag]) -> None:
        self._a, self._b, self._strong, self._p = tags["a"], tags["b"], tags["strong"], tags["p"]
        self._table, self._template, self._select = tags["table"], tags["template"], tags["select"]
        self._ul, self._ol = tags["ul"], tags["ol"]
        self._li, self._dd, self._dt = tags["li"], tags["dd"], tags["dt"]
        self._svg, self._math, self._ruby = tags["svg"], tags["math"], tags["ruby"]
        self._form, self._button = tags["form"], tags["button"]
        self._headings = [tags[name] for name, flags in FLAGS.items() if flags & HEADING]
        # Elements above `_depth` wait to be used again.
        self._stack = [Element(tags["html"])]
        self.top = self._stack[0]
        self._depth = self._links = self._bolds = self._strongs = 0

    def clear(self) -> None:
        self._close(1)
        self._links = self._bolds = self._strongs = 0

    def zones(self) -> int:
        zones = self.top.zones | (LINK if self._links else 0) | (BOLD if self._bolds else 0)
        return zones | (STRONG if self._strongs else 0)

    def leave_foreign(self, tag: Tag) -> None:
        while self.top.is_foreign and tag.flags & LEAVES_FOREIGN:
            self._close(self._depth)

    def start(self, tag: Tag, zones: int, closes_itself: bool, is_shadow_root: bool) -> int:
        """Open an element, with the `zones` of its role. Returns the edge that it makes."""
        flags = tag.flags
        visibility = self.top.visibility
        if self.top.is_foreign or tag is self._svg or tag is self._math:
            if not closes_itself:
                self._open(tag, zones, max(visibility, UNSHOWN if tag is self._svg else SHOWN))
                self.top.is_foreign = not flags & HOLDS_HTML
            return INLINE_EDGE if tag is self._svg else BLOCK_EDGE
        if flags & FORMATTING:
            self._count(tag, 1)
            return INLINE_EDGE
        if flags & UNSTACKED or not self._make_room(tag):
            return IGNORED
        visibility = self.top.visibility  # Making room may have closed what hid the text.
        if tag is self._template:
            visibility = visibility if is_shadow_root else INERT
        elif flags & HIDDEN and (self._ruby.open_at or tag.name not in ("rt", "rp")):
            visibility = max(visibility, UNSHOWN)
        # A form's end tag ends nothing else, and rows end with their cells.
        is_stacked = zones or tag is not self._form
        if is_stacked and not flags & (VOID | RAW) and (flags & MARKER or not flags & TABLE_PART):
            self._open(tag, zones | tag.zones, visibility)
        return INLINE_EDGE if flags & INLINE or visibility != SHOWN else BLOCK_EDGE

    def end(self, tag: Tag) -> int:
        """Close what an end tag closes. Returns the edge that it makes."""
        if tag is self._p:
            self.leave_foreign(tag)
        flags, top, depth = tag.flags, self.top, tag.open_at
        if flags & FORMATTING and not (depth and top.is_foreign):
            self._count(tag, -1)
            return INLINE_EDGE
        if flags & TABLE_PART:
            depth = depth if flags & MARKER else self._table.open_at + 1
            least = self._table.open_at + 1 if self._is_in_table() else self._depth + 2
        elif tag is self._table or tag is self._template:
            least = self._template.open_at
        elif flags & SPECIAL:
            least = top.scope_at
            depth = self._heading_at() if flags & HEADING else depth
            if tag is self._li:
                least = max(least, self._ul.open_at, self._ol.open_at)
        else:
            least = top.special_at
        if not depth or depth < least:
            # These stand for an element even without a start tag.
            return BLOCK_EDGE if tag is self._p or tag.name in ("br", "form") else IGNORED
        self._close(depth)
        return INLINE_EDGE if flags & INLINE or top.visibility != SHOWN else BLOCK_EDGE

    def _make_room(self, tag: Tag) -> bool:
        """Close what cannot hold this element. False if the element cannot stand here."""
        flags, top = tag.flags, self.top
        if flags & TABLE_PART:
            if self._is_in_table():
                self._close(self._table.open_at + 1)
            return self._is_in_table()
        if tag is self._li or tag is self._dd or tag is self._dt:
            depth = tag.open_at if tag is self._li else max(self._dd.open_at, self._dt.open_at)
            self._close_within(depth, top.list_at)
        elif tag is self._table or tag is self._button:
            self._close_within(tag.open_at, top.scope_at)
        elif tag is self._select or (self._select.open_at and tag.name == "input"):
            return not (
                self._close_within(self._select.open_at, top.scope_at) and tag is self._select
            )
        elif top.tag.flags & ENDED_BY_ITS_LIKE and _ends_its_like(tag, top.tag):
            self._close(self._depth)
        if flags & CLOSES_P:
            self._close_within(self._p.open_at, self.top.scope_at)
        if flags & self.top.tag.flags & HEADING:
            self._close(self._depth)
        return True

    def _open(self, tag: Tag, zones: int, visibility: int) -> None:
        outer, flags = self.top, tag.flags
        self._depth = depth = self._depth + 1
        if depth == len(self._stack):
            self._stack.append(Element(tag))
        element = self._stack[depth]
        element.tag, element.visibility, element.is_foreign = tag, visibility, False
        element.zones = zones | (self.zones() if flags & MARKER else outer.zones)
        element.same_at, tag.open_at = tag.open_at, depth
        element.scope_at = depth if flags & SCOPE else outer.scope_at
        element.special_at = depth if flags & SPECIAL else outer.special_at
        element.list_at = depth if flags & SHIELDS_ITEM else outer.list_at
        if flags & MARKER:
            element.links, element.bolds, element.strongs = self._links, self._bolds, self._strongs
            self._links = self._bolds = self._strongs = 0
        self.top = element

    def _close(self, depth: int) -> None:
        """Close the element at this depth, and all within it."""
        while self._depth >= depth:
            top = self.top
            top.tag.open_at = top.same_at
            if top.tag.flags & MARKER:
                self._links, self._bolds, self._strongs = top.links, top.bolds, top.strongs
            self._depth -= 1
            self.top = self._stack[self._depth]

    def _close_within(self, depth: int, least: int) -> bool:
        if depth and depth >= least:
            self._close(depth)
            return True
        return False

    def _count(self, tag: Tag, change: int) -> None:
        if tag is self._a:
            self._links = change > 0  # A link ends the one before it.
        elif tag is self._b:
            self._bolds = max(self._bolds + change, 0)
        elif tag is self._strong:
            self._strongs = max(self._strongs + change, 0)

    def _is_in_table(self) -> bool:
        return self._table.open_at > self._template.open_at

    def _heading_at(self) -> int:
        depth = 0
        for heading in self._headings:
            depth = max(depth, heading.open_at)
        return depth


def _ends_its_like(tag: Tag, open_tag: Tag) -> bool:
    if open_tag.name == "option":
        return tag.name in ("option", "optgroup")
    return open_tag.name in ("rt", "rp", "rb") and tag.name in ("rt", "rp", "rb")
