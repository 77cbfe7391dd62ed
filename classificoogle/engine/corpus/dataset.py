"""A corpus as a dataset."""

from collections.abc import Iterator
from dataclasses import replace

from classificoogle.domain.dataset import Dataset, TermVector
from classificoogle.domain.labels import RANDOM, UNCERTAIN, VARIED
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, counting
from classificoogle.engine.connection.client import all_answered
from classificoogle.engine.connection.failures import unavailable
from classificoogle.engine.corpus.queries import LABELLED, PICKED_IN_INDEX
from classificoogle.engine.corpus.review import has_pages_to_review
from classificoogle.engine.corpus.set_aside import DUPLICATE_FIELDS
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import repair, variant_index
from classificoogle.reading.duplicates.fingerprint import with_duplicates_marked
from classificoogle.runtime.parallel import batched

_FIELDS = (*DUPLICATE_FIELDS, "digest")


class CorpusDataset(Dataset):
    """The labels are those of the moment when it is made."""

    def __init__(self, corpus: Corpus) -> None:
        found = corpus.metadata((*_FIELDS, "chosen_as", "grouped"), LABELLED)
        pages = [page for page in found if page.is_labelled]
        has_shortcuts = any(page.grouped or page.is_model_labelled for page in pages)
        if not (has_shortcuts or has_pages_to_review(corpus)):
            # With every page answered, it no longer matters which came first.
            pages = [
                replace(p, chosen_as=RANDOM) if p.chosen_as in (VARIED, UNCERTAIN) else p
                for p in pages
            ]
        # Corrections since the last load may have changed which copy of a page counts.
        super().__init__(corpus.name, with_duplicates_marked(pages), corpus.weights)
        self.caveats = corpus.caveats
        self._corpus = corpus

    def _other_pages(self) -> Iterator[Page]:
        return self._corpus.metadata(_FIELDS, {"bool": {"must_not": [LABELLED, PICKED_IN_INDEX]}})

    def read(self) -> Iterator[Page]:
        by_key = {page.key: page for page in self.pages}
        for page in self._corpus.pages(by_key):
            yield replace(page, labels=by_key[page.key].labels)

    def texts(self) -> Iterator[str]:
        engine, index = self._corpus.engine, self._corpus.index
        for keys in batched((page.key for page in self.pages), 200):
            for hit in engine.get_many(index, keys, ("title", "description", "body")):
                yield " ".join(filter(None, hit["_source"].values()))

    def term_vectors(self, variant: str, progress: Progress) -> Iterator[TermVector]:
        """Without statistics: the engine's are per shard, and count replaced and test pages."""
        repair(self._corpus, variant, progress)
        index, stage = (
            variant_index(self._corpus, variant),
            f"Reading term vectors of index {variant}",
        )
        for batch in batched(counting(self.pages, progress, stage, len(self.pages)), 200):
            with self._corpus.engine.unless_deleted(index):
                reply = self._corpus.engine.client.mtermvectors(
                    index=index,
                    ids=[page.key for page in batch],
                    field_statistics=False,
                    offsets=False,
                    payloads=False,
                    positions=False,
                )
                # The reply is not in the order of the request.
                documents = {document["_id"]: document for document in all_answered(reply["docs"])}
            for page in batch:
                if not documents[page.key]["found"]:
                    raise unavailable(f"{index} has lost the page {page.id!r}.")
                yield {
                    field: {term: about["term_freq"] for term, about in vector["terms"].items()}
                    for field, vector in documents[page.key].get("term_vectors", {}).items()
                }
