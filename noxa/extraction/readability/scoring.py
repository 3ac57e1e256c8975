"""Score containers by the paragraphs in them, choose the best, and add its related siblings."""

from __future__ import annotations

import re
from collections import Counter
from heapq import nlargest
from itertools import takewhile

from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.tags import HEADING_TAGS
from noxa.extraction.readability.hints import name_weight
from noxa.extraction.readability.measures import SubtreeCache, Text
from noxa.extraction.readability.tree import parent_of

_TAG_SCORES = {
    "div": 5,
    **dict.fromkeys(("blockquote", "pre", "td"), 3),
    **dict.fromkeys(("address", "dd", "dl", "dt", "form", "li", "ol", "ul"), -3),
    **dict.fromkeys((*HEADING_TAGS, "th"), -5),
}
# A paragraph's score goes to its parent and, divided, to four more ancestors.
_DIVISORS = (1, 2, 6, 9, 12)
_MIN_PARAGRAPH_LENGTH = 25
_RIVAL_SHARE = 0.75
_MIN_RIVALS = 3
_SIBLING_SHARE = 0.2
_MIN_SIBLING_SCORE = 10
_LONG_SIBLING_LENGTH = 80
_SENTENCE_END = re.compile(r"\.(?: |\s\s|\s*$)")


class Scores:
    def __init__(
        self, paragraphs: list[Element], texts: SubtreeCache[Text], *, weigh_names: bool
    ) -> None:
        self._texts = texts
        self._weigh_names = weigh_names
        self._scores: dict[Element, float] = {}
        for paragraph in paragraphs:
            self._credit_ancestors(paragraph)
        for container in self._scores:
            self._scores[container] *= 1 - texts[container].link_density

    def _credit_ancestors(self, paragraph: Element) -> None:
        text = self._texts[paragraph]
        if text.length < _MIN_PARAGRAPH_LENGTH:
            return
        points = 2 + text.commas + text.commas_of_other_scripts + min(text.length // 100, 3)
        for divisor, ancestor in zip(_DIVISORS, paragraph.iterancestors(), strict=False):
            if ancestor.tag != "html":
                self._scores[ancestor] = self._score(ancestor) + points / divisor

    def _score(self, element: Element) -> float:
        if (score := self._scores.get(element)) is not None:
            return score
        return _TAG_SCORES.get(str(element.tag), 0) + (
            name_weight(element) if self._weigh_names else 0
        )

    def best_container(self, compared: int) -> Element | None:
        """None if no part of the page stands out from the body."""
        leaders = nlargest(int(compared), self._scores, key=self._scores.__getitem__)
        if not leaders or leaders[0].tag == "body":
            return None
        best = self._better_ancestor(self._shared_with_rivals(leaders[0], leaders[1:]))
        # An only child has no siblings to add, but its parent may have.
        while (parent := parent_of(best)).tag != "body" and len(parent) == 1:
            best = parent
        return best

    def _shared_with_rivals(self, best: Element, others: list[Element]) -> Element:
        """Several containers that score alike are parts of one article, in a common ancestor."""
        top = self._scores[best]
        rivals = [other for other in others if top and self._scores[other] / top >= _RIVAL_SHARE]
        held = Counter(above for rival in rivals for above in rival.iterancestors())
        return next((above for above in _below_body(best) if held[above] >= _MIN_RIVALS), best)

    def _better_ancestor(self, best: Element) -> Element:
        """Scores fall on the way up. Where they rise again, more of the article has joined."""
        previous = self._scores.setdefault(best, self._score(best))
        floor = previous / 3
        for ancestor in _below_body(best):
            if (score := self._scores.get(ancestor)) is None:
                continue
            if score < floor:
                break
            if score > previous:
                return ancestor
            previous = score
        return best

    def with_siblings(self, best: Element) -> list[Element]:
        share = self._score(best) * _SIBLING_SHARE
        needed = max(_MIN_SIBLING_SCORE, share)
        style = best.get("class")

        def belongs(sibling: Element) -> bool:
            bonus = share if style and sibling.get("class") == style else 0
            if sibling in self._scores and self._scores[sibling] + bonus >= needed:
                return True
            return sibling.tag == "p" and self._reads_as_prose(sibling)

        return [sibling for sibling in parent_of(best) if sibling is best or belongs(sibling)]

    def _reads_as_prose(self, paragraph: Element) -> bool:
        text = self._texts[paragraph]
        if text.length >= _LONG_SIBLING_LENGTH:
            return text.length > _LONG_SIBLING_LENGTH and text.link_density < 0.25
        return not text.link_length and _SENTENCE_END.search(text_of(paragraph)) is not None


def _below_body(element: Element) -> takewhile[Element]:
    return takewhile(lambda ancestor: ancestor.tag != "body", element.iterancestors())
