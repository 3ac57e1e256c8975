"""The output flags, and the writing of results as they ask."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from noxa.core.errors import UsageError
from noxa.core.page import MapEntry, Page
from noxa.terminal.destinations import Folder, Stream
from noxa.terminal.formats import JSON_FORMATS, page_text, to_json


@dataclass(slots=True)
class OutputFlags:
    format: str = "markdown"
    metadata: bool = False
    output: str | None = None
    output_dir: str | None = None
    quiet: bool = False
    verbose: bool = False

    @classmethod
    def take_from(cls, flags: dict[str, Any]) -> OutputFlags:
        """Removes the output flags from `flags`, and checks them."""
        given = {field.name: flags.pop(field.name) for field in fields(cls) if field.name in flags}
        suffix = given.get("output", "").lower().rpartition(".")[2]
        implied = suffix if suffix in JSON_FORMATS else "markdown"
        output = cls(**given | {"format": given.get("format", implied).strip().lower()})
        output._check()
        return output

    def _check(self) -> None:
        if self.output and self.output_dir:
            raise UsageError("Give `output` or `output_dir`, not both.")
        if self.quiet and self.verbose:
            raise UsageError("Give `quiet` or `verbose`, not both.")
        if self.metadata and self.format not in ("markdown", "text", *JSON_FORMATS):
            raise UsageError("`metadata` goes with the markdown and text formats.")

    def check_is_report(self, command: str) -> None:
        if self.format not in ("markdown", "text", *JSON_FORMATS):
            raise UsageError(f"{command} writes text, json or jsonl, not {self.format}.")


class Writer:
    def __init__(self, flags: OutputFlags, *, is_many: bool, lines: bool = False) -> None:
        # A run that failed with nothing to write leaves an existing file alone.
        self.has_failed = False
        self._flags = flags
        self._is_many = is_many
        self._folder = Folder(flags.output_dir, flags.format) if flags.output_dir else None
        is_line_format = lines or flags.format in ("jsonl", "chunks")
        self.stream = Stream(
            flags.output,
            as_array=is_many and flags.format == "json" and not self._folder,
            gap=b"" if is_line_format else b"\n",
        )

    def page(self, page: Page, name: str) -> None:
        """`name` is the URL or path that the page's file is named after."""
        flags, folder = self._flags, self._folder
        labelled = self._is_many and not folder
        record = page_text(page, flags.format, front_matter=flags.metadata, labelled=labelled)
        if folder and page.change == "removed":
            folder.remove(name)
        elif folder and record:
            folder.write(name, record)
        elif record:
            self.stream.write(record)

    def entries(self, entries: list[MapEntry]) -> None:
        format = self._flags.format
        if format in JSON_FORMATS:
            separator = b",\n" if format == "json" else b"\n"
            self.stream.write(separator.join(to_json(entry, pretty=False) for entry in entries))
        else:
            self.stream.write("\n".join(entry.url for entry in entries).encode())

    def report(self, value: Any, text: Callable[[bool], str] | None = None) -> None:
        """`value` as JSON, or what `text` makes of it, in colour or not, for a reader."""
        if text is None or self._flags.format in JSON_FORMATS:
            self.stream.write(to_json(value, pretty=self._flags.format != "jsonl"))
        else:
            self.stream.write_styled(text)
