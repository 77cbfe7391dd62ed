"""Files and lists as a dataset, cleaned by the rules of a corpus and kept in memory."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from classificoogle.domain.dataset import Dataset, TermVector
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import DUPLICATES, Page, Skip, Skips, content_size
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.features.terms.analyser import terms
from classificoogle.features.terms.variants import variant_fields, weighted_words
from classificoogle.reading.cleaning import FirstRecords, clean
from classificoogle.reading.document import Document
from classificoogle.reading.duplicates.fingerprint import with_duplicates_marked
from classificoogle.reading.junk.detection import DESCRIPTIONS
from classificoogle.reading.reader import read_page
from classificoogle.runtime.parallel import ordered_map


class MemoryDataset(Dataset):
    def __init__(
        self, name: str, records: Iterable[Page | Skip], progress: Progress = silent
    ) -> None:
        self.skipped = Skips()
        # By key: the compressed content, and whether it is HTML.
        self._contents: dict[str, tuple[bytes, bool]] = {}
        pages, first = {}, FirstRecords()
        cleaned = ordered_map(_cleaned, records, size=content_size)
        for entry in counting(cleaned, progress, "Cleaning pages"):
            if isinstance(entry, Skip):
                self.skipped.add(entry)
            elif refusal := first.refusal(page := first.identified(entry[0], {})):
                self.skipped.add(refusal)
            else:
                pages[page.key], self._contents[page.key] = page, entry[1]
        labelled = with_duplicates_marked([page for page in pages.values() if page.is_labelled])
        super().__init__(name, labelled, DEFAULT_WEIGHTS)
        self._unlabelled = [page for page in pages.values() if not page.is_labelled]
        # By reason, all that will not be learned. What is no page of its own counts as skipped.
        self.left_out = Counter(unlabelled=len(self._unlabelled))
        for page in self.pages:
            reason = "test" if page.is_test else "" if page.usable else page.set_aside or ""
            if reason in ("test", *DUPLICATES):
                self.left_out[reason] += 1
            elif reason:
                what = DESCRIPTIONS.get(reason, "a page without text")
                self.skipped.add(Skip(page.origin, reason, f"It is {what}."))
        self.left_out = self.skipped.counts + self.left_out

    def _other_pages(self) -> list[Page]:
        return self._unlabelled

    def read(self) -> Iterator[Page]:
        for page in self.pages:
            packed, is_html = self._contents[page.key]
            content = zlib.decompress(packed).decode()
            yield replace(page, html=content) if is_html else replace(page, text=content)

    def texts(self) -> Iterator[str]:
        return (f"{text.title} {text.description} {text.body}" for text in self._read_texts())

    def term_vectors(self, variant: str, progress: Progress) -> Iterator[TermVector]:
        for text in counting(self._read_texts(), progress, "Counting terms", len(self.pages)):
            fields = variant_fields(weighted_words(text, self.weights), variant)
            yield {field: Counter(terms(words)) for field, words in fields.items()}

    def _read_texts(self) -> Iterator[Document]:
        return (read_page(page.html, page.text) for page in self.read())


def _cleaned(record: Page | Skip) -> tuple[Page, tuple[bytes, bool]] | Skip:
    if isinstance(record, Skip):
        return record
    try:
        page, _ = clean(record)
    except ClassificoogleError as error:
        return Skip(record.origin, error.code, error.message, record.id)
    packed = zlib.compress(str(page.html or page.text or "").encode(), 1)
    return replace(page, html=None, text=None), (packed, page.html is not None)
