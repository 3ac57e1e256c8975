"""What the codes of a font say, and how wide they are."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from pypdf.generic import DictionaryObject, NameObject
from pypdf.generic._font import Font as FontResource

from noxa.extraction.documents.pdf.scripts import is_right_to_left

UNKNOWN = "\ufffd"
# For text whose font is missing.
DEFAULT_FONT = DictionaryObject({NameObject("/Subtype"): NameObject("/Type1")})

_BOLD = re.compile(r"bold|black|heavy|demi|-medi$|mediital|cmbx|cmb10|sfbx|[-.]bd?$", re.I)
_ITALIC = re.compile(r"ital|obli|cmti|sfti|[-.](?:bold)?it?$", re.I)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|cmtt|sftt|nimbusmon|typewriter", re.I)
_SYMBOLS = re.compile(r"symbol|dings|dingbats", re.I)
_ITALIC_FLAG, _FORCE_BOLD_FLAG = 1 << 6, 1 << 18
_PRESENTATION_FORM = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]")
_PRIVATE = re.compile(r"[\ue000-\uf8ff]")

_Value = TypeVar("_Value")


class _Memo(dict[int, _Value]):
    def __init__(self, compute: Callable[[str], _Value]) -> None:
        self._compute = compute

    def __missing__(self, code: int) -> _Value:
        value = self[code] = self._compute(chr(code))
        return value


class Font:
    def __init__(self, dictionary: DictionaryObject) -> None:
        self._resource = resource = FontResource.from_font_resource(dictionary)
        name, flags = resource.name.rpartition("+")[2], resource.font_descriptor.flags
        self.is_bold = bool(_BOLD.search(name) or flags & _FORCE_BOLD_FLAG)
        self.is_italic = bool(_ITALIC.search(name) or flags & _ITALIC_FLAG)
        self.is_mono = bool(_MONO.search(name))
        self.is_simple = isinstance(resource.encoding, dict)
        self._is_symbols = bool(_SYMBOLS.search(name))
        # Such codes only number the glyphs, and mean nothing without a map to Unicode.
        self._needs_map = str(dictionary.get("/Encoding")).startswith("/Identity")
        # For `str.translate`.
        self.characters = _Memo(self._character)
        widths = resource.character_widths
        self._widths = _Memo(lambda code: float(widths.get(code, widths["default"])) / 1000)

    def codes(self, data: bytes) -> str:
        return data.decode("latin-1") if self.is_simple else self._resource.decode(data)

    def width(self, codes: str) -> float:
        """In units of the font's size."""
        return sum(map(self._widths.__getitem__, map(ord, codes)))

    def _character(self, code: str) -> str:
        resource = self._resource
        if not resource.interpretable or (self._needs_map and code not in resource.character_map):
            return UNKNOWN
        text = "".join(map(str, resource.get_unicode_characters(code)))
        if text.isspace():
            return " "
        if (len(text) > 1 and text[0] == "/") or (len(text) == 1 and text < " "):
            return UNKNOWN
        if self._is_symbols and _PRIVATE.match(text):
            return "•"
        if _PRESENTATION_FORM.search(text):
            text = unicodedata.normalize("NFKC", text)
        # A line is put in reading order by reversing it, which must leave a ligature as it was.
        return text[::-1] if is_right_to_left(text) else text
