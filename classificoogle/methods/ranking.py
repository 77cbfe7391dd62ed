"""From a model's scores to its `Result`."""

from classificoogle.domain.result import Evidence, ModelVersion, Result, Score

# For a short page, the `__init__` of these few dataclasses would take a tenth of all the time.
_new = object.__new__


def rank(categories: list[str], values: list[float], top: int | None) -> list[Score]:
    ranked = []
    for index in sorted(range(len(values)), key=values.__getitem__, reverse=True)[:top]:
        score = _new(Score)
        score.category, score.score = categories[index], values[index]
        ranked.append(score)
    return ranked


def result_of(
    ranked: list[Score],
    reason: str | None,
    evidence: list[Evidence] | None,
    url: str | None,
    model: ModelVersion,
) -> Result:
    result, best = _new(Result), ranked[0]
    result.category, result.confidence, result.scores = best.category, best.score, ranked
    result.uncertain, result.uncertain_because = reason is not None, reason
    result.evidence, result.id, result.url, result.model = evidence, None, url, model
    result.categories = [best.category]
    result.reliable_category = None if reason else best.category
    return result
