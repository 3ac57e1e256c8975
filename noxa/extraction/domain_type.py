"""What kind of page this is, from its address and its markup."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lxml import etree

from noxa.extraction.metadata.dates import path_date
from noxa.extraction.metadata.declared import MetaTags, host_and_path
from noxa.extraction.metadata.json_ld import ARTICLE_TYPES, Graph
from noxa.extraction.parsing import Element, text_of
from noxa.page import DomainType

# A kind and how strongly something points to it. The same clue twice counts once.
Clue = tuple[DomainType | None, int]


def _table(**words: str) -> dict[str, DomainType]:
    return {word: kind for kind, listed in words.items() for word in listed.split()}  # type: ignore[misc]


# A host matches itself and its subdomains, and the longest match decides.
_HOSTS = _table(
    git_hub="github.com gitlab.com",
    documentation="""docs.github.com docs.gitlab.com readthedocs.io readthedocs.org gitbook.io
    docs.rs pkg.go.dev hexdocs.pm developer.mozilla.org learn.microsoft.com""",
    forum="""reddit.com news.ycombinator.com stackoverflow.com stackexchange.com superuser.com
    serverfault.com askubuntu.com mathoverflow.net quora.com lobste.rs""",
    social="""twitter.com x.com facebook.com instagram.com linkedin.com tiktok.com threads.net
    threads.com bsky.app mastodon.social pinterest.com youtube.com vk.com weibo.com""",
    article="medium.com substack.com wikipedia.org dev.to blogspot.com",
)
# Shops that have a domain in every country.
_SHOP = re.compile(
    r"(?:www\.|m\.|smile\.)?(?:amazon|ebay|etsy|aliexpress|walmart)(?:\.com?)?\.[a-z]{2,3}"
)
_SUBDOMAINS = _table(
    documentation="docs doc documentation developer developers devdocs wiki manual help reference",
    forum="forum forums community discuss discussion discussions discourse boards answers foro",
    e_commerce="shop store",
    article="blog blogs news magazine",
)
_SEGMENTS = _table(
    documentation="docs doc documentation reference api-reference manual manuals handbook apidocs",
    forum="""forum forums thread threads discussion discussions questions viewtopic.php foro
    showthread.php viewforum.php forumdisplay.php""",
    e_commerce="""product products shop store cart checkout collections dp itm produkt produit
    producto""",
    article="blog blogs article articles news post posts story stories artikel noticias opinion",
)
_GENERATORS = _table(
    documentation="""sphinx docutils mkdocs docusaurus vitepress vuepress gitbook mdbook rustdoc
    doxygen javadoc docbook antora starlight mintlify docfx exdoc pdoc""",
    forum="discourse phpbb vbulletin xenforo mybb flarum nodebb",
    social="mastodon",
)
_SCHEMA_TYPES = dict.fromkeys(ARTICLE_TYPES, "article") | _table(
    documentation="APIReference",
    forum="DiscussionForumPosting QAPage",
    social="SocialMediaPosting",
    e_commerce="Product ProductGroup IndividualProduct OfferCatalog",
    article="Recipe",
)
# Words in the id and class of the outermost elements, where site software leaves its name.
_FRAME_WORDS = _table(
    documentation="docs documentation wy sphinxsidebar rustdoc mediawiki",
    forum="phpbb xf vbulletin ipsapp discourse forum forums bbpress thread viewtopic discussion",
    e_commerce="product catalog collection pdp plp",
    article="post postid article",
)
_TELLING_TAGS = etree.XPath(
    "head/meta[@name='generator' or @name='Generator' or @name='citation_title'"
    " or @property='og:type' or @property='article:published_time'"
    " or contains(@property, ':price:')]"
)
_WORD = re.compile(r"[a-z]+")
_MIN_EVIDENCE = 20
_ARTICLE_CHARACTERS = 500


def classify(root: Element, url: str | None, structured_data: list[Any]) -> DomainType:
    """A well-known host decides alone. Otherwise the kind with the most evidence wins."""
    host, path = host_and_path(url)
    labels = host.split(".")
    for start in range(len(labels) - 1):
        if kind := _HOSTS.get(".".join(labels[start:])):
            return kind
    if _SHOP.fullmatch(host):
        return "e_commerce"
    evidence: Counter[DomainType] = Counter()
    clues = {*_address_clues(labels, path), *_markup_clues(root, Graph(structured_data))}
    for kind, weight in sorted((kind, weight) for kind, weight in clues if kind):
        evidence[kind] += weight
    for kind, total in evidence.most_common(1):
        if total >= _MIN_EVIDENCE:
            return kind
    return "article" if _has_one_article(root) else "generic"


def _address_clues(labels: list[str], path: str) -> Iterator[Clue]:
    if len(labels) > 2:
        kind = _SUBDOMAINS.get(labels[0])
        yield kind, 21 if kind in ("article", "e_commerce") else 50
    for segment in path.lower().split("/"):
        kind = _SEGMENTS.get(segment)
        yield kind, 45 if kind in ("documentation", "forum") else 25
    if path_date(path):
        yield "article", 22


def _markup_clues(root: Element, graph: Graph) -> Iterator[Clue]:
    for name in graph.types:
        kind = _SCHEMA_TYPES.get(name)
        yield kind, 30 if kind == "article" else 40  # type: ignore[misc]
    meta = MetaTags(_TELLING_TAGS(root))
    for generator in meta.all("generator"):
        for word in _WORD.findall(generator.lower()):
            yield _GENERATORS.get(word), 60
    declared_type = (meta.first("og:type") or "").lower()
    if "product" in declared_type or meta.first("product:price:amount", "og:price:amount"):
        yield "e_commerce", 35
    elif declared_type == "article":
        # Blog software says this of every page, so it takes another clue.
        yield "article", 15
    if meta.first("article:published_time", "citation_title"):
        yield "article", 20
    for frame in (root, *root.iterchildren("body")):
        for word in _WORD.findall(f"{frame.get('id', '')} {frame.get('class', '')}".lower()):
            yield _FRAME_WORDS.get(word), 23


def _has_one_article(root: Element) -> bool:
    articles = list(islice(root.iter("article"), 2))
    return len(articles) == 1 and len(text_of(articles[0])) >= _ARTICLE_CHARACTERS
