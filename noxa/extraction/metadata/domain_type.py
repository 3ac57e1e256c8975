"""What kind of page this is, from its address and its markup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from noxa.core.page import DomainType
from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import text_of
from noxa.extraction.metadata.dates import path_date
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.json_ld import ARTICLE_TYPES

# A kind and how strongly something points to it. The same clue twice counts once.
Clue = tuple[DomainType, int]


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
_SHOP = lazy_pattern(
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
_SCHEMA_TYPES = _table(article=" ".join(ARTICLE_TYPES)) | _table(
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
_WORD = lazy_pattern(r"[a-z]+")
_MIN_EVIDENCE = 20
_ARTICLE_CHARACTERS = 500


def kind_of_page(declared: Declared) -> DomainType:
    """A well-known host decides alone. Otherwise the kind with the most evidence wins."""
    if kind := _kind_of_host(declared.host):
        return kind
    evidence: dict[DomainType, int] = {}
    clues = {*_address_clues(declared.host, declared.path), *_markup_clues(declared)}
    for kind, weight in sorted(clues):
        evidence[kind] = evidence.get(kind, 0) + weight
    if evidence and max(evidence.values()) >= _MIN_EVIDENCE:
        return max(evidence, key=evidence.__getitem__)
    articles = declared.elements["article"]
    is_one_article = len(articles) == 1 and len(text_of(articles[0])) >= _ARTICLE_CHARACTERS
    return "article" if is_one_article else "generic"


@lru_cache(maxsize=256)
def _kind_of_host(host: str) -> DomainType | None:
    labels = host.split(".")
    for start in range(len(labels) - 1):
        if kind := _HOSTS.get(".".join(labels[start:])):
            # The other subdomains of a code host are its blog, help and marketing pages.
            return (
                None if kind == "git_hub" and start and labels[0] not in ("www", "gist") else kind
            )
    return "e_commerce" if _SHOP.fullmatch(host) else None


def _address_clues(host: str, path: str) -> Iterator[Clue]:
    if host.count(".") > 1 and (kind := _SUBDOMAINS.get(host.partition(".")[0])):
        yield kind, 21 if kind in ("article", "e_commerce") else 50
    for kind in _kinds(_SEGMENTS, path.lower().split("/")):
        yield kind, 45 if kind in ("documentation", "forum") else 25
    if path_date(path):
        yield "article", 22


def _markup_clues(declared: Declared) -> Iterator[Clue]:
    root, meta = declared.root, declared.meta
    for kind in _kinds(_SCHEMA_TYPES, declared.graph.types):
        yield kind, 30 if kind == "article" else 40
    for kind in _kinds(_GENERATORS, _words(meta.all("generator"))):
        yield kind, 60
    declared_type = (meta.first("og:type") or "").lower()
    if "product" in declared_type or meta.first("product:price:amount", "og:price:amount"):
        yield "e_commerce", 35
    elif declared_type == "article":
        # Blog software says this of every page, so it takes another clue.
        yield "article", 15
    if meta.first("article:published_time", "citation_title"):
        yield "article", 20
    frames = (root, *root.iterchildren("body"))
    names = [frame.get(key, "") for frame in frames for key in (b"id", b"class")]
    for kind in _kinds(_FRAME_WORDS, _words(names)):
        yield kind, 23


def _kinds(table: dict[str, DomainType], words: Iterable[str]) -> Iterator[DomainType]:
    return filter(None, map(table.get, words))


def _words(texts: list[str]) -> list[str]:
    return _WORD.findall(" ".join(texts).lower())
