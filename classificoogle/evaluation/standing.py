"""What is known of a model's accuracy, for someone who has only its answers."""

from typing import Any

from classificoogle.methods.info import ModelInfo

_ELSEWHERE = (
    "That was measured on its training pages, each answered by a model that had not seen it. "
    "Your pages may be harder, so check a sample."
)


def accuracy_lines(info: ModelInfo) -> list[str]:
    if info.evaluation:
        lines = [_measured(info, info.evaluation), _ELSEWHERE]
    elif info.teacher:
        lines = []
    elif info.page_count:
        lines = ["Its accuracy was not measured. Check a sample."]
    else:
        lines = [unmeasured(info)]
    if info.teacher:
        from classificoogle.evaluation.agreement import teacher_lines

        lines += [
            "A language model, its teacher, labelled pages for it. Agreement with the teacher is "
            "not accuracy: both can be wrong.",
            *teacher_lines(info.teacher),
        ]
    return [*lines, *info.warnings]


def unmeasured(info: ModelInfo) -> str:
    """Of a model that has learned from no labelled page."""
    pages = info.settings.get("unlabelled_pages")
    basis = f"and {pages:,} unlabelled pages" if pages else "alone"
    return (
        f"This model was made from category names {basis}. Its accuracy on these pages is not "
        "known, and its confidence only ranks them. Check a sample."
    )


def _measured(info: ModelInfo, found: dict[str, Any]) -> str:
    low, high = found["interval"]
    if info.gives_scores:
        return (
            f"On {found['pages']:,} scored pages it was off by {found['mean_error']:.3g} on "
            f"average. Its rank correlation, where 1 is the perfect order, was "
            f"{found['spearman']:.2f} (95% interval {low:.2f} to {high:.2f})."
        )
    text = (
        f"Its best guess was right for {found['accuracy']:.0%} of {found['pages']:,} labelled "
        f"pages (95% interval {low:.0%} to {high:.0%})."
    )
    every = f" Over all of each page's categories, micro-F1 was {found.get('micro_f1', 0):.2f}."
    return text + every * info.multi_label
