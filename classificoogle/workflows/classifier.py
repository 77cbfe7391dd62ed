"""Classifying one page, given or fetched, as every entry point does it."""

import hashlib
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.result import Result
from classificoogle.methods.model import Model

if TYPE_CHECKING:
    from classificoogle.fetching.fetcher import Fetched

# A result, or an `error`, in JSON's types.
Answer = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Classifier:
    """A model with the user's options. It travels to worker processes."""

    model: Model
    top: int | None = None
    explain: bool = False
    strictness: float | None = None

    def classify(self, page: "Page | Fetched | ClassificoogleError") -> Result:
        """Takes a page, or the outcome of a fetch, which has no category if it is junk."""
        if isinstance(page, ClassificoogleError):
            raise page
        if not isinstance(page, Page):
            from classificoogle.fetching.fetcher import reject_junk

            reject_junk(page)
            page = Page(page.html, url=page.url)
        return self.model.classify(
            page.html,
            page.url,
            text=page.text,
            top=self.top,
            explain=self.explain,
            strictness=self.strictness,
        )

    def answer(self, entry: "Page | Skip | Fetched | ClassificoogleError") -> Answer:
        """Like `classify`, for one of a list, whose failure must not end it."""
        if isinstance(entry, Skip):
            where = f"{entry.origin}: " if entry.id and entry.id != entry.origin else ""
            entry = ClassificoogleError(entry.code, where + entry.message)
        try:
            return self.classify(entry).to_dict()
        except ClassificoogleError as error:
            url = None if isinstance(entry, Page | ClassificoogleError) else entry.url
            return {"id": None, "error": error.to_dict(), "url": url}

    @property
    def signature(self) -> str:
        """The same for two classifiers only if they give the same answers."""
        facts = [self.model.info.to_dict(), self.top, self.explain, self.strictness]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
