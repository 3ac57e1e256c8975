"""What the environment says about the LLM steps."""

from __future__ import annotations

import math
import os

from noxa.core.errors import UsageError


def variable(name: str) -> str | None:
    """A variable that is blank counts as unset."""
    return os.environ.get(name, "").strip() or None


def timeout_seconds() -> float | None:
    return _number("NOXA_LLM_TIMEOUT", above=0)


def context_tokens() -> int | None:
    tokens = _number("NOXA_LLM_CONTEXT", above=1000)
    return None if tokens is None else int(tokens)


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
