"""The forms in which a page, or a batch of pages, reaches the service."""

import pickle
import re
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.decoding.encoding import Utf8, decode, encode, is_plain_text, to_utf8
from classificoogle.reading.decoding.sniffing import is_pdf
from classificoogle.runtime.spool import ByteSpool
from classificoogle.service.http.bodies import check_is_json, parse_json, whole_body
from classificoogle.service.http.forms import parse_form, single_values
from classificoogle.service.http.routing import current_environ, request
from classificoogle.service.http.spooled_lists import SpooledList
from classificoogle.service.routes.operations import validated
from classificoogle.service.schemas.common import (
    MAX_BATCH_PAGES,
    ClassifyRequest,
    Options,
    PageOptions,
)

_NO_OPTIONS = ClassifyRequest()
_FIELDS = frozenset(ClassifyRequest.model_fields)
# Read as text, a request whose sender forgot its type would get a label for its own source.
_REQUEST_AS_JSON = re.compile(rb'\s*\{\s*"(%b)"\s*:' % "|".join(_FIELDS).encode())


# The query, the media type, and the whole Content-Type.
Head = tuple[dict[str, str], str, str]
# The options, the HTML and the text.
Posted = tuple[PageOptions, bytes | str | None, str | None]


def page_head() -> Head:
    """What a request says about its page before the body is asked for."""
    environ = current_environ.get()
    query = single_values(ClassifyRequest, request.args) if environ["QUERY_STRING"] else {}
    content_type = environ.get("CONTENT_TYPE", "")
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "application/x-www-form-urlencoded":  # What curl says unless told otherwise.
        raise ClassificoogleError(
            "unsupported_media_type",
            "Set Content-Type to application/json, text/html or text/plain, or upload a file.",
        )
    return query, media_type, content_type


def posted_page(head: Head, spool: ByteSpool) -> Posted:
    """The page of a request in any of its forms."""
    query, media_type, content_type = head
    page = validated(ClassifyRequest, query, strict=False) if query else _NO_OPTIONS
    if media_type == "application/json":
        options = page.model_dump(exclude_unset=True) if query else {}
        page = with_options(options, parse_json(spool))
        return page, page.html, page.text
    if media_type == "multipart/form-data":
        form = parse_form(spool)
        fields = single_values(ClassifyRequest, form.fields)
        page = validated(ClassifyRequest, query | fields, strict=False)
        if len(form.files) > 1:
            raise ClassificoogleError("bad_request", "Upload one file at a time.")
        if not form.files:
            return page, page.html, page.text
        return page, *_content(*form.files[0])
    body = spool.read()
    if not body and page.url and not media_type:
        return page, None, None
    if media_type in ("", "text/plain") and _REQUEST_AS_JSON.match(body):
        raise ClassificoogleError(
            "unsupported_media_type", "This looks like JSON. Set Content-Type to application/json."
        )
    return page, *_content(body, content_type)


def with_options(options: dict[str, Any], fields: Any) -> ClassifyRequest:
    return validated(ClassifyRequest, options | fields if isinstance(fields, dict) else fields)


def _content(body: bytes, content_type: str) -> tuple[bytes | str | None, str | None]:
    """A body as HTML or as text. Its first bytes, not its type, tell if it is a PDF or the like."""
    # A PDF is read here, once, and not later while its request holds up the reading of others.
    if content_type == "text/html" and not is_pdf(body):
        return body, None
    if content_type.startswith("text/html"):
        return Utf8(to_utf8(body, content_type)), None
    page = decode(body, content_type)
    return (None, page) if is_plain_text(page, content_type) else (page, None)


class Batch(NamedTuple):
    options: dict[str, Any]
    entries: SpooledList
    # Whether any entry has a `model` of its own.
    names_models: bool

    def entry(self, place: int) -> tuple[Any, Utf8 | None]:
        """Its fields, and apart from them its HTML."""
        fields, html = pickle.loads(self.entries[place])
        return fields, None if html is None else Utf8(html)


def requested_batch(entries: SpooledList) -> Batch:
    """Its pages go into `entries`, to wait on disk until each has its turn."""
    check_is_json()
    with whole_body() as body:
        return _batch(parse_json(body), entries)


def _batch(fields: Any, kept: SpooledList) -> Batch:
    options = validated(Options, fields).model_dump(exclude_unset=True)
    entries = fields.get("pages")
    if not isinstance(entries, list):
        raise ClassificoogleError("bad_request", 'Send {"pages": [...]}.')
    if len(entries) > MAX_BATCH_PAGES:
        raise ClassificoogleError(
            "too_large", f"A batch may have {MAX_BATCH_PAGES:,} pages, not {len(entries):,}."
        )
    names_models = any(isinstance(entry, dict) and entry.get("model") for entry in entries)
    for place, entry in enumerate(entries):
        kept[place] = pickle.dumps(_kept_of(entry))
    return Batch(options, kept, names_models)


def _kept_of(entry: Any) -> tuple[dict[str, Any] | None, bytes | None]:
    """An entry as valid or wrong as it was, without the lists and objects that no field takes."""
    if not isinstance(entry, dict):
        return None, None
    fields: dict[str, Any] = {
        name: [] if isinstance(value, (list, dict)) else value
        for name, value in entry.items()
        if name in _FIELDS
    }
    # In the form that the parser takes, it need not be decoded and encoded once more.
    html = encode(fields.pop("html")) if isinstance(fields.get("html"), str) else None
    return fields, html
