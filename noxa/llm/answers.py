"""Turn a model's text into a result: no reasoning, no control characters, parsed JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from noxa.llm.errors import AnswerError, cut_off

_OPENING = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_CLOSING = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_FENCED = re.compile(r"^```\w*[ \t]*\n(.*?)\n[ \t]*```", re.DOTALL | re.MULTILINE)
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[{\["]|^\[', re.MULTILINE)


def without_reasoning(text: str) -> str:
    *closed, tail = _CLOSING.split(text)
    # Some chat templates open the block themselves, so the answer holds only its end.
    kept = [part[: found.start()] for part in closed if (found := _OPENING.search(part))]
    if _OPENING.search(tail):
        raise cut_off()
    return "".join([*kept, tail]).strip()


def read_prose(text: str) -> str:
    if prose := _CONTROLS.sub("", without_reasoning(text)):
        return prose
    raise AnswerError("the model gave its reasoning but no answer")


def read_json(text: str) -> Any:
    """The JSON in an answer, bare, fenced or inside a sentence. Raises ValueError without any."""
    for candidate in _candidates(text):
        try:
            return msgspec.json.decode(candidate)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            continue
    raise ValueError("no JSON")


def _candidates(text: str) -> Iterator[str]:
    # Whole JSON comes first: a <think> inside it is a quotation from the page.
    yield text
    yield _CLOSING.split(text, maxsplit=1)[-1]
    yield (text := without_reasoning(text))
    yield from _FENCED.findall(text)
    if start := _JSON_START.search(text):
        yield text[start.start() : text.rfind("}" if start[0][0] == "{" else "]") + 1]
