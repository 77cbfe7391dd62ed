"""An xlsx file as the zip of XML parts that it is.

A part that is not asked for is copied as it is. Loading and saving with openpyxl would instead drop
images, shapes, the look of charts, and the value that each formula last gave.
"""

import posixpath
import shutil
from collections.abc import Iterator
from itertools import chain, count
from typing import IO, Any, NamedTuple
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from lxml import etree

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATION_ID = f"{{{_RELATIONS}}}id"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_TYPES = "[Content_Types].xml"
_CONTENT_TYPES = {
    "workbook": "spreadsheetml.sheet.main",
    "worksheet": "spreadsheetml.worksheet",
    "styles": "spreadsheetml.styles",
    "drawing": "drawing",
    "chart": "drawingml.chart",
}
# The workbook's children that come before its defined names.
_BEFORE_NAMES = ("sheets", "functionGroups", "externalReferences")

Element = Any


def parse(content: bytes) -> Element:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False))


def serialised(root: Element) -> bytes:
    content: bytes = etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
    return content


def add(parent: Element, tag: str, **attributes: object) -> Element:
    return etree.SubElement(parent, MAIN + tag, {k: str(v) for k, v in attributes.items()})


def child(parent: Element, tag: str, after: tuple[str, ...]) -> Element:
    """Made if there is none, behind the last of `after`: Excel refuses any other order."""
    if (found := parent.find(MAIN + tag)) is None:
        earlier = [at for at, each in enumerate(parent, 1) if each.tag in map(MAIN.__add__, after)]
        parent.insert(max(earlier, default=0), found := add(parent, tag))
    return found


class Relation(NamedTuple):
    kind: str
    part: str
    element: Element


class Package:
    def __init__(self, file: IO[bytes]) -> None:
        self._archive = ZipFile(file)
        self._parts: dict[str, Element | IO[bytes]] = dict.fromkeys(self._archive.namelist())
        [self.book] = self.related("", "officeDocument")
        self._make_plain()

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(part)

    def edit(self, part: str) -> Element:
        if self._parts[part] is None:
            self._parts[part] = parse(self._archive.read(part))
        return self._parts[part]

    def replace(self, part: str, content: IO[bytes]) -> None:
        self._parts[part] = content

    def related(self, part: str, kind: str) -> list[str]:
        return [each.part for each in self._relations(part) if each.kind == kind]

    def add_part(self, owner: str, kind: str, root: Element) -> tuple[str, str]:
        """Returns its name, and the id by which its owner knows it."""
        names = (f"xl/{kind}s/{kind}{number}.xml" for number in count(1))
        part = next(name for name in names if name not in self._parts)
        self._parts[part] = root
        self._set_type(part, kind)
        taken = {each.element.get("Id") for each in self._relations(owner)}
        its_id = next(name for number in count(1) if (name := f"rId{number}") not in taken)
        target = posixpath.relpath(part, posixpath.dirname(owner))
        about = {"Id": its_id, "Type": f"{_RELATIONS}/{kind}", "Target": target}
        self._relate(owner, about)
        return part, its_id

    def copy_links(self, part: str, copy: str) -> None:
        """The targets of a sheet's hyperlinks, under the same ids."""
        for each in self._relations(part):
            if each.kind == "hyperlink":
                self._relate(copy, dict(each.element.attrib))

    def sheets(self) -> dict[str, str]:
        """Each one's part by its title, in their order."""
        parts = {each.element.get("Id"): each.part for each in self._relations(self.book)}
        listed = self.edit(self.book).find(f"{MAIN}sheets")
        return {sheet.get("name"): parts.get(sheet.get(RELATION_ID), "") for sheet in listed}

    def add_sheet(self, title: str, root: Element) -> str:
        part, its_id = self.add_part(self.book, "worksheet", root)
        listed = self.edit(self.book).find(f"{MAIN}sheets")
        number = max(int(sheet.get("sheetId")) for sheet in listed) + 1
        about = {"name": title, "sheetId": str(number), RELATION_ID: its_id}
        etree.SubElement(listed, f"{MAIN}sheet", about, {"r": _RELATIONS})
        return part

    def free_title(self, title: str) -> str:
        taken = set(map(str.casefold, self.sheets()))
        titles = chain([title], (f"{title} {number}" for number in count(2)))
        return next(each for each in titles if each.casefold() not in taken)

    def name_filter(self, title: str, cells: str) -> None:
        """LibreOffice finds a sheet's filter by this name."""
        names = child(self.edit(self.book), "definedNames", _BEFORE_NAMES)
        name, sheet = "_xlnm._FilterDatabase", list(self.sheets()).index(title)
        for old in names.findall(f"*[@name='{name}'][@localSheetId='{sheet}']"):
            names.remove(old)
        defined = add(names, "definedName", name=name, localSheetId=sheet, hidden=1)
        defined.text = "'{}'!{}".format(title.replace("'", "''"), cells)

    def save(self, stream: IO[bytes]) -> None:
        with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
            for part, content in self._parts.items():
                if etree.iselement(content):
                    archive.writestr(part, serialised(content))
                    continue
                size = content.tell() if content else self._archive.getinfo(part).file_size
                with (
                    content or self.open(part) as source,
                    archive.open(part, "w", force_zip64=size > ZIP64_LIMIT) as member,
                ):
                    source.seek(0)
                    shutil.copyfileobj(source, member)

    def _relate(self, owner: str, about: dict[str, str]) -> None:
        listed, namespace = _relations_part(owner), f"{_PACKAGE}/relationships"
        self._parts.setdefault(listed, parse(f'<Relationships xmlns="{namespace}"/>'.encode()))
        etree.SubElement(self.edit(listed), f"{{{namespace}}}Relationship", about)

    def _relations(self, part: str) -> Iterator[Relation]:
        listed, folder = _relations_part(part), posixpath.dirname(part)
        for element in list(self.edit(listed)) if listed in self._parts else ():
            target = posixpath.normpath(posixpath.join("/", folder, element.get("Target")))
            yield Relation(element.get("Type").rpartition("/")[2], target.lstrip("/"), element)

    def _set_type(self, part: str, kind: str | None) -> None:
        types = self.edit(_TYPES)
        for old in [each for each in types if each.get("PartName") == f"/{part}"]:
            types.remove(old)
        if kind:
            name = f"application/vnd.openxmlformats-officedocument.{_CONTENT_TYPES[kind]}+xml"
            about = {"PartName": f"/{part}", "ContentType": name}
            etree.SubElement(types, f"{{{_PACKAGE}/content-types}}Override", about)

    def _make_plain(self) -> None:
        """Excel opens no .xlsx file that has macros, or calls itself a template."""
        self._set_type(self.book, "workbook")
        for kind, part, element in self._relations(self.book):
            if kind == "vbaProject":
                element.getparent().remove(element)
                self._parts.pop(part, None)
                self._set_type(part, None)


def _relations_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
