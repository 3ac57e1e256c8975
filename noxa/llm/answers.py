"""Turn a model's text into a result: no reasoning, no control characters, parsed JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from noxa.core.text import without_controls
from noxa.llm.errors import AnswerError, cut_off

_OPENING = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_CLOSING = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_FENCED = re.compile(r"^```\w*[ \t]*\n(.*?)\n[ \t]*```", re.DOTALL | re.MULTILINE)
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[{\["]|^\[', re.MULTILINE)


def without_reasoning(text: str, source: str) -> str:
    """If the source speaks of the tag, an answer may quote it: then only a leading block goes."""
    if _OPENING.search(source) or _CLOSING.search(source):
        if not _OPENING.match(text.lstrip()):
            return text
        *reasoning, tail = _CLOSING.split(text, maxsplit=1)
        if not reasoning:
            raise cut_off()
        return tail
    *closed, tail = _CLOSING.split(text)
    # Some chat templates open the block themselves, so the answer holds only its end.
    kept = [part[: found.start()] for part in closed if (found := _OPENING.search(part))]
    if _OPENING.search(tail):
        raise cut_off()
    return "".join([*kept, tail])


def read_prose(text: str) -> str:
    if prose := without_controls(text).strip():
        return prose
    raise AnswerError("the model gave its reasoning but no answer")


def read_json(text: str) -> Any:
    """The JSON in an answer, bare, fenced or inside a sentence. Raises ValueError without any."""
    for candidate in _candidates(text):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            return _transportable(msgspec.json.decode(candidate))
    raise ValueError("no JSON")


def _candidates(text: str) -> Iterator[str]:
    yield text
    yield from _FENCED.findall(text)
    if start := _JSON_START.search(text):
        yield text[start.start() : text.rfind("}" if start[0][0] == "{" else "]") + 1]


def _transportable(data: Any) -> Any:
    """Pages pass between processes as MessagePack."""
    try:
        msgspec.msgpack.encode(data)
    except OverflowError:
        raise AnswerError("the answer has an integer beyond 64 bits; ask for it as text") from None
    return data
