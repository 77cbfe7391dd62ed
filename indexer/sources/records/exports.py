"""The records of a corpus that we exported, which also tell each page's history."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import CHOSEN_AS, DOUBTFUL, TeacherAnswer
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.scores import read_score
from classificoogle.indexer.sources.records.columns import NAMES
from classificoogle.indexer.sources.records.labels import bad_record, read_label
from classificoogle.indexer.sources.records.pages import single_value
from classificoogle.reading.cleaning import check_label
from classificoogle.runtime import clock

# From 2 on, a category may be a list.
FORMAT = 2
# Of a record with one of these keys. In any other, a key of such a name is the user's own.
SCORED_FORMAT, _SCORED_KEYS = 3, {"score", "teacher"}

_HISTORY_KEYS = (
    *("correction", "corrected_at", "chosen_as"),
    *("restored", "grouped", "relabelled_at", "loaded_from", "id_in_source", "saved_as"),
)
_EXPORTED_KEYS = {"format", *NAMES, *_HISTORY_KEYS}


def is_exported(value: Mapping[str, Any]) -> bool:
    """Users have keys named "format" and "correction" too. Ours open with the format and an id."""
    version = value.get("format")
    if type(version) is not int or version < 1 or not isinstance(value.get("id"), str):
        return False
    if "correction" in value and not _has_our_correction(value):
        return False
    opens_as_ours = [*value][:2] == ["format", "id"]
    has_history = not value.keys().isdisjoint(_HISTORY_KEYS)
    if version == SCORED_FORMAT and value.keys() & _SCORED_KEYS:
        return opens_as_ours or value.keys() <= _EXPORTED_KEYS | _SCORED_KEYS
    if value.keys() <= _EXPORTED_KEYS:
        # A tool such as `jq -S` may have put the keys in another order.
        return opens_as_ours or has_history
    # A script may have added keys. A number that we have never written needs ours beside it.
    return opens_as_ours and (version <= FORMAT or has_history)


def _has_our_correction(value: Mapping[str, Any]) -> bool:
    """Ours comes with its time. Release 1.0.0 wrote none, so such a record must be as it wrote."""
    if "corrected_at" in value:
        return True
    keys = [*value]
    before_page = {"html", "text"}.isdisjoint(keys[: keys.index("correction")])
    has_list = any(isinstance(value.get(key), list) for key in ("category", "correction"))
    is_spelled_so = value["format"] != FORMAT or has_list
    return value.keys() <= _EXPORTED_KEYS and before_page and is_spelled_so


def with_history(page: Page | Skip, value: Mapping[str, Any]) -> Page | Skip:
    """Raises for a record of a later release."""
    if value["format"] > (SCORED_FORMAT if value.keys() & _SCORED_KEYS else FORMAT):
        raise ClassificoogleError(
            "unsupported_format",
            f"{page.origin} uses corpus format {value['format']}, which this release does not "
            "know. Upgrade Classificoogle.",
        )
    if isinstance(page, Skip):
        return page
    try:
        correction = read_label(value.get("correction"), "correction")
        chosen_as, kinds = value.get("chosen_as"), CHOSEN_AS if correction else [DOUBTFUL]
        teacher = _answer_of(value.get("teacher")) if value["format"] == SCORED_FORMAT else None
        return replace(
            page,
            labels=page.labels._replace(correction=correction, teacher=teacher),
            corrected_at=_time_of(value.get("corrected_at")) if correction else "",
            chosen_as=chosen_as if chosen_as in kinds else None,
            restored=value.get("restored") is True,
            grouped=value.get("grouped") is True,
            relabelled_at=single_value(value, "relabelled_at") or "",
            source=single_value(value, "loaded_from"),
            source_id=single_value(value, "id_in_source"),
            file=single_value(value, "saved_as"),
        )
    except ClassificoogleError as error:
        return Skip(page.origin, error.code, error.message, page.id or page.url)


def _answer_of(written: Any) -> TeacherAnswer | None:
    if written is None:
        return None
    if not (isinstance(written, dict) and (model := single_value(written, "model"))):
        raise bad_record("Its `teacher` names no model.")
    category = read_label(written.get("category"), "category")
    return TeacherAnswer(
        model,
        category and check_label(category),
        None if category else read_score(written.get("score")),
        written.get("at_random") is True,
        single_value(written, "question") or "",
    )


def _time_of(written: Any) -> str:
    with suppress(TypeError, ValueError, OverflowError):
        return clock.written(datetime.fromisoformat(written))
    return ""
