"""Measuring methods on a corpus. No model is stored."""

from dataclasses import replace
from pathlib import Path

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import VARIANTS
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.evaluation.experiment import Experiment, run_experiment
from classificoogle.evaluation.paper import PAPER_METHODS
from classificoogle.evaluation.report.html import render_report
from classificoogle.methods.contract import Recipe
from classificoogle.methods.model import DEFAULT_STRICTNESS
from classificoogle.methods.registry import Choices, installed_methods
from classificoogle.runtime.files import atomic_write, check_writable
from classificoogle.workflows.default_method import with_defaults
from classificoogle.workflows.relabelling import present_recipe


def evaluate(
    context: Context,
    corpus: str,
    choices: Choices,
    paper: bool = False,
    seed: int = 0,
    strictness: float = DEFAULT_STRICTNESS,
    report: Path | None = None,
) -> Experiment:
    """Try the chosen method, or the paper's experiment, or else every installed method."""
    recipes = _recipes(choices, paper)
    if report:
        check_writable(report)
    opened = context.corpus(corpus)
    dataset = CorpusDataset(opened)
    if dataset.has_scores:
        raise ClassificoogleError(
            "categories_only",
            f"`evaluate` is for categories, and the corpus {corpus} holds scores. `train` measures "
            "a model of scores on held-out folds, and `test` on other pages.",
        )
    chosen = [
        with_defaults(present_recipe(opened, each, opened.relabellings), dataset, context.progress)
        for each in recipes
    ]
    recipes = [recipe for recipe, _ in chosen]
    experiment = run_experiment(
        dataset, recipes, paper=paper, seed=seed, strictness=strictness, progress=context.progress
    )
    experiment.split.notes.extend(note for _, notes in chosen for note in notes)
    if report:
        with atomic_write(report) as stream:
            stream.write(render_report(experiment).encode(errors="replace"))
    return experiment


def _recipes(choices: Choices, paper: bool) -> list[Recipe]:
    if not paper:
        unchosen = [Recipe(name) for name in installed_methods()]
        return unchosen if choices == Choices() else [choices.recipe()]
    if choices != Choices(similarity=choices.similarity):
        raise ClassificoogleError(
            "bad_request",
            "The option `paper` tries both of the paper's methods on every variant: leave out the "
            "options `method`, `index`, `encoder` and `categories`.",
        )
    return [
        replace(choices, method=method, index=index).recipe()
        for method in PAPER_METHODS
        for index in VARIANTS
    ]
