"""Datasets that are taken as they are given, with no cleaning, and fitting on them."""

from typing import NamedTuple

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.labels import Labels
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.methods.contract import Recipe
from classificoogle.methods.file import pack
from classificoogle.methods.registry import methods

LINEAR, WORDS_ALONE = Recipe(), Recipe(encoder=NO_ENCODER)


class Terms(NamedTuple):
    key: str
    label: str
    site: str
    fields: dict


class Given(Dataset):
    def __init__(self, pages, weights=DEFAULT_WEIGHTS, vectors=None, texts=()):
        super().__init__("given", pages, weights)
        self._vectors, self._texts = vectors, list(texts)

    def read(self):
        return iter(self.pages)

    def texts(self):
        return iter(self._texts)

    def term_vectors(self, variant, progress):
        return (self._vectors[page.key] for page in self.pages)


def labelled_page(key, label, site, url=None, html=None, text=None):
    return Page(html, text, url, key, Labels(label, site), key=key)


def fit_pages(pages, recipe=LINEAR):
    return methods()[recipe.method].fit(Given(pages), recipe, silent)


def fit_terms(given, recipe, weights, texts):
    given = list(given)
    pages = [labelled_page(*terms[:3]) for terms in given]
    dataset = Given(pages, weights, {terms.key: terms.fields for terms in given}, texts)
    return methods()[recipe.method].fit(dataset, recipe, silent)


def file_bytes(model):
    return b"".join(pack(model.info, model.parts))
