"""A walk that also notes what became of each run of text, for `explain`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from noxa.extraction.html.parsing import Element
from noxa.extraction.html.region import Selection
from noxa.extraction.html.tags import BLOCK_TAGS
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.nodes import Block
from noxa.extraction.structure.walker import Rules, Walker


class Run(NamedTuple):
    """Named as in a Selection: by the opening or the closing of the block element before it."""

    boundary: Element
    is_opening: bool


class Recording(Struct):
    # Each run that the walk came to, with the blocks that it gave.
    output: dict[Run, list[Block]] = {}
    # The runs whose block, such as a listing, stands for all that is in their element.
    read_whole: set[Run] = set()


class _DroppedRuns(set[Element]):
    """The walk asks this at every boundary, which tells the run that it is about to read."""

    def __init__(self, dropped: set[Element], on_boundary: Callable[[Element], None]) -> None:
        self._dropped, self._on_boundary = dropped, on_boundary

    def __contains__(self, element: object) -> bool:
        if isinstance(element, Element) and element.tag in BLOCK_TAGS:
            self._on_boundary(element)
        return element in self._dropped


class RecordingWalker(Walker):
    def __init__(
        self, rules: Rules, selection: Selection, resolver: UrlResolver, recording: Recording
    ) -> None:
        super().__init__(rules, selection, resolver)
        self._recording = recording
        self._current: list[Block] = []
        # By a block's repr, the outputs that hold such a block, the latest last.
        self._holders: defaultdict[str, list[list[Block]]] = defaultdict(list)
        self._dropped_opening_runs = _DroppedRuns(
            selection.dropped_opening_runs, lambda at: self._enter(Run(at, is_opening=True))
        )
        self._dropped_following_runs = _DroppedRuns(
            selection.dropped_following_runs, lambda at: self._enter(Run(at, is_opening=False))
        )

    def flush(self) -> None:
        count = len(self.blocks)
        super().flush()
        self._note(self.blocks[count:], self._current)

    def replace(self, element: Element, block: Block | None) -> None:
        self.flush()
        count = len(self.blocks)
        super().replace(element, block)
        self._recording.read_whole.add(run := Run(element, is_opening=True))
        self._note(self.blocks[count:], self._recording.output.setdefault(run, []))
        if element.tag not in BLOCK_TAGS:
            self._note(self.blocks[count:], self._current)

    def discard(self, blocks: list[Block]) -> None:
        for block in blocks:
            if (holders := self._holders[repr(block)]) and block in (output := holders.pop()):
                output.remove(block)

    def _add_text(self, source: str) -> None:
        count = len(self.blocks)
        super()._add_text(source)
        self._note(self.blocks[count:], self._current)

    def _enter(self, run: Run) -> None:
        self._current = self._recording.output.setdefault(run, [])

    def _note(self, blocks: list[Block], output: list[Block]) -> None:
        for block in blocks:
            if not output or output[-1] is not block:
                output.append(block)
                self._holders[repr(block)].append(output)
