"""The organisations in a page's JSON-LD that own the site, unlike those that it only lists."""

from __future__ import annotations

from noxa.core.sites import host_and_path, is_home_path, is_same_site
from noxa.extraction.metadata.json_ld import Entity, Graph, as_list, text_value, types_of
from noxa.extraction.metadata.titles import site_of

_KINDS = ("Organization", "Business", "Corporation", "Store", "Restaurant")


def site_owners(graph: Graph, url: str | None) -> list[Entity]:
    works = [*graph.of_type({"WebSite"}), *graph.subjects]
    publishers = [graph.follow(p) for work in works for p in as_list(work.get("publisher"))]
    others = graph.of_type({kind for kind in graph.types if kind.endswith(_KINDS)})
    return [
        *(publisher for publisher in publishers if isinstance(publisher, dict)),
        *(other for other in others if _may_own(other, url)),
    ]


def _may_own(organisation: Entity, url: str | None) -> bool:
    host, path = host_and_path(url)
    if not host or site_of(None, host).is_mentioned(text_value(organisation.get("name")) or ""):
        return True
    if own_url := text_value(organisation.get("url")):
        own_host, own_path = host_and_path(own_url)
        is_this_site = not own_host or is_same_site(host, own_host, with_subdomains=True)
        return is_this_site and is_home_path(own_path)
    # Directories and review sites describe a business on each of their inner pages.
    return is_home_path(path) or "Organization" in types_of(organisation)
