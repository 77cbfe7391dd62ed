"""The experiment as one HTML file that needs no script and loads nothing."""

from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from classificoogle.domain.labels import label_text
from classificoogle.evaluation.experiment import Experiment
from classificoogle.evaluation.metrics import Metrics
from classificoogle.evaluation.report import tables

# A larger matrix is wider than the page, and nearly all of it empty.
_MATRIX_CATEGORIES = 24
_CONFUSIONS_LISTED = 10


class Matrix(NamedTuple):
    categories: list[str]
    # How many more there are, which the rows sum up in one last column.
    omitted: int


def render_report(experiment: Experiment) -> str:
    templates = Environment(
        loader=PackageLoader("classificoogle.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": tables.figure, "span": tables.span, "count": "{:,}".format}
    templates.filters["label"] = label_text
    templates.tests["web_address"] = _is_web_address
    templates.globals |= {"tables": tables, "matrix": _matrix, "confusions": _confusions}
    return templates.get_template("report.html").render(
        experiment=experiment,
        release=version("classificoogle"),
        today=datetime.now(UTC).date().isoformat(),
    )


def _is_web_address(url: str | None) -> bool:
    return url is not None and url.lower().startswith(("http://", "https://"))


def _mistakes(metrics: Metrics) -> Counter[tuple[str, str]]:
    return Counter(
        {
            (label, guess): pages
            for label, row in metrics.confusion.items()
            for guess, pages in row.items()
            if guess != label
        }
    )


def _matrix(metrics: Metrics) -> Matrix:
    """All categories or, when they are too many, those of the commonest mistakes."""
    names = {*metrics.confusion, *(guess for row in metrics.confusion.values() for guess in row)}
    confused = [name for pair, _ in _mistakes(metrics).most_common() for name in pair]
    shown = list(dict.fromkeys([*confused, *sorted(names)]))[:_MATRIX_CATEGORIES]
    return Matrix(sorted(shown), len(names) - len(shown))


def _confusions(metrics: Metrics) -> list[tuple[tuple[str, str], int]]:
    return _mistakes(metrics).most_common(_CONFUSIONS_LISTED)
