"""Why an answer is not to be relied on: the values of `uncertain_because`, beside junk's codes."""

from collections.abc import Mapping

CLOSE_CALL = "close_call"
OFF_TOPIC = "off_topic"
UNKNOWN_WORDS = "unknown_words"
TOO_LITTLE_TEXT = "too_little_text"
REASONS = (CLOSE_CALL, OFF_TOPIC, UNKNOWN_WORDS, TOO_LITTLE_TEXT)


def shares_by_reason(answers: Mapping[str | None, int]) -> dict[str, float]:
    """From the number of answers with each reason, or with none. All of `REASONS` are listed."""
    total, reasons = sum(answers.values()) or 1, filter(None, (*REASONS, *answers))
    return {reason: answers.get(reason, 0) / total for reason in reasons}
