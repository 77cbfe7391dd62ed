"""What an index last said of a page. It tells changes there from those made in the corpus."""

import json
from typing import NamedTuple, Self

from classificoogle.domain.labels import Label, Labels, stored_label
from classificoogle.domain.page import Page
from classificoogle.engine.external.fields import Fields
from classificoogle.reading.cleaning import content_digest, digest_of


class LastRead(NamedTuple):
    # As `key_of` gives it.
    fields: str
    digest: str
    # Before any relabelling.
    category: Label | None
    score: float | None

    @classmethod
    def of(cls, page: Page) -> Self:
        fields, digest, category, score = json.loads(page.last_read)
        return cls(fields, digest, stored_label(category), score)

    @property
    def given(self) -> Label | float | None:
        return Labels(self.category, score=self.score).given


def written(page: Page, fields: Fields) -> str:
    """The `last_read` of a page that has just been read by these fields."""
    category, score = page.labels.category, page.labels.score
    read = LastRead(key_of(fields), content_digest(page), category, score)
    return "" if page.labels.given is None else json.dumps(read)


def key_of(fields: Fields) -> str:
    return digest_of(json.dumps(fields.paths).encode())[:8]
