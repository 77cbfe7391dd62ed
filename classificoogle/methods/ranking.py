"""From a model's scores to its `Result`."""

from functools import partial

from classificoogle.domain.result import Evidence, ModelVersion, Result, Score

# For a short page, the `__init__` of these few dataclasses would take a tenth of all the time.
_new = object.__new__


def rank(categories: list[str], values: list[float], top: int | None) -> list[Score]:
    ranked = []
    if top == 1:
        order = [_place_of_best(values)]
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
    result, place = _new(Result), _place_of_best(values)
    result.category = best = categories[place]
    result.confidence, result.categories = values[place], [best]
    result.scores = partial(rank, categories, values, top)  # type: ignore[assignment]
    result.uncertain, result.uncertain_because = reason is not None, reason
    result.evidence, result.id, result.url, result.model = evidence, None, url, model
    result.reliable_category = None if reason else best
    return result


def _place_of_best(values: list[float]) -> int:
    best, highest = 0, values[0]
    for at in range(1, len(values)):
        value = values[at]
        if value > highest:
            best, highest = at, value
    return best
