"""The site's own logo among a page's pictures, and its icons."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from lxml import etree

from noxa.core.brand import Logo, LogoKind
from noxa.core.sites import bare_host, host_and_path, is_home_path, is_same_site
from noxa.extraction.html.conventions import LOGO_NAME
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver, is_safe
from noxa.extraction.metadata.json_ld import Entity, Graph, as_list, text_value
from noxa.extraction.metadata.titles import squeezed

_MAX_PICTURES = 300
_FIRST_PICTURES = 2
_MIN_SCORE = 4
_MAX_DRAWING_BYTES = 24_000
_LOGO = re.compile(rf"{LOGO_NAME.pattern}|brand(?!s)|site-title")
_OTHERS = re.compile(
    r"partner|client|customer|sponsor|payment|badge|award|carousel|slider|marquee|logos|cookie"
    r"|social|avatar|search|hamburger|chevron|arrow|close|\bflag"
)
# HTML parsers lose the capitals that SVG needs. Anything else could run or fetch something.
_SHAPES = frozenset("path circle rect ellipse polygon polyline line".split())
_DRAWN = {
    name.lower(): name
    for name in [*_SHAPES, *"svg g defs linearGradient radialGradient stop clipPath mask".split()]
}
_DRAWING_ATTRIBUTES = {
    name.lower(): name
    for name in """viewBox width height d x y x1 y1 x2 y2 cx cy r rx ry points transform id fill
    fill-rule fill-opacity stroke stroke-width stroke-linecap stroke-linejoin opacity clip-path
    clip-rule mask offset stop-color stop-opacity gradientUnits gradientTransform""".split()
}


def find_logo(root: Element, resolver: UrlResolver, name: str | None) -> Element | None:
    """The `img` or `svg` that most looks like the site's logo, and not like a customer's."""
    host = host_and_path(resolver.base)[0]
    names = {squeezed(name or ""), squeezed(bare_host(host).rpartition(".")[0])} - {""}
    pictures = islice(root.iter("img", "svg"), _MAX_PICTURES)
    scored = [
        (_score(picture, resolver, names) + (place < _FIRST_PICTURES), picture)
        for place, picture in enumerate(pictures)
    ]
    score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    return best if score >= _MIN_SCORE else None


def list_logos(
    root: Element,
    resolver: UrlResolver,
    shown: Element | None,
    backgrounds: Mapping[Element, str],
    graph: Graph,
    owners: list[Entity],
) -> list[Logo]:
    """The best first."""
    addresses: list[tuple[str | None, LogoKind]] = []
    if shown is not None and shown.tag == "img":
        addresses.append((_source(shown), "logo"))
    addresses += [(address, "logo") for address in _declared(graph, owners)]
    if shown is None:
        addresses += [(address, "logo") for address in islice(backgrounds.values(), 1)]
    logos = [Logo(url, kind) for href, kind in addresses if (url := safe_address(href, resolver))]
    if shown is not None and shown.tag == "svg" and (drawing := _as_data_url(shown)):
        logos.append(Logo(drawing, "svg"))
    return logos + sorted(_icons(root, resolver), key=lambda logo: logo.kind)


def manifest_icons(manifest: dict[str, Any], url: str | None) -> list[Logo]:
    """The largest one."""
    icons = [icon for icon in as_list(manifest.get("icons")) if isinstance(icon, dict)]
    largest = max(icons, key=lambda icon: _size(str(icon.get("sizes"))), default={})
    address = safe_address(text_value(largest.get("src")), UrlResolver(url))
    return [Logo(address, "manifest-icon")] if address else []


def safe_address(href: str | None, resolver: UrlResolver) -> str | None:
    url = resolver.resolve(href) if href and href.strip() else None
    return url if url and is_safe(url) else None


def _score(picture: Element, resolver: UrlResolver, names: set[str]) -> float:
    if picture.tag == "img" and not _source(picture):
        return 0
    ancestors = list(picture.iterancestors())
    file_name = (_source(picture) or "").partition("?")[0].rpartition("/")[2]
    own = f"{_labels(picture)} {file_name}".lower()
    around = " ".join(map(_labels, ancestors[:3])).lower()
    link = next((element for element in ancestors[:4] if element.tag == "a"), None)
    leads_home = link is not None and _is_home(link.get("href"), resolver)
    in_header = any(
        e.tag in ("header", "nav") or "header" in e.get("class", "") for e in ancestors[:-2]
    )
    is_named = any(name in squeezed(own) for name in names)
    is_called_logo = bool(_LOGO.search(own) or _LOGO.search(around))
    if not is_called_logo and not (leads_home and (in_header or is_named)):
        return 0
    score = 3 * is_called_logo + 3 * leads_home + 2 * in_header + 1.5 * is_named
    is_elsewhere = link is not None and not leads_home
    return score - 2 * is_elsewhere - 3 * bool(_OTHERS.search(f"{own} {around}"))


def _labels(element: Element) -> str:
    if element.tag in ("html", "body"):
        return ""
    return " ".join(element.get(key, "") for key in ("class", "id", "alt", "aria-label", "title"))


def _is_home(href: str | None, resolver: UrlResolver) -> bool:
    if not href or href.startswith("#"):
        return False
    host, path = host_and_path(resolver.resolve(href))
    own_host = host_and_path(resolver.base)[0]
    is_own = not own_host or is_same_site(own_host, host, with_subdomains=True)
    return is_own and is_home_path(path)


def _source(image: Element) -> str | None:
    """Lazy pictures keep their address aside, and show a placeholder at first."""
    keys = ("data-src", "data-lazy-src", "src", "srcset", "data-srcset")
    values = ((key, image.get(key, "").strip()) for key in keys)
    addresses = (
        value.split()[0].rstrip(",") if "srcset" in key else value for key, value in values if value
    )
    return next((address for address in addresses if not address.startswith("data:")), None)


def _declared(graph: Graph, owners: list[Entity]) -> Iterator[str | None]:
    for owner in owners:
        for logo in map(graph.follow, as_list(owner.get("logo"))):
            is_object = isinstance(logo, dict)
            yield text_value(logo.get("url") or logo.get("contentUrl") if is_object else logo)


def _icons(root: Element, resolver: UrlResolver) -> Iterator[Logo]:
    """The largest of each kind."""
    by_kind: dict[LogoKind, list[Element]] = {"apple-touch-icon": [], "favicon": []}
    for link in root.iter("link"):
        relation = link.get("rel", "").lower()
        if "apple-touch-icon" in relation or "icon" in relation.split():
            by_kind["apple-touch-icon" if "apple" in relation else "favicon"].append(link)
    for kind, links in by_kind.items():
        links.sort(key=lambda link: -_size(link.get("sizes", "")))
        urls = filter(None, (safe_address(link.get("href"), resolver) for link in links))
        yield from (Logo(url, kind) for url in islice(urls, 1))


def _size(sizes: str) -> int:
    return max(map(int, re.findall(r"\d{1,5}", sizes)), default=0)


def _as_data_url(drawing: Element) -> str | None:
    def copy(element: Element) -> Element:
        copied = etree.Element(_DRAWN[str(element.tag)])
        for key, value in element.items():
            if key in _DRAWING_ATTRIBUTES and "url(" not in value.lower().replace("url(#", ""):
                copied.set(_DRAWING_ATTRIBUTES[str(key)], value)
        copied.extend(copy(child) for child in element if child.tag in _DRAWN)
        return copied

    clean = copy(drawing)
    clean.set("xmlns", "http://www.w3.org/2000/svg")
    markup = etree.tostring(clean)
    if len(markup) > _MAX_DRAWING_BYTES or not any(e.tag in _SHAPES for e in clean.iter()):
        return None
    return "data:image/svg+xml;base64," + b64encode(markup).decode()
