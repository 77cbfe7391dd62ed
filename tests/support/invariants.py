"""What must hold for any bytes that are given as a page."""

import math
from functools import cache

from classificoogle import ClassificoogleError, load_model
from classificoogle.features.blocks.structure import structure_of
from classificoogle.reading.document import APART, JOINED, lines_of
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.reader import read_page
from classificoogle.reading.zones import BODY
from tests.support.corpora import ROOT

_REFUSALS = ("no_text", "not_html", "url_as_page")
_READ = (
    "text zones title description markup markup_zones canonical base refreshes frames source "
    "body_span noscript_spans json_spans"
).split()


@cache
def released_models():
    return [load_model(ROOT / f"tests/released/1.0.0/{m}.model") for m in ("linear", "centroid")]


def checked_outcomes(data):
    """All that comes of `data` as HTML, and as text with a URL. Asserts the invariants."""
    text = data.decode(errors="surrogateescape")
    return [_outcome(data, None, None), _outcome(None, text, text[-100:])]


def contents(document):
    return {name: getattr(document, name) for name in _READ}


def _outcome(html, text, url):
    try:
        document = read_page(html, text, url)
        results = [m.classify(html, url, text=text, explain=True) for m in released_models()]
    except ClassificoogleError as error:
        if error.code not in _REFUSALS:
            raise
        return error.code
    _check_document(document)
    for result in results:
        assert all(math.isfinite(score.score) for score in result.scores)
        assert all(math.isfinite(item.weight) and item.term for item in result.evidence)
    return contents(document), document.zone_texts(), junk_code(document), results


def _check_document(document):
    for text, zones in ((document.text, document.zones), structure_of(document)):
        assert text[0] == text[-1] == APART
        assert text.count(APART) + text.count(JOINED) == len(zones) + 1
    for line in lines_of(document.text):
        assert line[1:] == line[1:].strip(" ") != ""
        assert "  " not in line
        assert "\0" not in line
    assert all(zones & BODY for zones in document.zones)
    assert len(document.markup) == len(document.markup_zones)
    for line in (document.title, document.description, *document.markup):
        assert APART not in line
        assert JOINED not in line
    for span in (document.body_span, *document.noscript_spans, *document.json_spans):
        assert 0 <= span.start <= span.stop <= len(document.source)
