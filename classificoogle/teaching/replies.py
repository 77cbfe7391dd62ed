"""What a server sends back for a page, and finding the answer in it."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple, Self

from classificoogle.teaching.questions import Answer, Question

# Why an answer that was paid for is not learned.
OUTSIDE, UNREADABLE, REFUSED, CUT_SHORT = "outside", "unreadable", "refused", "cut_short"
_ENDINGS = {"length": CUT_SHORT, "content_filter": REFUSED}
_LONGEST = 10_000
# Some chat templates open the tag themselves, and a reply that is cut short never closes it.
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_MISSING = object()


class Reply(NamedTuple):
    # Without the thoughts of a reasoning model.
    text: str
    # `REFUSED` or `CUT_SHORT`, if it did not end as it should.
    ending: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def of(cls, completion: Any) -> Self | None:
        """None if that is no chat completion."""
        try:
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            refusal, content = choice["message"].get("refusal"), choice["message"].get("content")
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            return cls(
                _THOUGHTS.sub("", refusal or content or "").strip()[-_LONGEST:],
                REFUSED if refusal else _ENDINGS.get(choice.get("finish_reason")),
                int(usage.get("prompt_tokens") or 0),
                int(usage.get("completion_tokens") or 0),
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            return None

    def answer_to(self, question: Question) -> Answer | str:
        """The answer, or why there is none."""
        if self.ending == REFUSED:
            return REFUSED
        if (value := _value_in(self.text, question.field)) is not _MISSING:
            return question.read(value) or OUTSIDE
        # Without a schema, a model may give just the name or the number.
        bare = self.text.rstrip(".").strip("\"'`* \n")
        return self.ending or (question.read(bare) if bare else None) or UNREADABLE


def _value_in(text: str, field: str) -> object:
    """From the last JSON object that has it, whatever prose or code fence stands around that."""
    decoder = json.JSONDecoder()
    for brace in reversed([*re.finditer(r'\{\s*"', text)]):
        with suppress(ValueError, RecursionError):
            found = decoder.raw_decode(text, brace.start())[0]
            values = {key.strip().lower(): value for key, value in found.items()}
            for key in (field,) if field == "score" else (field, "category", "categories"):
                if key in values:
                    return values[key]
    return _MISSING
