"""A page's sections, from its chunks: listed with their sizes, and found by name."""

from __future__ import annotations

import re
from urllib.parse import unquote

from msgspec import Struct

from noxa.core.page import Chunk
from noxa.llm.tokens import count_tokens

_MAX_TITLE_LENGTH = 70
_HEADING = re.compile(r"#{1,6} ")
_PDF_PAGE = re.compile(r"page=(\d+)")


class Section(Struct):
    """A heading with all that is below it: the chunks from `first` up to `end`."""

    number: int
    level: int
    title: str
    anchor: str
    first: int
    end: int = 0
    tokens: int = 0

    @property
    def name(self) -> str:
        return f"s{self.number}"


def sections_of(chunks: list[Chunk]) -> list[Section]:
    sections: list[Section] = []
    opened: list[Section] = []
    for position, chunk in enumerate(chunks):
        anchor = _anchor(chunk)
        path = chunk.heading_path or [_untitled(anchor)]
        shared = 0
        while shared < min(len(opened), len(path)) and opened[shared].title == path[shared]:
            shared += 1
        # Neighbouring sections may have the same title.
        if shared == len(path) and chunk.heading_path and _HEADING.match(chunk.text):
            shared -= 1
        del opened[shared:]
        for title in path[shared:]:
            opened.append(Section(len(sections) + 1, len(opened), title, anchor, position))
            sections.append(opened[-1])
        tokens = count_tokens(chunk.text)
        for section in opened:
            section.end = position + 1
            section.tokens += tokens
    return sections


def find_section(sections: list[Section], chunks: list[Chunk], name: str) -> Section | None:
    """By its name in the outline, its title, its anchor, or a part of its title."""
    if not (wanted := name.strip().lstrip("#").strip()):
        return None
    folded = wanted.casefold()
    matches = [
        *(section for section in sections if section.name == folded),
        *(section for section in sections if section.title.casefold() == folded),
        section_at(sections, chunks, wanted),
        *(section for section in sections if str(section.number) == folded),
        *(section for section in sections if folded in section.title.casefold()),
    ]
    return next(filter(None, matches), None)


def section_at(sections: list[Section], chunks: list[Chunk], anchor: str) -> Section | None:
    found = [position for position, chunk in enumerate(chunks) if _anchor(chunk) == anchor]
    if not anchor or not found:
        return None
    if _PDF_PAGE.fullmatch(anchor):
        return Section(0, len(sections), _untitled(anchor), anchor, found[0], found[-1] + 1)
    # A heading with no text of its own begins in the same chunk as its child, whose anchor it is.
    return next((section for section in reversed(sections) if section.first == found[0]), None)


def below(sections: list[Section], parent: Section) -> list[Section]:
    return [
        section
        for section in sections
        if section.level > parent.level and parent.first <= section.first < parent.end
    ]


def full_outline(sections: list[Section]) -> str:
    top = min((section.level for section in sections), default=0)
    return "\n".join(_line(section, top) for section in sections)


def outline_within(sections: list[Section], tokens: int) -> tuple[str, int]:
    """As much of the outline as fits, upper levels first, and how many sections are left out."""
    top = min((section.level for section in sections), default=0)
    shown: dict[int, str] = {}
    for section in sorted(sections, key=lambda section: (section.level, -section.tokens)):
        line = _line(section, top)
        if (tokens := tokens - count_tokens(f"{line}\n")) < 0:
            break
        shown[section.number] = line
    return "\n".join(shown[number] for number in sorted(shown)), len(sections) - len(shown)


def _line(section: Section, top: int) -> str:
    title = " ".join(section.title.split())
    if len(title) > _MAX_TITLE_LENGTH:
        title = f"{title[:_MAX_TITLE_LENGTH]}…"
    return f"{'  ' * (section.level - top)}- {section.name} {title} ({section.tokens})"


def _anchor(chunk: Chunk) -> str:
    return unquote((chunk.url or "").partition("#")[2])


def _untitled(anchor: str) -> str:
    return f"Page {found[1]}" if (found := _PDF_PAGE.fullmatch(anchor)) else "(start)"
