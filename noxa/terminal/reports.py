"""A diff and an explanation, laid out for a person to read."""

from __future__ import annotations

from textwrap import shorten
from typing import TYPE_CHECKING

from noxa.core.text import without_controls

if TYPE_CHECKING:
    from noxa.extraction.diff.compare import Diff
    from noxa.extraction.explain import Verdict

_BOLD, _DIM, _RED, _GREEN, _CYAN = "1", "2", "31", "32", "36"
_DIFF_STYLES = {"+": _GREEN, "-": _RED, "@": _CYAN}
_EXCERPT_WIDTH = 90

_Line = tuple[str, str]


def diff_report(diff: Diff, colour: bool) -> str:
    lines = [(_BOLD, f"Status: {diff.status}"), ("", f"Words: {diff.word_count_delta:+d}")]
    if diff.metadata_changes:
        lines += [("", ""), (_BOLD, "Metadata")]
        for change in diff.metadata_changes:
            lines += [(_RED, f"- {change.field}: {change.old}")] if change.old else []
            lines += [(_GREEN, f"+ {change.field}: {change.new}")] if change.new else []
    if diff.links_added or diff.links_removed:
        lines += [("", ""), (_BOLD, "Links")]
        lines += [(_RED, f"- {link.href} {link.text}".rstrip()) for link in diff.links_removed]
        lines += [(_GREEN, f"+ {link.href} {link.text}".rstrip()) for link in diff.links_added]
    if diff.text_diff:
        lines.append(("", ""))
        lines += [(_DIFF_STYLES.get(line[:1], ""), line) for line in diff.text_diff.splitlines()]
    return _styled(lines, colour)


def explanation(verdicts: list[Verdict], colour: bool) -> str:
    lines: list[_Line] = []
    for verdict in verdicts:
        excerpt = shorten(verdict.text[: 2 * _EXCERPT_WIDTH], _EXCERPT_WIDTH) or "(images)"
        action, style = ("keep", _GREEN) if verdict.kept else ("drop", _RED)
        lines.append((style, f"{action} {verdict.score:.2f}  {excerpt}"))
        lines.append((_DIM, f"           {verdict.reason}; {verdict.path}"))
    return _styled(lines, colour)


def _styled(lines: list[_Line], colour: bool) -> str:
    clean = ((style, without_controls(text)) for style, text in lines)
    return "\n".join(
        f"\x1b[{style}m{text}\x1b[0m" if colour and style else text for style, text in clean
    )
