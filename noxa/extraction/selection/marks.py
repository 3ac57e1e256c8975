"""One bit for each kind of element that says something about the text in it."""

from __future__ import annotations

from noxa.extraction.tags import BLOCK_TAGS, UNSEEN_TAGS

_GROUPS = """h1, h2, h3, h4 h5 h6, p, li, ul ol menu dir, dl, dt summary, dd, table, tr, td,
    th, pre listing xmp, blockquote, figure, figcaption caption, article, main, section, nav,
    aside, header hgroup, footer, form fieldset search dialog, details, address, a, button,
    label input select textarea, img, strong b, em i small cite, code kbd samp tt var math, time,
    br, sup, svg, iframe video audio embed object""".split(",")
_MARKS = {tag: 1 << bit for bit, group in enumerate(_GROUPS) for tag in group.split()}


def _union(tags: str) -> int:
    return sum({_MARKS[tag] for tag in tags.split()})


H1 = _MARKS["h1"]
HEADING = _union("h1 h2 h3 h4")
PARAGRAPH = _MARKS["p"]
LIST = _union("ul dl")
TABLE = _MARKS["table"]
ITEM = _union("li dt dd td th")
CELL = _union("td th")
TEXT = _union("p ul dl table pre blockquote")
CODE = _MARKS["pre"]
FIGURE = _MARKS["figure"]
CAPTION = _MARKS["figcaption"]
MAIN = _MARKS["main"]
ARTICLE = _MARKS["article"]
NAV = _MARKS["nav"]
FOOTER = _MARKS["footer"]
FURNITURE = _union("nav aside footer form")
LINK = _MARKS["a"]
CONTROL = _union("button label")
IMAGE = _MARKS["img"]
SUPERSCRIPT = _MARKS["sup"]

# Marks that no tag gives.
FRAGMENT_LINK, FOLDED_MENU = (1 << len(_GROUPS) + bit for bit in range(2))
MARK_COUNT = len(_GROUPS) + 2

# How the walk treats a tag. These bits are not shown to the model.
BLOCK, UNSEEN = (1 << MARK_COUNT + bit for bit in range(2))

TAG_MARKS = {
    tag: _MARKS.get(tag, 0) | BLOCK * (tag in BLOCK_TAGS) | UNSEEN * (tag in UNSEEN_TAGS)
    for tag in (*_MARKS, *BLOCK_TAGS, *UNSEEN_TAGS)
}
ROLE_MARKS = {
    role: _MARKS[tag]
    for tag, roles in {
        "main": "main",
        "article": "article",
        "nav": "navigation menu menubar",
        "aside": "complementary",
        "header": "banner",
        "footer": "contentinfo",
        "form": "search form dialog alertdialog",
        "button": "button tab",
    }.items()
    for role in roles.split()
}
