"""What users would build themselves, written as they would write it.

Each peer is trained on pages as bytes, and then classifies one page a call. Peers are told that
the bytes are UTF-8, which spares them the detection that Classificoogle has to do.
"""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Extractor = Callable[[bytes], str]


def soup_text(html: bytes) -> str:
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(html.decode("utf-8", "replace"), "lxml")
    for element in soup(["script", "style", "noscript", "template"]):
        element.decompose()
    return soup.get_text(" ")


def trafilatura_text(html: bytes) -> str:
    from trafilatura import extract

    return extract(html.decode("utf-8", "replace")) or ""


def resiliparse_text(html: bytes) -> str:
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    tree = HTMLTree.parse_from_bytes(html, "utf-8")
    return f"{tree.title} {extract_plain_text(tree, preserve_formatting=False)}"


class ScikitLearn:
    """Sublinear tf.idf of the words in two or more pages, and a balanced `LinearSVC`."""

    def __init__(self, extract: Extractor, pages: Sequence[bytes], labels: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        self._extract = extract
        self._pipeline = make_pipeline(
            TfidfVectorizer(sublinear_tf=True, min_df=2),
            LinearSVC(class_weight="balanced", random_state=0),
        ).fit([extract(page) for page in pages], labels)

    def classify(self, html: bytes) -> str:
        return str(self._pipeline.predict([self._extract(html)])[0])


class FastText:
    """Supervised fastText on lower-case text: 50 epochs, learning rate 1, 50 dimensions."""

    def __init__(self, extract: Extractor, pages: Sequence[bytes], labels: Sequence[str]) -> None:
        import fasttext

        self._extract = extract
        self._categories = sorted(set(labels))
        lines = (
            f"__label__{self._categories.index(label)} {self._line(page)}\n"
            for page, label in zip(pages, labels, strict=True)
        )
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(lines)
            file.flush()
            self._model = fasttext.train_supervised(
                file.name, epoch=50, lr=1.0, dim=50, thread=1, verbose=0
            )

    def classify(self, html: bytes) -> str:
        # As a list: given one string, fastText 0.9.2 fails under numpy 2.
        [[label]], _ = self._model.predict([self._line(html)])
        return self._categories[int(label.removeprefix("__label__"))]

    def _line(self, html: bytes) -> str:
        return self._extract(html).lower().replace("\n", " ")

    # fastText's model cannot be pickled, only saved.
    def __getstate__(self) -> dict[str, Any]:
        with tempfile.NamedTemporaryFile() as file:
            self._model.save_model(file.name)
            return {**vars(self), "_model": Path(file.name).read_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from fasttext.FastText import _FastText

        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(state["_model"])
            vars(self).update(state, _model=_FastText(model_path=file.name))


SOUP = "BeautifulSoup + scikit-learn"
RESILIPARSE = "Resiliparse + fastText"
PEERS: dict[str, tuple[type[ScikitLearn | FastText], Extractor]] = {
    SOUP: (ScikitLearn, soup_text),
    "trafilatura + scikit-learn": (ScikitLearn, trafilatura_text),
    "BeautifulSoup + fastText": (FastText, soup_text),
    RESILIPARSE: (FastText, resiliparse_text),
}


def train_peer(name: str, pages: Sequence[bytes], labels: Sequence[str]) -> ScikitLearn | FastText:
    """One of `PEERS`, trained. It can be pickled."""
    kind, extract = PEERS[name]
    return kind(extract, pages, labels)
