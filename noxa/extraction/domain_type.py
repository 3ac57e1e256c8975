"""What kind of page this is, from its address and its markup."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from noxa.extraction.metadata.dates import path_date
from noxa.extraction.metadata.declared import MetaTags, host_and_path
from noxa.extraction.metadata.json_ld import ARTICLE_TYPES, Graph
from noxa.extraction.parsing import Element, text_of
from noxa.page import DomainType

Clue = tuple[DomainType | None, float]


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
    e_commerce="product products shop store cart checkout collections dp itm produkt produit producto",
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
_WORD = re.compile(r"[a-z]+")
_MIN_EVIDENCE = 2.0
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
    for kind, weight in sorted(clue for clue in clues if clue[0]):
        evidence[kind] += weight  # type: ignore[index, assignment]
    for kind, total in evidence.most_common(1):
        if total >= _MIN_EVIDENCE:
            return kind
    return _by_structure(root)


def _address_clues(labels: list[str], path: str) -> Iterator[Clue]:
    if len(labels) > 2:
        kind = _SUBDOMAINS.get(labels[0])
        yield kind, 2.1 if kind in ("article", "e_commerce") else 5
    for segment in path.lower().split("/"):
        kind = _SEGMENTS.get(segment)
        yield kind, 4.5 if kind in ("documentation", "forum") else 2.5
    if path_date(path):
        yield "article", 2.2


def _markup_clues(root: Element, graph: Graph) -> Iterator[Clue]:
    for name in graph.types:
        kind = _SCHEMA_TYPES.get(name)
        yield kind, 3 if kind == "article" else 4  # type: ignore[misc]
    meta = MetaTags(root.iter("meta"))
    for generator in meta.all("generator"):
        for word in _WORD.findall(generator.lower()):
            yield _GENERATORS.get(word), 6
    declared_type = (meta.first("og:type") or "").lower()
    if "product" in declared_type or meta.first("product:price:amount", "og:price:amount", "price"):
        yield "e_commerce", 3.5
    elif declared_type == "article":
        yield "article", 2
    if meta.first("article:published_time", "citation_title"):
        yield "article", 2.05
    for frame in (root, *root.iterchildren("body")):
        for word in _WORD.findall(f"{frame.get('id', '')} {frame.get('class', '')}".lower()):
            yield _FRAME_WORDS.get(word), 2.3


def _by_structure(root: Element) -> DomainType:
    articles = list(islice(root.iter("article"), 2))
    if len(articles) == 1 and len(text_of(articles[0])) >= _ARTICLE_CHARACTERS:
        return "article"
    return "generic"
