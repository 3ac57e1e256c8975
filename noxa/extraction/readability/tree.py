"""Questions about the tree and edits to it, which lxml's text and tails make delicate."""

from __future__ import annotations

from itertools import islice

from lxml import etree

from noxa.extraction.html.parsing import Element

# An element with this tag counts as gone. Taking many out at once is linear; one by one it is not.
DISCARDED = "noxa-discarded"

_PHRASING_TAGS = frozenset(
    """abbr audio b bdo br button cite code data datalist dfn em embed i img input kbd label mark
    math meter noscript object output progress q ruby samp script select small span strong sub sup
    textarea time var wbr""".split()
)
_TRANSPARENT_TAGS = frozenset({"a", "del", "ins"})
_NEAR_LEVELS = 4


def is_blank(text: str | None) -> bool:
    return (
        not text or text.isspace() or ("\ufeff" in text and not text.replace("\ufeff", "").strip())
    )


def is_phrasing(element: Element) -> bool:
    """Whether the element can stand inside a paragraph."""
    tag = element.tag
    return tag in _PHRASING_TAGS or (tag in _TRANSPARENT_TAGS and all(map(is_phrasing, element)))


def is_near_inside(element: Element, *tags: str) -> bool:
    return any(above.tag in tags for above in islice(element.iterancestors(), _NEAR_LEVELS))


def only_child(element: Element, *tags: str) -> Element | None:
    """The one child, if it has one of the tags and no text beside it runs up to a tag."""
    if len(element) != 1 or (child := element[0]).tag not in tags:
        return None
    has_text = not is_blank((element.text or "")[-1:]) or not is_blank((child.tail or "")[-1:])
    return None if has_text else child


def break_after(element: Element, tag: str = "br") -> Element | None:
    """The next sibling, if it has this tag and only whitespace comes between."""
    following = element.getnext()
    if following is not None and following.tag == tag and is_blank(element.tail):
        return following
    return None


def sweep(root: Element, tags: tuple[str, ...] = (DISCARDED,)) -> None:
    """Remove what was discarded, and keep the text after it."""
    # lxml takes quadratic time to read a text that is left in many pieces, so we join them first.
    for element in root.iter(*tags):
        tails: list[str] = []
        last = element
        while element.tail is not None or tails:
            if (following := last.getnext()) is None or following.tag not in tags:
                break
            tails.append(last.tail or "")
            last.tail, last = None, following
        if tails:
            last.tail = "".join(tails) + (last.tail or "")
    etree.strip_elements(root, *tags, with_tail=False)


def replace(old: Element, new: Element) -> None:
    new.tail, old.tail = old.tail, None
    old.addprevious(new)
    parent_of(old).remove(old)


def parent_of(element: Element) -> Element:
    parent = element.getparent()
    assert parent is not None
    return parent


def trim_end(paragraph: Element) -> None:
    """Remove the line breaks and the whitespace that the paragraph ends with."""
    for last in reversed(paragraph):
        if not is_blank(last.tail):
            return
        last.tail = None
        if last.tag != "br":
            return
        paragraph.remove(last)
    if is_blank(paragraph.text):
        paragraph.text = None


class Emptiness:
    """Finds elements without content on a walk from the top, and reads each text only once."""

    def __init__(self) -> None:
        self._has_text: dict[Element, bool] = {}

    def is_empty(self, element: Element) -> bool:
        """No text, and no more children than there are line breaks and rules."""
        if not is_blank(element.text) or self.has_text(element):
            return False
        children = len(element)
        return not children or children == len(list(islice(element.iter("br", "hr"), children + 1)))

    def has_text(self, element: Element) -> bool:
        known = self._has_text.get(element)
        if known is None:
            known = not is_blank(element.text)
            for child in () if known else element:
                if known := not is_blank(child.tail) or self.has_text(child):
                    break
            self._has_text[element] = known
        return known
