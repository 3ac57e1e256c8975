"""Follow a page's drawing instructions, and note each run of text and where it lands.

pypdf's own text extraction tells neither where a run ends nor where the gaps inside it are, and
columns and tables are found from those. Section 9.4 of ISO 32000 defines the operators.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar, TypeAlias

import msgspec
from msgspec import Struct
from pypdf import PageObject
from pypdf.generic import ContentStream, DictionaryObject, StreamObject, create_string_object

from noxa.extraction.documents.pdf.fonts import DEFAULT_FONT, Font
from noxa.extraction.documents.pdf.rules import Point, Rules

Matrix: TypeAlias = tuple[float, float, float, float, float, float]

# Gaps, in units of the font's size: the least between two words, and between two cells.
WORD_GAP = 0.14
CELL_GAP = 0.8
DEGREES_PER_TURN = 15

_IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)
_MAX_FORM_DEPTH = 12
_MIN_WATERMARK_SIZE = 24
_WORDS = re.compile(r"[^ ]+(?: [^ ]+)*| +")
_WORD_OR_SPACE = re.compile(r"[^ ]+| ")
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", _COMBINING, strict=True))


class Run(Struct, gc=False):
    """Text in one font on one baseline. The axes turn with the text, and y grows downwards."""

    text: str
    left: float
    right: float
    y: float
    size: float
    font: Font
    follows_space: bool
    href: str | None = None


class Drawing(Struct):
    # In the order drawn, by the direction of their baseline in steps of DEGREES_PER_TURN.
    runs: dict[int, list[Run]] = {}
    rules: Rules = msgspec.field(default_factory=Rules)
    image_area: float = 0


class _State(Struct):
    matrix: Matrix = _IDENTITY
    font: Font | None = None
    size: float = 1
    letter_spacing: float = 0
    word_spacing: float = 0
    stretch: float = 1
    leading: float = 0
    rise: float = 0


def _times(first: Any, second: Matrix) -> Matrix:
    a, b, c, d, e, f = first
    g, h, i, j, k, m = second
    x, y = e * g + f * i + k, e * h + f * j + m
    return a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, x, y


def entry(dictionary: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(dictionary, DictionaryObject) or key not in dictionary:
            return None
        dictionary = dictionary[key]
    return dictionary


class Interpreter:
    """Reads the pages of one file, whose fonts and forms it keeps from page to page."""

    def __init__(self) -> None:
        self._fonts: dict[int, Font] = {}
        self._forms: dict[int, list[tuple[Any, bytes]]] = {}

    def draw(self, page: PageObject) -> Drawing:
        self._drawing = Drawing()
        self._state = _State()
        self._saved: list[_State] = []
        self._open_forms: list[int] = []
        # For each open stretch of marked content: its properties, and the runs drawn before it.
        self._marks: list[tuple[Any, dict[int, int]] | None] = []
        # The corners of each part of the path that is being built.
        self._path: list[list[Point]] = []
        self._resources: Any = None
        self._follows_space = False
        self._begin_text()
        if (contents := entry(page, "/Contents")) is not None:
            self._follow(ContentStream(contents, page.pdf, "bytes").operations, page)
        self._drawing.rules.finish()
        return self._drawing

    def _follow(self, operations: list[tuple[Any, bytes]], owner: DictionaryObject) -> None:
        self._resources = entry(owner, "/Resources") or self._resources
        handlers = self._HANDLERS
        for operands, operator in operations:
            if handler := handlers.get(operator):
                try:
                    handler(self, *operands)
                except (TypeError, ValueError):
                    # Viewers, too, pass over an instruction with the wrong operands.
                    continue

    def _save(self) -> None:
        self._saved.append(msgspec.structs.replace(self._state))

    def _restore(self) -> None:
        if self._saved:
            self._state = self._saved.pop()

    def _transform(self, *matrix: float) -> None:
        self._state.matrix = _times(matrix, self._state.matrix)

    def _begin_text(self) -> None:
        self._place(*_IDENTITY)

    def _place(self, a: float, b: float, c: float, d: float, e: float, f: float) -> None:
        self._line: Matrix = (float(a), float(b), float(c), float(d), float(e), float(f))
        self._advance = 0.0

    def _move(self, x: float, y: float) -> None:
        self._line = _times((1, 0, 0, 1, x, y), self._line)
        self._advance = 0.0

    def _move_and_lead(self, x: float, y: float) -> None:
        self._state.leading = -y
        self._move(x, y)

    def _next_line(self) -> None:
        self._move(0, -self._state.leading)

    def _set_font(self, name: str, size: float) -> None:
        dictionary = entry(self._resources, "/Font", name)
        if not isinstance(dictionary, DictionaryObject):
            dictionary = DEFAULT_FONT
        if id(dictionary) not in self._fonts:
            self._fonts[id(dictionary)] = Font(dictionary)
        self._state.font, self._state.size = self._fonts[id(dictionary)], float(size)

    def _show_string(self, data: bytes) -> None:
        self._show([data])

    def _show_on_next_line(self, *operands: Any) -> None:
        if len(operands) == 3:
            self._state.word_spacing, self._state.letter_spacing = map(float, operands[:2])
        self._next_line()
        self._show(list(operands[-1:]))

    def _show(self, items: list[Any]) -> None:
        state = self._state
        font, size = state.font, state.size
        if font is None or not size:
            return
        # Positions in this method are in units of the font's size.
        letter_spacing = state.letter_spacing / size
        word_spacing = state.word_spacing / size if font.is_simple else 0
        text, start, end, position, follows_space = "", 0.0, 0.0, 0.0, False
        for item in items:
            if not isinstance(item, bytes):
                position -= float(item) / 1000
                continue
            for codes in _pieces(font, font.codes(item), letter_spacing, word_spacing):
                piece, gap = codes.translate(font.characters), position - end
                width = font.width(codes) + letter_spacing * len(codes)
                if word_spacing:
                    width += word_spacing * codes.count(" ")
                if not piece or piece.isspace():
                    position += width
                    self._follows_space = self._follows_space or bool(piece)
                    continue
                if text and text[-1] in _ACCENTS and gap < -2 * WORD_GAP:
                    text = text[:-1] + _accented(piece, text[-1])
                elif text and -CELL_GAP < gap < CELL_GAP / 2:
                    is_parted = self._follows_space or gap > WORD_GAP + max(0, letter_spacing)
                    text += " " + piece if is_parted else piece
                else:
                    if text:
                        self._add(text, start, end, follows_space)
                    text, start, follows_space = piece, position, self._follows_space
                position += width
                end = position - (letter_spacing if len(codes) == 1 else min(0, letter_spacing))
                self._follows_space = False
        if text:
            self._add(text, start, end, follows_space)
        self._advance += position * size * state.stretch

    def _add(self, text: str, start: float, end: float, follows_space: bool) -> None:
        state = self._state
        assert state.font is not None
        unit = state.size * state.stretch
        text_space = (unit, 0, 0, state.size, self._advance + start * unit, state.rise)
        a, b, c, d, x, y = _times(_times(text_space, self._line), state.matrix)
        if not (scale := math.hypot(a, b)):
            return
        size, turn = abs(a * d - b * c) / scale, 0
        if b or a < 0:
            turn = round(math.degrees(math.atan2(b, a)) % 360 / DEGREES_PER_TURN) % 24
            if turn % 6 and size > _MIN_WATERMARK_SIZE:
                return
            x, y = turned(x, y, turn)
        run = Run(text, x, x + (end - start) * scale, -y, size or 1, state.font, follows_space)
        self._drawing.runs.setdefault(turn, []).append(run)

    def _draw_object(self, name: str) -> None:
        form = entry(self._resources, "/XObject", name)
        if not isinstance(form, StreamObject) or entry(form, "/Subtype") != "/Form":
            self._draw_image()
        elif id(form) not in self._open_forms and len(self._open_forms) < _MAX_FORM_DEPTH:
            outer = self._resources, self._state, self._saved
            self._state, self._saved = msgspec.structs.replace(self._state), []
            self._transform(*(entry(form, "/Matrix") or _IDENTITY))
            self._open_forms.append(id(form))
            self._follow(self._form_operations(form), form)
            self._open_forms.pop()
            self._resources, self._state, self._saved = outer

    def _form_operations(self, form: StreamObject) -> list[tuple[Any, bytes]]:
        if id(form) not in self._forms:
            data = form.get_data()
            # Most forms are figures, and parsing their paths would be most of the work.
            may_show = b"BT" in data or b"Do" in data
            self._forms[id(form)] = (
                ContentStream(form, None, "bytes").operations if may_show else []
            )
        return self._forms[id(form)]

    def _draw_image(self, *_: object) -> None:
        a, b, c, d = self._state.matrix[:4]
        self._drawing.image_area += abs(a * d - b * c)

    def _on_page(self, x: float, y: float) -> Point:
        a, b, c, d, e, f = self._state.matrix
        return x * a + y * c + e, -(x * b + y * d + f)

    def _move_pen(self, *operands: float) -> None:
        """A curve is no rule, so it only moves the pen to its end."""
        self._path.append([self._on_page(*operands[-2:])])

    def _draw_line(self, x: float, y: float) -> None:
        if self._path:
            self._path[-1].append(self._on_page(x, y))

    def _close_path(self) -> None:
        if self._path:
            self._path[-1].append(self._path[-1][0])

    def _draw_rectangle(self, x: float, y: float, width: float, height: float) -> None:
        corners = (x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)
        self._path.append([self._on_page(*corner) for corner in corners])

    def _stroke(self) -> None:
        self._add_rules([ends for corners in self._path for ends in pairwise(corners)])

    def _fill(self) -> None:
        self._add_rules([(min(corners), max(corners)) for corners in self._path])

    def _add_rules(self, lines: list[tuple[Point, Point]]) -> None:
        self._path = []
        if len(lines) == 1 and (runs := self._drawing.runs.get(0)):
            _add_underscore(runs[-1], *lines[0])
        for a, b in lines:
            self._drawing.rules.add(a, b)

    def _begin_mark(self, _tag: str, properties: Any = None) -> None:
        matters = entry(properties, "/ActualText") or entry(properties, "/Subtype") == "/Watermark"
        counts = {turn: len(runs) for turn, runs in self._drawing.runs.items()}
        self._marks.append((properties, counts) if matters else None)

    def _end_mark(self) -> None:
        """Marked glyphs may come with the text that they stand for, or be a watermark."""
        if not self._marks or (mark := self._marks.pop()) is None:
            return
        properties, counts = mark
        text = entry(properties, "/ActualText") or b""
        text = create_string_object(bytes(text)) if isinstance(text, bytes) else text
        for turn, runs in self._drawing.runs.items():
            if marked := runs[counts.get(turn, 0) :]:
                del runs[-len(marked) :]
                if isinstance(text, str) and (words := text.strip()):
                    right = max(run.right for run in marked)
                    runs.append(msgspec.structs.replace(marked[0], text=words, right=right))

    _HANDLERS: ClassVar[dict[bytes, Callable[..., None]]] = {
        b"q": _save,
        b"Q": _restore,
        b"cm": _transform,
        b"BT": _begin_text,
        b"Tm": _place,
        b"Td": _move,
        b"TD": _move_and_lead,
        b"T*": _next_line,
        b"Tf": _set_font,
        b"Tc": lambda self, value: setattr(self._state, "letter_spacing", float(value)),
        b"Tw": lambda self, value: setattr(self._state, "word_spacing", float(value)),
        b"Tz": lambda self, value: setattr(self._state, "stretch", float(value) / 100),
        b"TL": lambda self, value: setattr(self._state, "leading", float(value)),
        b"Ts": lambda self, value: setattr(self._state, "rise", float(value)),
        b"Tj": _show_string,
        b"TJ": _show,
        b"'": _show_on_next_line,
        b'"': _show_on_next_line,
        b"Do": _draw_object,
        b"INLINE IMAGE": _draw_image,
        b"m": _move_pen,
        b"l": _draw_line,
        b"h": _close_path,
        b"n": lambda self: self._path.clear(),
        **dict.fromkeys((b"c", b"v", b"y"), _move_pen),
        **dict.fromkeys((b"S", b"s", b"B", b"B*", b"b", b"b*"), _stroke),
        **dict.fromkeys((b"f", b"F", b"f*"), _fill),
        b"re": _draw_rectangle,
        b"BMC": _begin_mark,
        b"BDC": _begin_mark,
        b"EMC": _end_mark,
    }


def turned(x: float, y: float, turn: int) -> tuple[float, float]:
    """A point of the page, along and above a baseline that has this direction."""
    angle = math.radians(turn * DEGREES_PER_TURN)
    return x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)


def _pieces(font: Font, codes: str, letter_spacing: float, word_spacing: float) -> list[str]:
    """The codes, cut wherever spaces or wide spacing may open a gap."""
    if len(codes) < 2:
        return [codes]
    if letter_spacing > (WORD_GAP if len(codes) == 2 else CELL_GAP):
        return list(codes)
    text = codes.translate(font.characters)
    if " " not in text:
        return [codes]
    if len(text) != len(codes):
        text = "".join(" " if font.characters[ord(code)] == " " else "x" for code in codes)
    pattern = _WORD_OR_SPACE if abs(word_spacing) > CELL_GAP / 2 else _WORDS
    return [codes[match.start() : match.end()] for match in pattern.finditer(text)]


def _add_underscore(run: Run, start: Point, end: Point) -> None:
    """TeX's text fonts have none, so it draws a short line where the last word ended."""
    (left, y), (right, _), near = start, end, WORD_GAP * run.size
    if abs(left - run.right) < near and abs(y - run.y) < near and near < right - left < run.size:
        run.text, run.right = run.text + "_", right


def _accented(text: str, accent: str) -> str:
    """TeX draws an accent, steps back, and draws the letter under it."""
    letter = text[0].replace("ı", "i")
    return unicodedata.normalize("NFC", letter + _ACCENTS[accent]) + text[1:]
