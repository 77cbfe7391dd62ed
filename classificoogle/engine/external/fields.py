"""Which fields of the user's documents make a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import category_name
from classificoogle.domain.page import with_title
from classificoogle.domain.scores import read_score, refuse_scores_as_categories
from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.index import ExternalIndex, narrowed
from classificoogle.reading.decoding.sniffing import has_markup

# Without a choice, the first of these that a document has. `full_html` and `body_content` are
# the names that Elastic's crawlers use, and `attachment.content` is the attachment processor's.
USUAL_HTML = ("html", "full_html", "raw_html", "body_html")
USUAL_TEXT = ("text", "content", "body", "body_content", "attachment.content")
# A field that the mapping does not index is looked for in this many documents.
_SEARCHED_DOCUMENTS = 10_000
_JUDGED_DOCUMENTS = 200


@dataclass(frozen=True, slots=True)
class Fields:
    """The paths that the user chose. None stands for the usual name, and "" for no such field."""

    html: str | None = None
    text: Sequence[str] = ()
    title: str | None = None
    url: str | None = None
    category: str | None = None
    # In the place of `category`. "" says that labels which look like scores are categories.
    score: str | None = None

    @property
    def paths(self) -> list[str]:
        """Every path that is read."""
        others = (self._path("title"), self._path("url"), self._path("category"), self.score)
        return [*self._content_paths, *filter(None, others)]

    @property
    def label_path(self) -> str:
        return self.score or self._path("category")

    def content(self, source: Json) -> tuple[str | None, str | None]:
        """A document's HTML or else its text, with its title worked in. Raises `no_text`."""
        html, text = self.html_or_text(source)
        title = " ".join(_strings(source, self._path("title")))
        if html or title or text:
            return with_title(title, html or None, None if html else text)
        raise ClassificoogleError(
            "no_text", f"The document has no text in {', '.join(self._content_paths)}."
        )

    def url_of(self, source: Json) -> str | None:
        return next(iter(_strings(source, self._path("url"))), None)

    def categories_of(self, source: Json) -> list[str]:
        names = _strings(source, self._path("category"))
        return list(dict.fromkeys(filter(None, map(category_name, names))))

    def score_of(self, source: Json) -> float | None:
        """Raises `bad_record`."""
        return read_score("; ".join(_strings(source, self.score or "")))

    def used_in(self, source: Json) -> Iterator[tuple[str, str]]:
        """The role and the path of each field that this document's page is made of."""
        content = [path for path in self._content_paths if _strings(source, path)]
        for path in content[:1] if self._uses_usual_content else content:
            yield "html" if path in (self.html, *USUAL_HTML) else "text", path
        for role in ("title", "url", "category", "score"):
            if _strings(source, path := self._path(role)):
                yield role, path

    def check(self, index: ExternalIndex, query: Json) -> None:
        """Refuse a choice that no document has, or the lack of any content."""
        chosen = [("html", self.html), *(("text", path) for path in self.text)]
        chosen += [("title", self.title), ("url", self.url), ("category", self.category)]
        for role, path in chosen:
            if path and not _some_document_has(index, query, [path]):
                raise _not_found(index, query, f"a value in {path!r}", f"`{role}_field`")
        if self._uses_usual_content and not _some_document_has(index, query, self._content_paths):
            usual = f"any of the fields {', '.join(self._content_paths)}"
            raise _not_found(index, query, usual, "`html_field` or `text_field`")
        if self.score and not _some_document_has(index, query, [self.score]):
            raise _not_found(index, query, f"a value in {self.score!r}", "`score_column`")

    def refuse_unnamed_scores(self, index: ExternalIndex, query: Json) -> None:
        if self.score is None and (path := self._path("category")):
            sample = index.sample(query, [path], _JUDGED_DOCUMENTS)
            refuse_scores_as_categories(
                [label for source in sample for label in _strings(source, path)],
                f"In {index.name}, the field {path!r}",
                "Name it with the option `score_column`, or set that to '' if they are categories.",
            )

    @property
    def _uses_usual_content(self) -> bool:
        return not self.html and not any(self.text)

    @property
    def _content_paths(self) -> list[str]:
        if not self._uses_usual_content:
            return [path for path in (self.html, *self.text) if path]
        return [*(USUAL_HTML if self.html is None else ()), *(() if self.text else USUAL_TEXT)]

    def _path(self, role: str) -> str:
        if role == "score":
            return self.score or ""
        if role == "category" and self.score:
            return ""
        chosen: str | None = getattr(self, role)
        return role if chosen is None else chosen

    def html_or_text(self, source: Json) -> tuple[str, str]:
        """As the document has it, without its title."""
        if not self._uses_usual_content:
            texts = (text for path in self.text for text in _strings(source, path))
            return "\n".join(_strings(source, self.html or "")), "\n".join(texts)
        for path in self._content_paths:
            if content := "\n".join(_strings(source, path)):
                is_html = path in USUAL_HTML or has_markup(content)
                return (content, "") if is_html else ("", content)
        return "", ""


def values_at(value: Any, path: str) -> Iterator[Any]:
    """The values under a dotted path, as the engine sees them.

    It goes through lists, and finds `{"a.b": 1}` as well as `{"a": {"b": 1}}`.
    """
    if isinstance(value, list):
        for item in value:
            yield from values_at(item, path)
    elif not path:
        if value is not None:
            yield value
    elif isinstance(value, dict):
        for key, inner in value.items():
            if path == key or path.startswith(f"{key}."):
                yield from values_at(inner, path[len(key) + 1 :])


def _strings(source: Json, path: str) -> list[str]:
    values = values_at(source, path) if path else ()
    texts = (
        str(value).lower() if isinstance(value, bool) else str(value)
        for value in values
        if not isinstance(value, dict)
    )
    return [text for text in texts if text and not text.isspace()]


def _some_document_has(index: ExternalIndex, query: Json, paths: Sequence[str]) -> bool:
    def has_one(source: Json) -> bool:
        return any(_strings(source, path) for path in paths)

    if not paths:
        return False
    indexed = {"bool": {"should": [{"exists": {"field": path}} for path in paths]}}
    if any(map(has_one, index.sample(narrowed(query, indexed), paths, 10))):
        return True
    documents = islice(index.scan(query, paths), _SEARCHED_DOCUMENTS)
    return any(has_one(document.source) for document in documents)


def _not_found(index: ExternalIndex, query: Json, what: str, option: str) -> ClassificoogleError:
    seen = sorted({path for source in index.sample(query, True, 10) for path in _leaves(source)})
    return ClassificoogleError(
        "field_not_found",
        f"Found no document of {index.name} with {what}. Name the field with the option "
        f"{option}. The first documents have in _source: {', '.join(seen[:40]) or 'nothing'}.",
    )


def _leaves(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    else:
        yield path
