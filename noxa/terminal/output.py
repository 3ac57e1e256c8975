"""The output flags, and the writing of results as they ask."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

from noxa.core.errors import UsageError
from noxa.core.page import MapEntry, Page
from noxa.terminal.console import say
from noxa.terminal.folder import Folder
from noxa.terminal.formats import JSON_FORMATS, LLMS_TXT, page_text, to_json
from noxa.terminal.stopping import Interrupted, Interrupts
from noxa.terminal.stream import Stream

if TYPE_CHECKING:
    from noxa.client.llms_txt import SiteIndex


@dataclass(slots=True)
class OutputFlags:
    format: str = "markdown"
    metadata: bool = False
    output: str | None = None
    output_dir: str | None = None
    quiet: bool = False
    verbose: bool = False
    # Not flags of their own: whether the results are a job's, and whether they are its changes.
    is_job: bool = False
    is_changes: bool = False

    @classmethod
    def take_from(cls, flags: dict[str, Any]) -> OutputFlags:
        """Removes the output flags from `flags`, and checks them."""
        given = {field.name: flags.pop(field.name) for field in fields(cls) if field.name in flags}
        suffix = given.get("output", "").lower().rpartition(".")[2]
        implied = suffix if suffix in JSON_FORMATS else "markdown"
        output = cls(**given | {"format": given.get("format", implied).strip().lower()})
        output.is_job = "job" in flags
        output.is_changes = "sync" in flags or "since" in flags
        output._check()
        if output.format == LLMS_TXT and output.output_dir:
            output.output, output.output_dir = os.path.join(output.output_dir, "llms.txt"), None
        return output

    def _check(self) -> None:
        if self.output and self.output_dir:
            raise UsageError("Give `output` or `output_dir`, not both.")
        if self.quiet and self.verbose:
            raise UsageError("Give `quiet` or `verbose`, not both.")
        if self.is_changes and self.format == "chunks" and self.output_dir:
            raise UsageError("A sync's chunks are a list of changes: write them with `output`.")
        if self.is_changes and self.format == LLMS_TXT:
            raise UsageError(
                f"{LLMS_TXT} needs all pages, and `sync` and `since` give only changes. "
                "Without them, the job gives all its pages."
            )
        if self.metadata and self.format not in ("markdown", "text", *JSON_FORMATS):
            raise UsageError("`metadata` goes with the markdown and text formats.")

    def refuse_index(self) -> None:
        if self.format == LLMS_TXT:
            raise UsageError(f"{LLMS_TXT} is an index of a site: use crawl, or name several URLs.")

    def check_is_report(self, command: str) -> None:
        if self.format not in ("markdown", "text", *JSON_FORMATS):
            raise UsageError(f"{command} writes text, json or jsonl, not {self.format}.")


class Writer:
    """Use it in a `with` block, whose end closes the output in a way that fits how it ended."""

    def __init__(
        self, flags: OutputFlags, interrupts: Interrupts, *, is_many: bool, lines: bool = False
    ) -> None:
        self.flags = flags
        # A run that failed with nothing to write leaves an existing file alone.
        self.has_failed = False
        self._interrupts = interrupts
        self._is_many = is_many
        self._folder = None
        self._index: SiteIndex | None = None
        if flags.output_dir:
            self._folder = Folder(flags.output_dir, flags.format, tracks_changes=flags.is_job)
        is_line_format = lines or flags.format in ("jsonl", "chunks")
        self.stream = Stream(
            flags.output,
            as_array=is_many and flags.format == "json" and not self._folder,
            gap=b"" if is_line_format else b"\n",
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            is_complete = self.flags.is_changes or not (self.has_failed and self.flags.output)
        else:
            is_complete = kind is Interrupted and not self.flags.output
        with self._interrupts:
            with suppress(BrokenPipeError):
                self.stream.finish(is_complete=self._is_many and is_complete)
            self.stream.close()
        if self.stream.held_back:
            say(f"{self.flags.output} is left as it was, since no page is ok.")

    def begin_index(self, start: str) -> None:
        """Pages then go into an llms.txt, which `write_index` writes once all have come."""
        from noxa.client.llms_txt import SiteIndex

        self._index = SiteIndex(start)

    def write_index(self) -> None:
        index, self._index = self._index, None
        if index and (text := index.text()):
            self.stream.write(text.encode())

    def finish_results(self) -> None:
        """Even a sync without changes replaces the last one's, or they would be applied again."""
        self.write_index()
        self.stream.finish(is_complete=self.flags.is_changes)

    def wait_until_taken(self, notify: Callable[[str], None]) -> None:
        if self._folder:
            self._folder.flush()
        elif self.stream.has_begun:
            self.stream.wait_until_taken(notify)

    def page(self, page: Page, name: str) -> None:
        """`name` is the URL or path that the page's file is named after."""
        if self._index:
            self._index.add(page)
            return
        flags, folder = self.flags, self._folder
        labelled = self._is_many and not folder
        record = page_text(page, flags.format, front_matter=flags.metadata, labelled=labelled)
        if folder and page.change == "removed":
            folder.remove(name)
        elif record and not folder:
            self.stream.write(record, is_good=page.ok or flags.is_changes)
        elif record and folder and page.outcome != "duplicate":
            folder.write(page, name, record)

    def entries(self, entries: list[MapEntry]) -> None:
        format = self.flags.format
        if format in JSON_FORMATS:
            separator = b",\n" if format == "json" else b"\n"
            self.stream.write(separator.join(to_json(entry, pretty=False) for entry in entries))
        else:
            self.stream.write("\n".join(entry.url for entry in entries).encode())

    def report(self, value: Any, text: Callable[[bool], str] | None = None) -> None:
        """`value` as JSON, or what `text` makes of it, in colour or not, for a reader."""
        if text is None or self.flags.format in JSON_FORMATS:
            self.stream.write(to_json(value, pretty=self.flags.format != "jsonl"))
        else:
            self.stream.write_styled(text)
