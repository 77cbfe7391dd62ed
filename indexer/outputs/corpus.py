"""A corpus as one JSON Lines file, which `load` reads back whole."""

import re
from pathlib import Path
from typing import Any

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress, silent
from classificoogle.engine.corpus.store import Corpus
from classificoogle.indexer.outputs.compression import COMPRESSORS, compressed
from classificoogle.indexer.sources.records.exports import FORMAT, SCORED_FORMAT
from classificoogle.runtime.files import atomic_write, check_writable

# Other programs open these by their names, and would fail on JSON Lines.
_OTHER_FORMATS = re.compile(
    r"\.(?:[ct]sv|xls[xmb]?|ods|numbers|parquet|arrow|feather|sqlite|db|warc|xml|x?html?|ya?ml|pdf"
    r"|docx?|zip|tar|tgz|7z)"
)


def check_corpus_file(path: Path) -> None:
    """Refuse a path that cannot be written, or whose name promises another format."""
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix.lower() not in COMPRESSORS]
    if suffixes and _OTHER_FORMATS.fullmatch(suffixes[-1]):
        raise ClassificoogleError(
            "cannot_write",
            f"A corpus is exported as JSON Lines, not as {suffixes[-1]}. Name the file "
            f"{path.name.partition('.')[0]}.jsonl, perhaps with one of {', '.join(COMPRESSORS)}.",
        )
    check_writable(path)


def write_corpus(corpus: Corpus, path: Path, progress: Progress = silent) -> int:
    """Write every page, compressed as the name says, and return how many."""
    count = 0
    # So that loading the file into this corpus does not apply its relabellings twice.
    last = {"relabelled_at": corpus.relabellings[-1].at} if corpus.relabellings else {}
    with atomic_write(path) as file, compressed(file, path) as stream:
        for count, page in enumerate(corpus.scan(), start=1):
            stream.write(orjson.dumps(_record(page) | last, option=orjson.OPT_APPEND_NEWLINE))
            progress("Exporting pages", count)
    return count


def _record(page: Page) -> dict[str, Any]:
    answer = page.labels.teacher
    version = FORMAT if page.labels.score is None and not answer else SCORED_FORMAT
    about = {"format": version, "id": page.id, "url": page.url, **page.labels._asdict()}
    about["teacher"] = answer and answer._asdict()
    # The time, even if it is not known, tells our correction from a user's key of that name.
    when = page.corrected_at or ("" if page.labels.correction else None)
    corrected = {"corrected_at": when, "chosen_as": page.chosen_as}
    record = about | corrected | {"html": page.html, "text": page.text}
    record |= {"restored": page.restored or None, "grouped": page.grouped or None}
    record |= {"loaded_from": page.source, "id_in_source": page.source_id, "saved_as": page.file}
    return {name: value for name, value in record.items() if value is not None}
