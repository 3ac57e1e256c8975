"""What the environment says about the LLM steps."""

from __future__ import annotations

import math
import os
import re

from noxa.core.errors import UsageError

_KEY_VARIABLES = (
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OPENAI_API_KEY",
    "OLLAMA_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
)
# Anything shorter is a placeholder for a local server, and may be an ordinary word.
_MIN_KEY_LENGTH = 8
_URL_USER = re.compile(r"(?<=://)[^/\s]*@")


def variable(name: str) -> str | None:
    """A variable that is blank counts as unset."""
    return os.environ.get(name, "").strip() or None


def timeout_seconds() -> float | None:
    return _number("NOXA_LLM_TIMEOUT", above=0)


def context_tokens() -> int | None:
    tokens = _number("NOXA_LLM_CONTEXT", above=1000)
    return None if tokens is None else int(tokens)


def without_secrets(message: str) -> str:
    for key in filter(None, map(variable, _KEY_VARIABLES)):
        if len(key) >= _MIN_KEY_LENGTH:
            message = message.replace(key, "***")
    return _URL_USER.sub("***@", message)


def _number(name: str, *, above: int) -> float | None:
    if (text := variable(name)) is None:
        return None
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not above < number < math.inf:
        raise UsageError(f"{name} must be a number above {above}, not {text!r}.")
    return number
