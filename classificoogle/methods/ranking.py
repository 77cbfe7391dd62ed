"""From a model's scores to its `Result`."""

from functools import partial

from classificoogle.domain.result import Evidence, ModelVersion, Result, Score

# For a short page, the `__init__` of these few dataclasses would take a tenth of all the time.
_new = object.__new__


def rank(categories: list[str], values: list[float], top: int | None) -> list[Score]:
    ranked = []
    if top == 1:
        order = [values.index(max(values))]
    else:
        order = sorted(range(len(values)), key=values.__getitem__, reverse=True)[:top]
    for index in order:
        score = _new(Score)
        score.category, score.score = categories[index], values[index]
        ranked.append(score)
    return ranked


def result_of(
    categories: list[str],
    values: list[float],
    top: int | None,
    reason: str | None,
    evidence: list[Evidence] | None,
    url: str | None,
    model: ModelVersion,
) -> Result:
    result, highest = _new(Result), max(values)
    result.category = best = categories[values.index(highest)]
    result.confidence, result.categories = highest, [best]
    result.scores = partial(rank, categories, values, top)  # type: ignore[assignment]
    result.uncertain, result.uncertain_because = reason is not None, reason
    result.evidence, result.id, result.url, result.model = evidence, None, url, model
    result.reliable_category = None if reason else best
    return result
