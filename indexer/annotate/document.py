"""What to write into one document."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, agrees, categories_in
from classificoogle.domain.result import Result, ResultWithIds
from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import Address, ExternalDocument
from classificoogle.engine.external.results import ResultField
from classificoogle.indexer.live.answers import Answers
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import DEFAULT_STRICTNESS, Model, Options
from classificoogle.methods.training_pages import TrainingPages
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.reader import read_page


@dataclass(frozen=True, slots=True)
class AnnotateOptions:
    model: Model
    fields: Fields
    target: ResultField
    query: Json
    # Part K of N, counted from 1.
    part: tuple[int, int] | None = None
    force: bool = False
    strictness: float | None = None
    # Documents a second.
    rate: int | None = None
    workers: int | None = None
    # Documents with this model's result are not read, so their edits go unnoticed.
    new_only: bool = False
    # No document has an external version, so a write may raise it.
    internal_versions: bool = False
    # Training pages are seldom uncertain. Keeping them out of `recent` doubles a page's cost.
    watches_drift: bool = False
    # Those in the model's corpus, if that was loaded from this index.
    answers: Answers | None = None


class Annotation(NamedTuple):
    """With neither a result nor an error, the document has this model's result already."""

    at: Address
    result: Json | None = None
    error: ClassificoogleError | None = None
    agrees: bool | None = None
    was_learned: bool = False
    digest: str = ""
    # With an error: it has a result from earlier, which must go.
    is_stale: bool = False

    @property
    def stored(self) -> Json | None:
        return self.result and self.result | {"digest": self.digest}


def annotation_of(
    options: AnnotateOptions,
    uuids: dict[str, str],
    learned: TrainingPages | None,
    document: ExternalDocument,
) -> Annotation:
    (at, source), model = document, options.model
    try:
        html, text = options.fields.content(source)
        url = options.fields.url_of(source)
        strictness = (
            "" if options.strictness in (None, DEFAULT_STRICTNESS) else f"{options.strictness} "
        )
        # What the corpus does not know of stays: it may have been deleted, or be out of reach.
        answers, uuid = options.answers, uuids.get(at.index, "")
        answer = answers.given_for(document, options.fields, uuid) if answers else None
        label = answer.label if answer else options.target.answer_in(document)
        content = encode(f"{label or ''}{strictness}{url}\n{html or ''}\n{text or ''}")
        digest = hashlib.blake2b(content, digest_size=8).hexdigest()
        if options.target.is_current(document, model.info.answers_as, digest) and not options.force:
            return Annotation(at)
        page = read_page(html, text, url)
    except ClassificoogleError as error:
        return Annotation(at, error=error, is_stale=options.target.has_result(document))
    found = model.classify_document(page, Options(1, False, options.strictness))
    given = tuple(name for name in options.fields.categories_of(source) if name in model.taxonomy)
    was_learned = learned is not None and (
        learned.contains(page) if given else options.watches_drift and learned.has_text_of(page)
    )
    is_right = agrees(found.category, given) if given else None
    result = options.target.cleared(document) | found.summary() | found.ids()
    result |= (_by_a_person(label, model.info) if label else {}) | {"model": model.info.answers_as}
    return Annotation(at, result, None, is_right, was_learned, digest)


def _by_a_person(label: Label, info: ModelInfo) -> Json:
    first, *_ = names = list(categories_in(label))
    result = Result(first, 1.0, False, [], None, None, None, info.reference, None, names, first)
    result = ResultWithIds.of(result, info.ids) if info.ids else result
    return result.summary() | result.ids() | {"reviewed": True}
