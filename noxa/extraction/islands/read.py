"""Turn the data in a page's scripts into a small HTML tree."""

from __future__ import annotations

from itertools import chain
from typing import Any

from lxml import etree

from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element, parse_html, text_of
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.islands.fields import ProseReader
from noxa.extraction.islands.flight import flight_html
from noxa.extraction.islands.markup import blocks_of, inline_text, tag
from noxa.extraction.islands.scripts import script_data
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.json_ld import Entity, Graph, as_list, text_value
from noxa.extraction.metadata.read import choose_metadata
from noxa.extraction.metadata.titles import squeezed

_MIN_MAIN_LENGTH = 500
_MIN_REPEAT_LENGTH = 30
_BODY_KEYS = ("articleBody", "text", "reviewBody")
# Of these, the description is the content. Of an article or a site, it is only a teaser.
_DESCRIBED_TYPES = frozenset("Product ProductGroup JobPosting Event Recipe HowTo Course".split())


def read_islands(root: Element, structured_data: list[Any]) -> Element | None:
    """What the page would show once its scripts had run, as far as their data tells."""
    prose = ProseReader(_page_titles(root))
    application = flight_html(root, prose) + "".join(map(prose.read, script_data(root)))
    # Both often hold the same article, and then the application's copy has the structure.
    trees = [
        _main_part(_tree(application), prose),
        _tree(_linked_data_html(Graph(structured_data))),
    ]
    from_application, from_linked_data = (len(one_line(text_of(tree))) for tree in trees)
    if not from_application and not from_linked_data:
        return None
    return trees[0] if from_application >= 0.8 * from_linked_data else trees[1]


def _page_titles(root: Element) -> list[str]:
    declared = Declared(root, None)
    title = choose_metadata(declared, UrlResolver(None)).title
    return list(filter(None, [declared.title, title]))


def _drop_repeats(tree: Element) -> None:
    """Data often holds a text several times: for each variant, or as both HTML and plain text."""
    seen: set[str] = set()
    for block in list(tree.iter("p", "li")):
        if next(chain(block.iterdescendants("p", "li"), block.iterancestors("td")), None) is None:
            text = squeezed(text_of(block))
            if text in seen and len(text) > _MIN_REPEAT_LENGTH:
                block.clear(keep_tail=True)
            seen.add(text)


def _main_part(tree: Element, prose: ProseReader) -> Element:
    """An application's data holds its menus and other pages too."""
    for main in tree.findall(".//main")[:1]:
        if len(text_of(main)) >= _MIN_MAIN_LENGTH:
            main.tail = None
            return main
    return _tree(own) if (own := prose.own_html()) else tree


def _tree(html: str) -> Element:
    body = next(parse_html(f"<body>{html}").iterchildren("body"))
    etree.strip_elements(body, "script", "style", with_tail=False)
    _drop_repeats(body)
    body.tag = "div"
    return body


def _linked_data_html(graph: Graph) -> str:
    entities = [*graph.subjects, *graph.of_type(_DESCRIBED_TYPES | {"Question"})]
    described = {id(entity) for entity in graph.of_type(_DESCRIBED_TYPES)}
    parts: list[str] = []
    for entity in {id(entity): entity for entity in entities}.values():
        keys = (*_BODY_KEYS, "description") if id(entity) in described else _BODY_KEYS
        if body := _text(entity, keys) + _details(entity):
            title = text_value(entity.get("headline") or entity.get("name") or entity.get("title"))
            parts.append(tag("h2" if parts else "h1", inline_text(title)) + body)
    return "".join(dict.fromkeys(parts))


def _text(value: Any, keys: tuple[str, ...] = ("text", "name")) -> str:
    texts = map(value.get, keys) if isinstance(value, dict) else [value]
    return next((blocks_of(text) for text in texts if text and isinstance(text, str)), "")


def _details(entity: Entity) -> str:
    """The ingredients and steps of instructions, and the replies to a question or a post."""
    steps = [
        step
        for part in as_list(entity.get("recipeInstructions") or entity.get("step"))
        for step in as_list(part.get("itemListElement", part) if type(part) is dict else part)
    ]
    lists = (("ul", as_list(entity.get("recipeIngredient"))), ("ol", steps))
    listed = [
        tag(name, "".join(tag("li", _text(i)) for i in items)) for name, items in lists if items
    ]
    reply_keys = ("acceptedAnswer", "suggestedAnswer", "comment")
    return "".join(
        listed + [_text(reply) for key in reply_keys for reply in as_list(entity.get(key))]
    )
