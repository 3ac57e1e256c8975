"""What differs among writing systems when text is gathered from a drawn page."""

from __future__ import annotations

import re

from noxa.core.scripts import UNSPACED

_RIGHT_TO_LEFT = r"\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff"
_RIGHT_TO_LEFT_LETTER = re.compile(f"[{_RIGHT_TO_LEFT}]")
_OTHER = rf"[^\W_{_RIGHT_TO_LEFT}]"
_OTHER_LETTER = re.compile(rf"[^\W\d_{_RIGHT_TO_LEFT}]")
_LEFT_TO_RIGHT_STRETCH = re.compile(rf"{_OTHER}+(?:(?:[-.,:/@_]+|(?<!\d) (?!\d)){_OTHER}+)*")
_RIGHT_TO_LEFT_STRETCH = re.compile(f"[{_RIGHT_TO_LEFT}]+(?: [{_RIGHT_TO_LEFT}]+)*")
# With their punctuation and the full-width forms.
_UNSPACED = re.compile(rf"[{UNSPACED}\u3000-\u303f\uff00-\uffef]")


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_TO_LEFT_LETTER.search(text) is not None


def is_right_to_left(text: str) -> bool:
    return has_right_to_left(text) and (
        len(_RIGHT_TO_LEFT_LETTER.findall(text)) >= len(_OTHER_LETTER.findall(text))
    )


def in_reading_order(drawn: str) -> str:
    """A line with Hebrew or Arabic, given as it stands on the page from left to right."""
    if is_right_to_left(drawn):
        return _LEFT_TO_RIGHT_STRETCH.sub(lambda match: match[0][::-1], drawn[::-1])
    return _RIGHT_TO_LEFT_STRETCH.sub(lambda match: match[0][::-1], drawn)


def is_unspaced(character: str) -> bool:
    """Whether the character's script puts no spaces between words."""
    return _UNSPACED.match(character) is not None
