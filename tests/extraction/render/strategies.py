"""Random documents whose text is made of what markdown would like to read as markup."""

import random

from noxa.extraction import nodes
from noxa.extraction.structure.line import BREAK, tidy

ATOMS = [
    *"*_`[]()<>&\\!#|~$^-+=:.\"'“。",
    *[" "] * 12,
    *["a", "word", "é", "語", "1", "42"] * 3,
    *[
        "**",
        "__",
        "~~",
        "```",
        "~~~",
        "---",
        "1.",
        "1)",
        "$$",
        "[^1]",
        "[x]",
        "[ ]",
        "[a]:",
        "[!NOTE]",
    ],
    *["<b>", "</p>", "<!--", "&amp;", "&#35;", "<a@b.c>", "<http://x.y>", "](u)", "| - |", "a_b"],
]
URLS = ["https://e.com/", "https://e.com/a_(b)", "https://e.com/a)b", "https://e.com/?a&copy;=*"]
STYLES = ["emphasis", "strong", "strike", "superscript", "subscript"]


class Documents:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def text(self):
        return "".join(self.random.choices(ATOMS, k=self.random.choice([1, 1, 2, 3, 6, 14])))

    def word(self):
        return " ".join(self.text().split()) or "x"

    def line(self, depth=0, breaks=True, in_link=False):
        count = self.random.randint(1, 4)
        pieces = [self.inline(depth, breaks, in_link) for _ in range(count)]
        return tidy(pieces)[1] or ["x"]

    def inline(self, depth, breaks, in_link):
        kind = self.random.randrange(14 if depth < 3 else 10)
        if kind < 7:
            return self.text()
        if kind == 7:
            return nodes.InlineCode(self.word())
        if kind == 8:
            return nodes.Picture(self.random.choice(URLS), self.word())
        if kind == 9:
            return BREAK if breaks else " "
        if kind == 10 and not in_link:
            return nodes.Hyperlink(self.random.choice(URLS), self.line(depth + 1, breaks, True))
        return nodes.Styled(self.random.choice(STYLES), self.line(depth + 1, breaks, in_link))

    def blocks(self, depth=0):
        return [self.block(depth) for _ in range(self.random.randint(1, 3))]

    def block(self, depth):
        kind = self.random.randrange(9 if depth < 3 else 7)
        count = range(self.random.randint(1, 3))
        if kind < 4:
            return nodes.Paragraph(self.line())
        if kind == 4:
            return nodes.Heading(self.random.randint(1, 6), self.line(breaks=False))
        if kind == 5:
            lines = [self.text().rstrip() for _ in count]
            return nodes.Code("\n".join([*lines, self.word()]), self.random.choice([None, "c++"]))
        if kind == 6:
            return nodes.Table([[self.line() for _ in count] for _ in range(3)])
        if kind == 7:
            start = self.random.choice([None, None, 0, 1, 9])
            return nodes.ItemList([self.blocks(depth + 1) for _ in count], start)
        return nodes.Quote(self.blocks(depth + 1))
