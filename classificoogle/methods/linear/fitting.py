"""Tune the scales, fit the weights, and calibrate on what each fold held out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.levels import distinct_branches
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import BLOCKS
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vocabulary
from classificoogle.methods.contract import Guess
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Confidence, Sigmoids, View
from classificoogle.methods.linear.evidence import supporting_words, word_shares
from classificoogle.methods.linear.priors import with_priors_of
from classificoogle.methods.linear.problem import HeldOut, RidgeProblem
from classificoogle.methods.linear.self_training import self_trained
from classificoogle.methods.linear.training_set import FEWEST_TO_CALIBRATE, TrainingSet
from classificoogle.methods.linear.tuning import Hyperparameters, tune
from classificoogle.methods.linear.views import fit_views, uncertain_shares

# Top terms: how many a category gets, and from how many pages and words.
_TERMS = 10
_PAGES_IN_ALL, _FEWEST_PAGES = 400, 5
_WORDS_OF_A_PAGE = 30


class LinearFit(NamedTuple):
    info: ModelInfo
    parts: Parts
    guesses: dict[str, Guess]
    # With any unlabelled pages that it learned from.
    pages: TrainingSet
    held: HeldOut
    views: list[View]


def fit_weights(pages: TrainingSet, pool: list[Page], method: str, progress: Progress) -> LinearFit:
    """`pool` has unlabelled pages to learn from."""
    choice = tune(pages, progress)
    problem = RidgeProblem(pages, choice, progress)
    held = problem.cross_validate(progress)
    if pool and (better := self_trained(problem, held, pool, progress)):
        problem, held = better
        pages = problem.pages
    vocabulary, weights, arrays = solved(problem, progress)
    views, typicality = fit_views(problem, held)
    settings, solution = settings_of(problem, choice), (weights, arrays["intercepts"])
    if pool and (adapted := with_priors_of(pool, pages, vocabulary, solution, views)):
        views, note = adapted
        pages.notes.append(note)
        settings["unlabelled_pages"] = len(pool)
    means = pages.targets.means() * (not pages.rests_on_names)
    state = {
        "features": pages.feature_version,
        "repeats": vocabulary.repeats,
        "views": [view.to_dict() for view in views],
        "shares": means.tolist(),
        "share_cap": float(means.mean()),
        "typicality": typicality.to_dict(),
        "common_weights": bool(pages.unlabelled or problem.trust),
    }
    if state["common_weights"]:
        weights -= weights.mean(axis=1, keepdims=True)  # What all share speaks for none.
    info = ModelInfo(
        method,
        pages.categories,
        settings,
        pages.notes + _notes(pages, held),
        pages.targets.multi_label,
        descriptions={name: pages.described[name] for name in pages.given_names},
        top_terms=_top_terms(pages, vocabulary, weights, choice.stripped),
        uncertain_shares=uncertain_shares(pages, held, Confidence(state)),
    )
    guesses = dict(_guesses(pages, held, views))
    return LinearFit(info, Parts(state, arrays), guesses, pages, held, views)


def solved(
    problem: RidgeProblem, progress: Progress
) -> tuple[Vocabulary, NDArray[np.float32], dict[str, NDArray[Any]]]:
    """The vocabulary and the weights from all pages, and those as a model file's arrays."""
    progress("Fitting the model")
    weights, intercepts = problem.solve()
    vocabulary, weights, old_columns = problem.vocabulary.folded(weights)
    arrays: dict[str, NDArray[Any]] = {
        "keys": vocabulary.keys,
        "rarities": vocabulary.rarities,
        "weights": weights.astype(np.float16),
        "intercepts": intercepts,
        **problem.centroids.arrays(vocabulary.keys, old_columns),
    }
    return vocabulary, weights, arrays


def _notes(pages: TrainingSet, held: HeldOut) -> list[str]:
    if pages.rests_on_names:
        return ["It rests on the categories' names, so confidence is not calibrated. Label pages."]
    if held.answerable.sum() < FEWEST_TO_CALIBRATE:
        return ["With so few pages to test on, confidence is not calibrated. Add pages."]
    if len(held.pages) < pages.labelled:
        return ["The corpus is large, so only one fold of it was held out."]
    return []


def _guesses(pages: TrainingSet, held: HeldOut, views: list[View]) -> Iterator[tuple[str, Guess]]:
    for row, index in enumerate(held.pages.tolist()):
        view = held.views[row]
        calibration = views[view].calibration
        chances, best, _ = calibration.chances(held.scores[view, row].tolist())
        chosen = calibration.chosen(chances, best) if isinstance(calibration, Sigmoids) else [best]
        category, *others = distinct_branches(pages.categories[place] for place in chosen)
        within_site = bool(pages.within_site[index])
        if (key := pages.entries[index].key) not in pages.guessed_keys:
            yield key, Guess(category, chances[best], tuple(others), within_site)


def settings_of(problem: RidgeProblem, choice: Hyperparameters) -> dict[str, Any]:
    pages, used = problem.pages, np.unique(problem.blocks[1:]).tolist()
    settings = {
        "encoder": pages.encoder_name,
        "weighting": choice.profile,
        "site_templates": "removed" if choice.stripped else "kept",
        "features": len(problem.blocks) - 1,
        "scales": {BLOCKS[block].name: float(f"{choice.scales[block]:.2g}") for block in used},
        "weight_of_names": round(problem.trust, 2),
        "unlabelled_pages": pages.unlabelled or len(pages.guessed_keys),
    }
    return {name: value for name, value in settings.items() if value}


def _top_terms(
    pages: TrainingSet, vocabulary: Vocabulary, weights: NDArray[np.float32], stripped: bool
) -> dict[str, list[str]]:
    """The words that do most for each category on its own pages."""
    most = max(_PAGES_IN_ALL // len(pages.categories), _FEWEST_PAGES)
    top_terms, members = {}, pages.targets.members[: pages.labelled].T.tocsr()
    for label, category in enumerate(pages.categories):
        own = (pages.tokens(index, stripped) for index in members[[label]].indices[:most])
        top_terms[category] = telling_words(own, vocabulary, weights[:, label])
    return top_terms


def telling_words(
    pages: Iterable[Tokens], vocabulary: Vocabulary, weights: NDArray[np.float32]
) -> list[str]:
    """The words to which these weights, one for each column, give most on these pages."""
    totals: Counter[str] = Counter()
    for tokens in pages:
        shares = word_shares(tokens, vocabulary, weights)
        for item in islice(supporting_words(tokens, shares), _WORDS_OF_A_PAGE):
            if item.where not in ("markup", "url"):
                totals[item.term.lower()] += item.weight  # type: ignore[assignment]
    return [term for term, _ in totals.most_common(_TERMS)]
