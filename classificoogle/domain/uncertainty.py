"""Why an answer is not to be relied on: the values of `uncertain_because`, beside junk's codes."""

CLOSE_CALL = "close_call"
OFF_TOPIC = "off_topic"
UNKNOWN_WORDS = "unknown_words"
TOO_LITTLE_TEXT = "too_little_text"
