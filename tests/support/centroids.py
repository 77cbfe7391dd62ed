"""Centroid models fitted without an engine, from the terms that the engine would give."""

from collections import Counter

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.urls import site_of
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.features.terms.analyser import terms
from classificoogle.features.terms.variants import variant_fields, weighted_words
from classificoogle.methods.contract import Recipe
from classificoogle.reading.reader import read_page
from tests.support.datasets import Terms, fit_terms


def site_of_record(record):
    return record.get("site") or site_of(record.get("url") or "") or record["id"]


def read_records(records):
    """Each record that has text, with its page."""
    pages = []
    for record in records:
        try:
            pages.append((record, read_page(record["html"])))
        except ClassificoogleError as error:
            if error.code != "no_text":
                raise
    return pages


def term_vectors(pages, variant, weights=DEFAULT_WEIGHTS):
    for record, page in pages:
        words = weighted_words(page, weights)
        fields = {
            name: Counter(terms(text)) for name, text in variant_fields(words, variant).items()
        }
        yield Terms(record["id"], record["category"], site_of_record(record), fields)


def fit_records(records, variant="1", similarity="cosine", weights=DEFAULT_WEIGHTS):
    pages = read_records(records)
    texts = (f"{page.title} {page.body}" for _, page in pages)
    recipe = Recipe("centroid", variant, similarity)
    return fit_terms(term_vectors(pages, variant, weights), recipe, weights, texts)
