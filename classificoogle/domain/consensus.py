"""One answer for a site, from those for several of its pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from classificoogle.domain.result import Result, Score, ScoredResult
from classificoogle.domain.uncertainty import CLOSE_CALL


def consensus(results: Sequence[Result]) -> Result:
    """The mean scores of the pages that say something. Each result needs all its scores.

    It is certain if most of those have its category, and most of the certain ones too.
    """
    informative = [
        each for each in results if each.uncertain_because in (None, CLOSE_CALL)
    ] or results
    if scored := [each for each in informative if isinstance(each, ScoredResult)]:
        return _mean_score(scored)
    totals: Counter[str] = Counter()
    for result in informative:
        totals.update({each.category: each.score / len(informative) for each in result.scores})
    scores = [Score(*pair) for pair in totals.most_common()]
    best = scores[0].category
    certain = [each for each in informative if not each.uncertain]
    alike = [each for each in certain or informative if each.category == best]
    lead = max(alike or informative, key=lambda each: each.confidence)
    answer = replace(lead, category=best, confidence=scores[0].score, scores=scores)
    agreeing = sum(each.category == best for each in informative)
    if 2 * len(alike) > len(certain or informative) and 2 * agreeing > len(informative):
        return answer
    return replace(
        answer,
        uncertain=True,
        uncertain_because=lead.uncertain_because or CLOSE_CALL,
        categories=[best],
        reliable_category=None,
        evidence=lead.evidence if alike else lead.evidence and [],
    )


def _mean_score(results: Sequence[ScoredResult]) -> Result:
    """With the evidence, and any doubt, of the page that is nearest to it."""
    mean = fmean(each.score for each in results)
    return replace(min(results, key=lambda each: abs(each.score - mean)), score=mean)
