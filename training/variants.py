"""Plainer forms of a page, so that the model also knows small sites, old sites and fragments."""

import copy
import random

import numpy as np
from numpy.typing import NDArray

from noxa.extraction.html.parsing import Element
from noxa.extraction.html.tags import is_hidden
from noxa.extraction.selection.outline import WHOLE, Outline

_LANDMARKS = ("article", "aside", "footer", "header", "main", "nav", "section")
_MISLEADING_NAMES = """ad banner comments cookie-policy footer header menu modal nav newsletter
    promo related share sidebar social widget""".split()


def vary(outline: Outline, content: NDArray[np.float64], dice: random.Random) -> Element:
    """A body made from the outline's own, given how much content each row holds."""
    is_whole = np.array(outline.forms) == WHOLE
    container = outline.elements[int(((content >= 0.97 * content[-1]) & is_whole).argmax())]
    body = outline.elements[-1]
    if dice.random() < 0.25:
        body = _alone(container)
        container = body[0]
    else:
        chance = dice.uniform(0.05, 0.45)
        for row in ((content == 0) & is_whole).nonzero()[0].tolist():
            if dice.random() < chance:
                outline.elements[row].clear(keep_tail=True)
    if dice.random() < 0.6:
        _anonymise(body, keep_landmarks=dice.random() < 0.4)
    elif dice.random() < 0.4:
        # A name never outweighs what is plainly content.
        container.set("class", dice.choice(_MISLEADING_NAMES))
    return body


def _alone(container: Element) -> Element:
    body: Element = container.makeelement("body")
    body.append(copy.deepcopy(container))
    body[0].tag, body[0].tail = "div", None
    return body


def _anonymise(body: Element, keep_landmarks: bool) -> None:
    for element in list(body.iter()):
        if is_hidden(element):
            element.clear(keep_tail=True)
        for name in "class", "id", "role", "itemprop":
            element.attrib.pop(name, None)
        if element.tag in _LANDMARKS and not keep_landmarks:
            element.tag = "div"
