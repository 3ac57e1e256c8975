"""One bit for each kind of element that says something about the text in it."""

from __future__ import annotations

_GROUPS = """h1, h2, h3, h4 h5 h6, p, li, ul ol menu dir, dl, dt summary, dd, table, tr, td,
    th, pre listing xmp, blockquote, figure, figcaption caption, article, main, section, nav,
    aside, header hgroup, footer, form fieldset search dialog, details, address, a, button,
    label input select textarea, img, strong b, em i small cite, code kbd samp tt var math, time,
    br, sup, svg, iframe video audio embed object""".split(",")
TAG_MARKS = {tag: 1 << bit for bit, group in enumerate(_GROUPS) for tag in group.split()}


def _union(tags: str) -> int:
    return sum({TAG_MARKS[tag] for tag in tags.split()})


H1 = TAG_MARKS["h1"]
HEADING = _union("h1 h2 h3 h4")
PARAGRAPH = TAG_MARKS["p"]
LIST = _union("ul dl")
TABLE = TAG_MARKS["table"]
ITEM = _union("li dt dd td th")
CELL = _union("td th")
TEXT = _union("p ul dl table pre blockquote")
CODE = TAG_MARKS["pre"]
FIGURE = TAG_MARKS["figure"]
CAPTION = TAG_MARKS["figcaption"]
MAIN = TAG_MARKS["main"]
ARTICLE = TAG_MARKS["article"]
NAV = TAG_MARKS["nav"]
FOOTER = TAG_MARKS["footer"]
BOILERPLATE = _union("nav aside footer form")
LINK = TAG_MARKS["a"]
CONTROL = _union("button label")
IMAGE = TAG_MARKS["img"]
SUPERSCRIPT = TAG_MARKS["sup"]

# Marks that no tag gives.
FRAGMENT_LINK, FOLDED_MENU = (1 << len(_GROUPS) + bit for bit in range(2))
MARK_COUNT = len(_GROUPS) + 2

ROLE_MARKS = {
    role: TAG_MARKS[tag]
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
