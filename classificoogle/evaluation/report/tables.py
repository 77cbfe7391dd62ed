"""The findings as tables of text, which the terminal and the report both show."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from classificoogle.domain.names import VARIANTS
from classificoogle.evaluation.findings import PAPER_METHODS, Column, paper_columns
from classificoogle.evaluation.grading import Assessment

_TOTALS = {"Sum": "sum", "Stddev": "stddev", "Mean": "mean", "All pages": "accuracy"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    footer: Sequence[list[str]] = ()
    # Whether all columns but the first hold figures.
    figures: bool = True


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def span(interval: tuple[float, float]) -> str:
    return " to ".join(map(figure, interval))


def methods_table(assessments: Sequence[Assessment]) -> Table:
    header = ["Method", "Accuracy", "95% interval", "Macro-F1", "Calibration error", "Uncertain"]
    rows = [
        [
            assessment.name,
            figure(assessment.metrics.accuracy),
            span(assessment.metrics.interval),
            figure(assessment.metrics.macro_f1),
            figure(assessment.calibration_error),
            f"{assessment.uncertain:.1%}",
            figure(assessment.certain_accuracy),
        ]
        for assessment in assessments
    ]
    return Table("Overall", [*header, "Accuracy of the rest"], rows)


def categories_table(assessment: Assessment) -> Table:
    rows = [
        [
            name,
            f"{c.pages:,}",
            figure(c.accuracy),
            span(c.interval),
            *map(figure, (c.precision, c.f1)),
        ]
        for name, c in assessment.metrics.categories.items()
    ]
    header = ["Category", "Test pages", "Accuracy", "95% interval", "Precision", "F1"]
    return Table("By category", header, rows)


def comparison_table(assessments: Sequence[Assessment]) -> Table:
    rows = [
        [
            name,
            f"{entry.pages:,}",
            *(figure(t.metrics.categories[name].accuracy) for t in assessments),
        ]
        for name, entry in assessments[0].metrics.categories.items()
    ]
    return Table(
        "Accuracy by category", ["Category", "Test pages", *(t.name for t in assessments)], rows
    )


def paper_tables(assessments: Sequence[Assessment]) -> Iterator[Table]:
    """Tables 2 to 5, numbered as in the paper."""
    columns = paper_columns(assessments)
    for number, method in enumerate(PAPER_METHODS, 2):
        yield _accuracy_table(
            f"Table {number}. Accuracy of {PAPER_METHODS[method]}", columns[method]
        )
    for number, method in enumerate(PAPER_METHODS, 4):
        # The paper lists the terms of each kind's best variant.
        variant, best = max(columns[method].items(), key=lambda item: item[1].mean)
        yield Table(
            f"Table {number}. Top five terms from index {variant} {PAPER_METHODS[method]} "
            f"(number of terms: {best.vocabulary:,})",
            ["Category", "Terms"],
            [[name, ", ".join(terms)] for name, terms in best.top_terms.items()],
            figures=False,
        )


def _accuracy_table(title: str, by_variant: dict[str, Column]) -> Table:
    columns = [by_variant.get(variant) for variant in VARIANTS]
    rows = [
        [name, *(figure(column.categories[name] if column else None) for column in columns)]
        for name in next(iter(by_variant.values())).categories
    ]
    footer = [
        [label, *(figure(getattr(column, field) if column else None) for column in columns)]
        for label, field in _TOTALS.items()
    ]
    return Table(title, ["Category", *VARIANTS], rows, footer)
