"""What `test` found, as tables and sentences."""

from collections.abc import Iterator

from classificoogle.domain.labels import label_text
from classificoogle.domain.scores import score_text
from classificoogle.evaluation.holdout import HoldoutReport
from classificoogle.evaluation.report.tables import Table, figure, level_tables, methods_table, span
from classificoogle.evaluation.score_holdout import ScoreReport

_CHANGES_SHOWN = 20


def holdout_tables(report: HoldoutReport | ScoreReport) -> Iterator[Table]:
    return _score_tables(report) if isinstance(report, ScoreReport) else _category_tables(report)


def _score_tables(report: ScoreReport) -> Iterator[Table]:
    overall, cuts = [], []
    for each in report.evaluations:
        name, found = str(each.info.reference), each.metrics
        errors = score_text(found.mean_error, 3), score_text(found.baseline_error, 3)
        ranks = figure(found.spearman), span(found.interval)
        overall.append([name, *ranks, *errors, f"{each.uncertain:.1%}"])
        for cut in each.cuts:
            shares = (cut.to_dict()[key] for key in ("precision", "recall", "precision_of_top"))
            counts = f"{cut.positives:,}", f"{cut.kept:,}"
            cuts.append([name, f"{cut.at:.15g}", *counts, *map(figure, shares)])
    yield Table(
        f"On {report.evaluations[0].metrics.pages:,} pages",
        ["Model", "Rank correlation", "95% interval", "Mean error", "Of the median", "Uncertain"],
        overall,
    )
    yield Table(
        "Keeping the pages that reach a score",
        ["Model", "Cut", "By label", "By model", "Precision", "Recall", "Precision of as many"],
        cuts,
    )


def _category_tables(report: HoldoutReport) -> Iterator[Table]:
    names = [str(each.info.reference) for each in report.evaluations]
    overall = methods_table(report.evaluations)
    yield Table(
        f"On {report.evaluations[0].metrics.pages:,} pages",
        ["Model", *overall.header[1:]],
        [[name, *row[1:]] for name, row in zip(names, overall.rows, strict=True)],
    )
    yield from level_tables(report.evaluations, names)
    which = [""] if len(names) == 1 else [", first", ", second"]
    rows = []
    for name, entry in report.evaluations[0].metrics.categories.items():
        entries = [each.metrics.categories[name] for each in report.evaluations]
        recalls, precisions = [e.accuracy for e in entries], [e.precision for e in entries]
        rows.append([name, f"{entry.pages:,}", *map(figure, recalls + precisions)])
    header = [measure + each for measure in ("Recall", "Precision") for each in which]
    yield Table("By category", ["Category", "Pages", *header], rows)
    if changes := report.changes:
        more = f", the first {_CHANGES_SHOWN}" if changes[_CHANGES_SHOWN:] else ""
        yield Table(
            f"Changed answers: {len(changes):,}{more}",
            ["Page", "Label", "First", "Second"],
            [
                [a.id, *(label_text(each) or "-" for each in (a.label, a.categories, b.categories))]
                for a, b in changes[:_CHANGES_SHOWN]
            ],
        )


def verdicts(report: HoldoutReport | ScoreReport) -> Iterator[str]:
    if comparison := report.comparison:
        low, high = comparison.interval
        who = "The second is better" if low > 0 else "The first is better" if high < 0 else None
        verdict = who or "These pages do not tell them apart"
        yield f"Second less first: {comparison.difference}. {verdict}."
    if isinstance(report, ScoreReport) or report.target is None:
        return
    category, precision = report.target
    for evaluation, point in zip(report.evaluations, report.operating_points, strict=True):
        found, start = point.to_dict(), f"{evaluation.info.reference}, {category} at {precision:g}"
        if point.threshold is None:
            yield f"{start}: unreachable. No threshold gives that precision on these pages."
        else:
            yield (
                f"{start}: threshold {point.threshold}, which keeps {point.kept:,} pages. "
                f"Precision {figure(found['precision'])} ({span(found['precision_interval'])}), "
                f"recall {figure(found['recall'])} ({span(found['recall_interval'])})."
            )
