import pytest

from classificoogle.domain.consensus import consensus
from classificoogle.domain.result import ModelVersion, Result, Score


def page(share_of_a, doubt=None):
    scores = sorted([Score("a", share_of_a), Score("b", 1 - share_of_a)], key=lambda s: -s.score)
    best, score = scores[0].category, scores[0].score
    model, reliable = ModelVersion("m", "1"), None if doubt else best
    return Result(
        best, score, bool(doubt), scores, None, None, None, model, doubt, [best], reliable
    )


@pytest.mark.parametrize(
    ("pages", "confidence", "doubt"),
    [
        ([page(0.1, "too_little_text"), page(0.9), page(0.7)], 0.8, None),
        ([page(0.9), page(0.9), page(0.3)], 0.7, None),
        ([page(0.9), page(0.3)], 0.6, "close_call"),
        ([page(0.9), page(0.45, "close_call"), page(0.45, "close_call")], 0.6, "close_call"),
        ([page(0.45), page(0.6, "close_call"), page(0.6, "close_call")], 0.55, "close_call"),
        ([page(0.9, "off_topic"), page(0.7, "off_topic")], 0.8, "off_topic"),
    ],
)
def test_a_site_is_certain_only_if_most_of_its_certain_pages_agree(pages, confidence, doubt):
    site = consensus(pages)

    assert (site.category, site.categories) == ("a", ["a"])
    assert site.confidence == pytest.approx(confidence)
    assert (site.uncertain, site.uncertain_because) == (bool(doubt), doubt)
    assert site.reliable_category == (None if doubt else "a")
