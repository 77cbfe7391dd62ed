"""A page as the pages index holds it (mappings/pages.json), and back again."""

import base64
from collections.abc import Mapping

from zlib_ng import zlib_ng

from classificoogle.domain.labels import STORED_LABELS, TEACHER_FIELDS, Labels, TeacherAnswer
from classificoogle.domain.page import Page
from classificoogle.engine.connection.bulk import text_bytes
from classificoogle.engine.connection.client import Json
from classificoogle.reading.document import Document
from classificoogle.reading.duplicates.reloads import PageIdentity
from classificoogle.reading.folding import arabic_words, folded_words, spaced_letters
from classificoogle.runtime import clock

# A teacher's answer holds for the text with the `teacher_fingerprint`.
LABELS_OF_TEXT = (*STORED_LABELS, "fingerprint", "teacher_fingerprint")
# What `stored_page` needs for a whole page.
PAGE_FIELDS = (
    *("id", "url", "title", "content", "content_kind", "set_aside", "restored", "digest"),
    *("corrected_at", "chosen_as", "grouped", "source", "source_id", "file", *LABELS_OF_TEXT),
)
KNOWN_FIELDS = (
    "id",
    "url",
    "digest",
    "source",
    "source_id",
    "corrected_at",
    "bytes",
    *STORED_LABELS,
)
# The engine refuses to make a snippet from more than a million characters.
_SEARCHED_CHARACTERS = 900_000
# The version of `folded_fields`: raise it with any change to reading/folding.py. A page with a
# lower one, or none, gets the fields anew when its corpus is searched.
FOLDING = 2
FOLDED_FROM = ("title", "description", "body")
_ZONES = ("h1", "h2", "h3", "links", "emphasis")


def stored_page(key: str, fields: Json) -> Page:
    """The page that a document, or some fields of it, stands for."""
    packed = fields.get("content")
    content = zlib_ng.decompress(base64.b64decode(packed)).decode() if packed else None
    html, text = (content, None) if fields.get("content_kind") == "html" else (None, content)
    labels = Labels.of(fields)
    if fields.get("teacher_fingerprint") not in (None, fields.get("fingerprint")):
        labels = labels._replace(teacher=None)
    return Page(
        html,
        text,
        fields.get("url"),
        fields.get("id"),
        labels,
        restored=bool(fields.get("restored")),
        corrected_at=fields.get("corrected_at") or "",
        chosen_as=fields.get("chosen_as"),
        grouped=bool(fields.get("grouped")),
        last_read=fields.get("last_read") or "",
        source=fields.get("source"),
        source_id=fields.get("source_id"),
        file=fields.get("file"),
        key=key,
        title=fields.get("title") or "",
        digest=fields.get("digest", ""),
        fingerprint=fields.get("fingerprint"),
        set_aside=fields.get("set_aside"),
    )


def page_of_hit(hit: Json) -> Page:
    return stored_page(hit["_id"], hit["_source"])


def known_page(fields: Json) -> PageIdentity:
    return PageIdentity(
        fields["id"],
        fields.get("url"),
        fields.get("digest", ""),
        fields.get("source"),
        fields.get("source_id"),
        Labels.of(fields),
        fields.get("corrected_at") or "",
        may_lack_route="bytes" not in fields,
    )


def record_fields(page: Page) -> Json:
    """With `content_fields`, what updates a cleaned page's document. It spares users' decisions."""
    # Left out when absent, so that a source without them erases nothing.
    optional = {
        **page.labels._replace(teacher=None)._asdict(),
        "corrected_at": page.corrected_at,
        "chosen_as": page.chosen_as,
        "restored": page.restored,
        "source": page.source,
        "file": page.file,
        "last_read": page.last_read,
    }
    return {
        "id": page.id,
        "source_id": page.source_id,
        "url": page.url,
        **({"grouped": page.grouped} if page.labels.category else {}),
        **{name: value for name, value in optional.items() if value},
        **({} if page.labels.score is None else {"score": page.labels.score}),
        **(teacher_fields(page.labels.teacher, page.fingerprint) if page.labels.teacher else {}),
    }


def teacher_fields(answer: TeacherAnswer | None, fingerprint: str | None = None) -> Json:
    """What replaces a stored answer whole, or with None removes it."""
    values = dict(zip(TEACHER_FIELDS, answer, strict=True)) if answer else {}
    return dict.fromkeys(TEACHER_FIELDS) | values | {"teacher_fingerprint": fingerprint}


def content_fields(page: Page, text: Document | None, weights: Mapping[str, int]) -> Json:
    content = str(page.html or page.text or "").encode()
    searched = text.zone_texts(weights) if text else {}
    searched |= {"description": text.description, "body": text.body} if text else {}
    searched = {name: words[:_SEARCHED_CHARACTERS] for name, words in searched.items()}
    fields: Json = {
        "loaded_at": clock.now(),
        "content": base64.b64encode(zlib_ng.compress(content, 2)).decode(),
        "content_kind": "text" if page.html is None else "html",
        "digest": page.digest,
        "title": page.title if text else None,
        **dict.fromkeys(("description", "body", *_ZONES)),
        **searched,
        **folded_fields(searched | {"title": page.title}),
        "fingerprint": page.fingerprint,
        "set_aside": page.set_aside,
        "duplicate_of": None,
        "predicted": None,
    }
    return fields | {"bytes": text_bytes(fields | record_fields(page))}


def folded_fields(fields: Json) -> Json:
    """What lets a search find the words that the engine's own analysis does not.

    These fields add under 2% to the index of English pages, and about 40% to that of Thai ones.
    """
    title, *others = (fields.get(name) or "" for name in FOLDED_FROM)
    text = " ".join(others)
    return {
        "folded_title": folded_words(title),
        "folded": folded_words(text),
        "title_letters": spaced_letters(title),
        "letters": spaced_letters(text),
        "arabic_title": arabic_words(title),
        "arabic": arabic_words(text)[:_SEARCHED_CHARACTERS],
        "folding": FOLDING,
    }
