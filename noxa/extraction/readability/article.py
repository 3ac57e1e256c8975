"""Run the stages on a document, with fewer rules each time until enough text is left."""

from __future__ import annotations

from copy import deepcopy

from msgspec import Struct

from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.readability.cleaning import Cleaner
from noxa.extraction.readability.errors import NoContentError
from noxa.extraction.readability.finishing import PAGE_CLASS, finish, inner_html
from noxa.extraction.readability.measures import text_cache
from noxa.extraction.readability.metadata import Stated, linked_article, read_stated
from noxa.extraction.readability.options import Options
from noxa.extraction.readability.preparation import prepare
from noxa.extraction.readability.pruning import Pruner
from noxa.extraction.readability.scoring import Scores

# Any other container, such as a table cell, would be out of place at the top of the article.
_FREESTANDING_TAGS = frozenset({"article", "div", "ol", "p", "section", "ul"})


class Article(Struct, frozen=True):
    title: str
    byline: str | None
    excerpt: str | None
    site_name: str | None
    # As the page writes it.
    published_time: str | None
    lang: str | None
    dir: str | None
    # HTML, which is not sanitised.
    content: str
    text_content: str
    length: int


class _Rules(Struct, frozen=True):
    strip_unlikely: bool = False
    weigh_names: bool = False
    clean_conditionally: bool = False


_STRICTEST_FIRST = (
    _Rules(strip_unlikely=True, weigh_names=True, clean_conditionally=True),
    _Rules(weigh_names=True, clean_conditionally=True),
    _Rules(clean_conditionally=True),
    _Rules(),
)


class _Attempt(Struct):
    element: Element
    length: int
    direction: str | None


def read_article(root: Element, url: str | None, options: Options, source_size: int) -> Article:
    """Consumes the tree."""
    resolver = UrlResolver.for_document(root, url, source_size)
    stated, found = _search(root, options)
    if not found.length:
        raise NoContentError("The document has no text that could be an article.")
    finish(found.element, resolver, url, options)
    first_paragraph = next(found.element.iter("p"), None)
    if not stated.excerpt and first_paragraph is not None:
        stated.excerpt = text_of(first_paragraph).strip()
    text = text_of(found.element)
    return Article(
        title=stated.title,
        byline=stated.byline,
        excerpt=stated.excerpt,
        site_name=stated.site_name,
        published_time=stated.published_time,
        lang=root.get("lang"),
        dir=found.direction,
        content=inner_html(found.element),
        text_content=text,
        length=len(text),
    )


def article_element(root: Element, url: str | None) -> Element | None:
    """The article for noxa's renderers, which resolve links and read classes. Consumes the tree."""
    found = _search(root, Options())[1]
    return found.element if found.length else None


def _search(root: Element, options: Options) -> tuple[Stated, _Attempt]:
    linked = {} if options.disable_json_ld else linked_article(root)
    prepare(root)
    stated = read_stated(root, linked)
    for head in root.findall("head"):
        root.remove(head)
    attempts = []
    for rules in _STRICTEST_FIRST:
        attempts.append(_attempt(deepcopy(root), stated, rules, options))
        if attempts[-1].length >= max(options.char_threshold, 1):
            break
    return stated, max(attempts, key=lambda attempt: attempt.length)


def _attempt(root: Element, stated: Stated, rules: _Rules, options: Options) -> _Attempt:
    body = next(root.iterchildren("body"))
    paragraphs = Pruner(stated, strip_unlikely=rules.strip_unlikely).prune(root, body)
    texts = text_cache()
    scores = Scores(paragraphs, texts, weigh_names=rules.weigh_names)
    best = scores.best_container(options.nb_top_candidates)
    direction = _direction(body if best is None else best)
    article = root.makeelement("div")
    if best is None:
        body.attrib.clear()
        body.tag = "div"
    for part in [body] if best is None else scores.with_siblings(best):
        part.tag = part.tag if part.tag in _FREESTANDING_TAGS else "div"
        part.tail = None
        article.append(part)
    cleaner = Cleaner(article, texts, options, weigh_names=rules.weigh_names)
    cleaner.clean(conditionally=rules.clean_conditionally)
    length = texts[article].length
    page = body if best is None else article
    page.attrib.update({"id": "readability-page-1", "class": PAGE_CLASS})
    if page is article:
        article = root.makeelement("div")
        article.append(page)
    return _Attempt(article, length, direction)


def _direction(best: Element) -> str | None:
    parent, *above = best.iterancestors()
    nearest_first = (best, parent) if best.tag == "body" else (parent, best, *above)
    return next(filter(None, (element.get("dir") for element in nearest_first)), None)
