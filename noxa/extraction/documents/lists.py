"""A flat sequence of blocks and of items that know their level, to nested lists."""

from __future__ import annotations

from noxa.extraction.nodes import Block, ItemList


class ListBuilder:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        # The lists that are open, outermost first, each with its level.
        self._open: list[tuple[int, ItemList]] = []

    @property
    def is_in_list(self) -> bool:
        return bool(self._open)

    def add(self, block: Block) -> None:
        self._open.clear()
        self.blocks.append(block)

    def add_to_item(self, level: int, blocks: list[Block]) -> None:
        """Go on with the last item at this level or above."""
        self._close_below(level)
        (self._open[-1][1].items[-1] if self._open else self.blocks).extend(blocks)

    def add_item(self, level: int, number: int | None, blocks: list[Block]) -> None:
        self._close_below(level)
        if self._open and self._open[-1][0] == level:
            current = self._open[-1][1]
            expected = None if current.start is None else current.start + len(current.items)
            if number == expected:
                current.items.append(blocks)
                return
            self._open.pop()
        opened = ItemList([blocks], number)
        self.add_to_item(level, [opened])
        self._open.append((level, opened))

    def _close_below(self, level: int) -> None:
        while self._open and self._open[-1][0] > level:
            self._open.pop()
