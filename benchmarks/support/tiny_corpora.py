"""Made-up stand-ins for the public data in ../shared, with its names, formats and fields."""

import io
import json
import lzma
import random
import tarfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.corpora import STARTER_FILES, Record
from classificoogle.reading.reader import read_page

# With fewer test pages, `decisions` has too few to try a threshold on.
PAGES_A_CATEGORY = {"train": 14, "test": 13}
WORDS_A_PAGE = 40
_SIB = ["health", "sports", "travel"]
CATEGORIES = {
    "webkb4": ["course", "faculty", "project", "student"],
    "wcxb": ["article", "forum", "product"],
    "news": ["Entertainment", "Politics", "Technology"],
    "webtopics": ["Games", "Health", "Science & Technology"],
    "odp-computers": ["Graphics", "Robotics", "Security"],
    "odp-tree": ["Health > Dentistry", "Health > Nursing", "Sports > Golf", "Sports > Hockey"],
    "clear": [-1.5, 0.0, 1.5],  # Scores, not categories.
    "unrelated": ["Golf", "Hockey"],
    "reuters": [["earn"], ["grain"], ["grain", "wheat"]],
    "swecore": [["HI"], ["NA"], ["NA", "OP"]],
    **{f"sib-{language}": _SIB for language in ("eng", "rus", "tha", "zho")},
}
WITH_URLS = ("webkb4", "wcxb")
TAXONOMY = """\
Relational ID System\t\t\tTiered Categories\t\t\t\tExtension
Unique ID\tParent\tName\tTier 1\tTier 2\tTier 3\tTier 4\t
1\t\tBaking\tBaking\t\t\t\t
2\t1\tBread\tBaking\tBread\t\t\t
3\t\tRobots\tRobots\t\t\t\t
"""


def write_tiny_corpora(shared: Path) -> None:
    (corpora := shared / "corpora").mkdir(parents=True)
    vocabularies = _starter_vocabularies()
    for name in CATEGORIES:
        with lzma.open(corpora / f"{name}.jsonl.xz", "wt") as lines:
            lines.writelines(f"{json.dumps(record)}\n" for record in _records(name, vocabularies))
    with tarfile.open(corpora / "webkb-raw.tar.xz", "w:xz") as archive:
        for path in STARTER_FILES[::10]:
            content = b"MIME-Version: 1.0\nContent-Type: text/html\n\n" + path.read_bytes()
            member = tarfile.TarInfo(f"{path.parent.name}/misc/{path.name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    (taxonomies := shared / "formats/taxonomies").mkdir(parents=True)
    (taxonomies / "iab-content-3.1.tsv").write_text(TAXONOMY)


def _starter_vocabularies() -> list[list[str]]:
    """The words of each category of the starter pages."""
    words: dict[Path, list[str]] = {}
    for path in STARTER_FILES:
        body = read_page(path.read_bytes()).body
        words.setdefault(path.parent, []).extend(filter(str.isalpha, body.split()))
    return list(words.values())


def _records(corpus: str, vocabularies: list[list[str]]) -> Iterator[Record]:
    """Each category draws its words from one vocabulary. The pages link to nothing."""
    rng = random.Random(corpus)
    subjects = rng.sample(vocabularies, len(CATEGORIES[corpus]))
    for split, count in PAGES_A_CATEGORY.items():
        for number in range(count * len(subjects)):
            place = number % len(subjects)
            title, text = (" ".join(rng.choices(subjects[place], k=k)) for k in (3, WORDS_A_PAGE))
            url = {"url": f"http://{split}{number}.example/"} if corpus in WITH_URLS else {}
            yield {
                "id": f"{split}{number}",
                **url,
                **_labels(CATEGORIES[corpus][place], f"{split}{number}"),
                "split": split,
                "html": f"<title>{title}</title><p>{text}.</p>",
            }


def _labels(label: object, site: str) -> Record:
    return {"score": label, "site": site} if isinstance(label, float) else {"category": label}
