"""Which encoding a page declares.

Labels and rules are those of https://html.spec.whatwg.org/#determining-the-character-encoding
"""

import codecs
import re

import webencodings

# The standard looks at 1,024 bytes, and then has the parser start again at a later `meta`.
_META_WINDOW = 64 * 1024

_ATTRIBUTE = rb"""[\s/]*+([^\s/>][^\s/>=]*+)(?>\s*+=\s*+("[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_ATTRIBUTES = re.compile(_ATTRIBUTE)
# Every branch consumes what it starts, closed or not, which keeps the scan linear.
_MARKUP = re.compile(
    rb"<!(?=--).*?(?:-->|\Z)|<script[\s>](?>[^<]++|<(?!/script))*+"
    rb"|<meta(?=[\s/])(?P<meta>(?>%b)*+)[\s/]*+(?P<closed>>)?"
    rb"|</?[a-z][^\s>]*+(?>%b)*+|<[!/?][^>]*+" % (_ATTRIBUTE, _ATTRIBUTE),
    re.DOTALL | re.IGNORECASE,
)
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.I)

# Where Python's codec of the same name lacks characters that browsers decode.
_WIDER = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
# A page whose declaration could be read as ASCII cannot be in these.
_NOT_IN_PAGE = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252"}


def header_charset(content_type: str) -> str | None:
    """The Python codec that a Content-Type value names."""
    return _codec(_label_in(content_type))


def declared_charset(body: bytes) -> str | None:
    """The Python codec that the first usable `meta` names, else the XML declaration."""
    # The standard's first look does not know scripts, so it also finds a `meta` that one writes.
    codec = _meta_charset(body) or _meta_charset(body[:1024].replace(b"<script", b"<p"))
    if not codec and (declaration := _XML_DECLARATION.match(body, 0, 1024)):
        return _codec(declaration[1].decode(), in_page=True)
    return codec


def _meta_charset(body: bytes) -> str | None:
    head = body[:_META_WINDOW]
    # Going tag by tag is slow, so first see whether there is anything to find.
    if b"charset" not in head and b"charset" not in head.lower():
        return None
    for markup in _MARKUP.finditer(head):
        if markup["closed"] and (codec := _codec(_label_of(markup["meta"]), in_page=True)):
            return codec
    return None


def _label_of(meta: bytes) -> str | None:
    # Reversed, because the first of two equal names counts.
    attributes = {
        name.lower(): (value[1:-1] if value[:1] in b"\"'" else value).decode("latin-1")
        for name, value in reversed(_ATTRIBUTES.findall(meta))
    }
    if b"charset" in attributes:
        return str(attributes[b"charset"])
    if attributes.get(b"http-equiv", "").lower() == "content-type":
        return _label_in(attributes.get(b"content", ""))
    return None


def _label_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return found[found.lastindex or 0] if found else None


def _codec(label: str | None, in_page: bool = False) -> str | None:
    encoding = webencodings.lookup(label) if label and label.isascii() else None
    if encoding and in_page:
        encoding = webencodings.lookup(_NOT_IN_PAGE.get(encoding.name, encoding.name))
    # These two decode to nothing readable; a guess does better.
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    return codecs.lookup(_WIDER.get(encoding.name, encoding.codec_info.name)).name
