"""The experiment as tables of text, which the terminal and the report both show."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from classificoogle.domain.names import VARIANTS
from classificoogle.evaluation.grading import Evaluation
from classificoogle.evaluation.metrics import Metrics
from classificoogle.evaluation.paper import PAPER_METHODS, PaperColumn, paper_columns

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


def methods_table(evaluations: Sequence[Evaluation]) -> Table:
    several = _is_multi_label(evaluations)
    header = [
        *(
            ["Micro-F1", "95% interval", "Best guess right"]
            if several
            else ["Accuracy", "95% interval"]
        ),
        *("Macro-F1", "Calibration error", "Uncertain", "Accuracy of the rest"),
    ]
    rows = [
        [
            evaluation.name,
            *_headline(evaluation.metrics, several),
            *([figure(evaluation.metrics.accuracy)] if several else []),
            figure(evaluation.metrics.macro_f1),
            figure(evaluation.calibration_error),
            f"{evaluation.uncertain:.1%}",
            figure(evaluation.certain_accuracy),
        ]
        for evaluation in evaluations
    ]
    return Table("Overall", ["Method", *header], rows)


def categories_table(metrics: Metrics, title: str = "By category") -> Table:
    rows = [
        [
            name,
            f"{c.pages:,}",
            figure(c.accuracy),
            span(c.interval),
            *map(figure, (c.precision, c.f1)),
        ]
        for name, c in metrics.categories.items()
    ]
    recall = "Recall" if metrics.multi_label else "Accuracy"
    return Table(title, ["Category", "Test pages", recall, "95% interval", "Precision", "F1"], rows)


def comparison_table(evaluations: Sequence[Evaluation]) -> Table:
    several = _is_multi_label(evaluations)
    rows = []
    for name, first in evaluations[0].metrics.categories.items():
        entries = (each.metrics.categories[name] for each in evaluations)
        rows.append(
            [name, f"{first.pages:,}", *(figure(c.f1 if several else c.accuracy) for c in entries)]
        )
    title = f"{'F1' if several else 'Accuracy'} by category"
    return Table(title, ["Category", "Test pages", *(t.name for t in evaluations)], rows)


def category_tables(metrics: Metrics) -> Iterator[Table]:
    """A table for each level of the categories, the deepest last."""
    for level, folded in enumerate(metrics.levels, 1):
        yield categories_table(folded, f"By category on level {level}")
    yield categories_table(metrics)


def level_tables(evaluations: Sequence[Evaluation], names: Sequence[str] = ()) -> Iterator[Table]:
    """Tables by level, if there are levels. Rows have these `names`, or else their methods'."""
    if not any(
        each.metrics.levels or each.reliable_category.given > each.reliable_category.in_full
        for each in evaluations
    ):
        return
    named = list(zip(names or [each.name for each in evaluations], evaluations, strict=True))
    who, several = "Model" if names else "Method", _is_multi_label(evaluations)
    header = [who, "Level", "Micro-F1" if several else "Accuracy", "95% interval", "Macro-F1"]
    rows = [
        [name, str(level), *_headline(folded, several), figure(folded.macro_f1)]
        for name, each in named
        for level, folded in enumerate([*each.metrics.levels, each.metrics], 1)
    ]
    yield Table("By level", header, rows)
    rows = []
    for name, each in named:
        given, in_full, accuracy, interval = each.reliable_category
        rows.append([name, f"{given:.1%}", f"{in_full:.1%}", figure(accuracy), span(interval)])
    header = [who, "Given", "Given in full", "Accuracy", "95% interval"]
    yield Table("The reliable category", header, rows)


def _is_multi_label(evaluations: Sequence[Evaluation]) -> bool:
    return any(each.metrics.multi_label for each in evaluations)


def _headline(metrics: Metrics, several: bool) -> list[str]:
    if several:
        return [figure(metrics.micro_f1), span(metrics.micro_f1_interval)]
    return [figure(metrics.accuracy), span(metrics.interval)]


def paper_tables(evaluations: Sequence[Evaluation]) -> Iterator[Table]:
    """Tables 2 to 5, numbered as in the paper."""
    columns = paper_columns(evaluations)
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


def _accuracy_table(title: str, by_variant: dict[str, PaperColumn]) -> Table:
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
