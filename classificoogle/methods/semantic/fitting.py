"""Fitting `linear` with embeddings of the pages, and of phrases that stand in for categories."""

import re
from dataclasses import replace

import numpy as np

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.excerpt import excerpt_text
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.encoders.download import MULTILINGUAL, fetch_encoder
from classificoogle.methods.encoders.embeddings import EmbeddingCache
from classificoogle.methods.encoders.encoder import Encoder
from classificoogle.methods.file import Parts
from classificoogle.methods.linear.fitting import fit_view, fit_weights
from classificoogle.methods.linear.problem import HeldOut
from classificoogle.methods.linear.training_set import TrainingSet
from classificoogle.methods.semantic.language import CrossLingual, TokenRate, likeness
from classificoogle.methods.semantic.model import SemanticModel
from classificoogle.methods.typicality import STRICTNESSES, Typicality, reach_of, times_the_default

# Every category gets the same phrases, so the model learns to look past their own wording.
_PHRASES = (
    "{}",
    "{}: products, services and information.",
    "This site offers {} resources.",
    "Acme Ltd specialises in {}.",
    "An introduction to {}, with examples and links.",
    "Smith writes about recent work in {}.",
    "Homepage of a project in the field of {}.",
    "{} - overview, features and downloads",
    "Questions and answers about {}.",
    "The latest on {}, and what it means.",
)
# By its words, a page counts as in another language if it is less familiar than all but this
# share of held-out pages, and than this part of their median. That share is also off topic.
_UNLIKE, _FAMILIAR_PART = 0.05, 0.5
_MOST_COMPARED = 8000
# With fewer held-out pages, as from names alone, this is the least likeness that is on topic.
_FEWEST_TO_JUDGE, _UNTESTED_LIKENESS = 20, 0.2
_NAME_BREAKS = re.compile(r"[_/>]+|(?<=[a-z]{2})(?=[A-Z][a-z])")


def fit_semantic(dataset: Dataset, recipe: Recipe, progress: Progress) -> Fit:
    files = fetch_encoder(recipe.encoder, progress)
    encoder, rate = Encoder(files), TokenRate.of(files.tokenizer)
    pages = TrainingSet(dataset, progress, recipe.descriptions, _synthetic_texts)
    _check_language(pages, recipe, encoder, rate, files.name)
    pages.embed(EmbeddingCache(encoder).embed, progress)
    info, (state, arrays), guesses, pages, held = fit_weights(pages, recipe.method, progress)
    assert pages.landmarks
    state["usual"] = pages.landmarks.usual
    arrays["landmarks"] = pages.landmarks.landmarks.astype(np.float16)
    if rate.is_multilingual:
        state["meaning_alone"] = _fit_cross_lingual(pages, held).to_dict()
    state["encoder"] = {"name": files.name, "token_rate": list(rate), **files.conventions._asdict()}
    state["mostly_names"] = 2 * pages.labelled < len(pages.labels)
    arrays["network"] = np.frombuffer(files.network, np.uint8)
    arrays["tokenizer"] = np.frombuffer(files.tokenizer, np.uint8)
    settings = {"encoder": files.name, **info.settings}
    info = replace(info, settings=settings, descriptions=recipe.descriptions)
    return Fit(SemanticModel(info, Parts(state, arrays)), guesses)


def _fit_cross_lingual(pages: TrainingSet, held: HeldOut) -> CrossLingual:
    rows = held.calibrating()
    tested, likenesses = held.pages[rows], np.zeros(len(rows))
    for fold in np.unique(pages.folds[tested]):
        others = pages.embeddings(np.flatnonzero(pages.folds != fold)[:_MOST_COMPARED])
        own = pages.folds[tested] == fold
        likenesses[own] = [likeness(each, others) for each in pages.embeddings(tested[own])]
    familiarity, least = 0.0, [0.0] * len(STRICTNESSES)
    if len(rows):
        known = held.familiarities[rows]
        familiarity = float(min(np.quantile(known, _UNLIKE), _FAMILIAR_PART * np.median(known)))
        shares = [_UNLIKE * times_the_default(each) for each in STRICTNESSES]
        least = np.quantile(likenesses, shares).tolist()
    if len(rows) < _FEWEST_TO_JUDGE:
        least = [_UNTESTED_LIKENESS * reach_of(each) for each in STRICTNESSES]
    typicality = Typicality(1.0, least)
    typical = typicality.passes([(each, 1.0) for each in likenesses.tolist()])
    scores, targets = held.scores[-1, rows], pages.targets
    view = fit_view(scores, targets[tested], targets, [1.0] * len(rows), typical)
    return CrossLingual(familiarity, view, typicality)


def _check_language(
    pages: TrainingSet, recipe: Recipe, encoder: Encoder, rate: TokenRate, name: str
) -> None:
    texts = [
        excerpt_text(pages.tokens(i)) for i in range(0, pages.labelled, 1 + pages.labelled // 50)
    ]
    if rate.is_foreign(" ".join(texts or map(" ".join, recipe.descriptions.items())), encoder):
        other = "one that does" if name == MULTILINGUAL else f"`{MULTILINGUAL}`"
        pages.notes.append(
            f"The encoder {name} seems not to know this language. Name {other} with the option "
            "`encoder`."
        )


def _synthetic_texts(category: str, description: str) -> list[str]:
    """Texts that are learned as pages of a category."""
    name = " ".join(_NAME_BREAKS.sub(" ", category).split())
    if not description:
        return [phrase.format(name) for phrase in _PHRASES]
    subjects = name, f"{name}: {description}", description
    return [phrase.format(subjects[index % 3]) for index, phrase in enumerate(_PHRASES)]
