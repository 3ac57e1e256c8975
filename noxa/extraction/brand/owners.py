"""The organisations in a page's JSON-LD that own the site, unlike those that it only lists."""

from __future__ import annotations

from noxa.extraction.metadata.declared import host_and_path
from noxa.extraction.metadata.json_ld import Entity, Graph, as_list, text_value, types_of
from noxa.extraction.metadata.titles import site_of

_KINDS = ("Organization", "Business", "Corporation", "Store", "Restaurant")
# Room for a language, as in /en-us/.
_MAX_HOME_PATH = 7


def site_owners(graph: Graph, url: str | None) -> list[Entity]:
    works = [*graph.of_type({"WebSite"}), *graph.subjects]
    publishers = [graph.follow(p) for work in works for p in as_list(work.get("publisher"))]
    others = graph.of_type({kind for kind in graph.types if kind.endswith(_KINDS)})
    return [
        *(publisher for publisher in publishers if isinstance(publisher, dict)),
        *(other for other in others if _may_own(other, url)),
    ]


def is_under(host: str, site: str) -> bool:
    """Whether the host is the site, with or without `www`, or one of its subdomains."""
    return f".{host}".endswith(f".{site.removeprefix('www.')}")


def _may_own(organisation: Entity, url: str | None) -> bool:
    host, path = host_and_path(url)
    if not host or site_of(None, host).is_mentioned(text_value(organisation.get("name")) or ""):
        return True
    if own_url := text_value(organisation.get("url")):
        own_host, own_path = host_and_path(own_url)
        is_this_site = not own_host or is_under(host, own_host)
        return is_this_site and len(own_path) <= _MAX_HOME_PATH
    # Directories and review sites describe a business on each of their inner pages.
    return len(path) <= _MAX_HOME_PATH or "Organization" in types_of(organisation)
