"""The two steps of a brand analysis. The caller fetches between them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, urlsplit

from noxa.core.brand import Brand, Logo
from noxa.core.decoding import decode
from noxa.core.page import Metadata
from noxa.core.sites import bare_host, host_and_path, is_home_path
from noxa.core.source import Source, Unextractable
from noxa.core.urls import WEB_SCHEMES
from noxa.extraction.brand.cascade import apply_rules, declarations, resolved
from noxa.extraction.brand.logos import find_logo, list_logos, manifest_icons
from noxa.extraction.brand.owners import site_owners
from noxa.extraction.brand.palette import choose_palette
from noxa.extraction.brand.style_counts import StyleCounts
from noxa.extraction.brand.stylesheets import Rule, Stylesheets, holds
from noxa.extraction.brand.values import colours_in, first_font, font_name
from noxa.extraction.documents.decoding import decode_text
from noxa.extraction.documents.detect import detect_kind
from noxa.extraction.html.parsing import Element, document_title, parse_html
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.json_ld import Entity, Graph, text_value
from noxa.extraction.metadata.loose_json import read_value
from noxa.extraction.metadata.read import read_metadata
from noxa.extraction.metadata.titles import squeezed

MAX_STYLESHEETS = 40

_MAX_FONTS = 6
_MAX_NAME_WORDS = 3
_MIN_FONT_SHARE = 0.002
# With so few rules a stylesheet is the site's own, and with so little text scripts draw the page.
_FEW_RULES = 60
_LITTLE_TEXT = 200
_FONT_SERVICES = ("fonts.googleapis.com", "fonts.bunny.net")
_TAGLINE = re.compile(r"\s[-–—|·•:]\s|:\s")


def wanted_resources(page: Source, resources: list[Source]) -> list[str]:
    """The stylesheets and the manifest that are needed and not yet among the resources."""
    site = _Site(page, resources)
    is_due = site.manifest_url is not None and site.manifest_url not in site.fetched
    room = max(0, MAX_STYLESHEETS - len(resources))
    return [
        *([site.manifest_url] if site.manifest_url and is_due else []),
        *site.css.missing[:room],
    ]


def analyse(page: Source, resources: list[Source]) -> Brand:
    site = _Site(page, resources)
    root, resolver, manifest = site.root, site.resolver, site.manifest()
    metadata, structured_data = read_metadata(root, resolver, page.url)
    graph = Graph(structured_data)
    owners = site_owners(graph, page.url)
    name = _name(root, metadata, owners, manifest)
    shown_logo = find_logo(root, resolver, name)
    rules = list(site.css.rules())
    styles = StyleCounts(apply_rules(root, rules, resolver.base), shown_logo)
    is_telling = len(rules) <= _FEW_RULES or sum(styles.fonts.values()) < _LITTLE_TEXT
    spare_colours, spare_fonts = _declared(rules if is_telling else [], styles)
    logos = list_logos(root, resolver, shown_logo, styles.pictures, graph, owners)
    logos = _without_repeats(logos + manifest_icons(manifest, site.manifest_url))
    return Brand(
        name=name,
        colors=choose_palette(styles, list(_theme_colours(root, manifest)), spare_colours),
        fonts=_fonts(styles, [*spare_fonts, *_served_fonts(site.css.urls)]),
        logos=logos,
        logo_url=next((logo.url for logo in logos if logo.kind != "favicon"), None),
        favicon_url=metadata.favicon,
        og_image=metadata.image,
    )


class _Site:
    def __init__(self, page: Source, resources: list[Source]) -> None:
        if detect_kind(page) != "html":
            raise Unextractable("unsupported", "A brand is read from a web page, not a document.")
        self.root = parse_html(decode(page.body, page.content_type, page.url))
        self.resolver = UrlResolver.for_source(self.root, page)
        self.fetched = {resource.url or "": resource for resource in resources}
        self.css = Stylesheets(self.root, self.resolver, self.fetched)
        links = (
            e for e in self.root.iter("link") if "manifest" in e.get("rel", "").lower().split()
        )
        urls = (self.resolver.resolve(href) for link in links if (href := link.get("href")))
        self.manifest_url = next((u for u in urls if u and u.startswith(WEB_SCHEMES)), None)

    def manifest(self) -> dict[str, Any]:
        source = self.fetched.get(self.manifest_url or "-")
        fields = read_value(decode_text(source.body)) if source else None
        return fields if isinstance(fields, dict) else {}


def _name(
    root: Element, metadata: Metadata, owners: list[Entity], manifest: dict[str, Any]
) -> str | None:
    """What the site calls itself. Where that is a slogan, the name that its address bears out."""
    host, path = host_and_path(metadata.url)
    stated = [
        metadata.site_name,
        *(owner.get("name") for owner in owners),
        manifest.get("name"),
        manifest.get("short_name"),
    ]
    names = [_TAGLINE.split(name)[0] for name in map(text_value, stated) if name]
    if names and len(names[0].split()) <= _MAX_NAME_WORDS:
        return names[0]
    in_title = _TAGLINE.split(text_value(document_title(root.iter("title"))) or "")
    labels = set(map(squeezed, host.split(".")[:-1]))
    borne_out = [name for name in [*names, *in_title] if name and squeezed(name) in labels]
    home_title = in_title[:1] if is_home_path(path) else []
    domain = bare_host(host) if "." in host and host[-1].isalpha() else None
    return next(filter(None, [*borne_out, *names, *home_title, domain, in_title[-1]]), None)


def _theme_colours(root: Element, manifest: dict[str, Any]) -> Iterator[str]:
    for meta in root.iter("meta"):
        if meta.get("name", "").lower() == "theme-color" and holds(meta.get("media", "")):
            yield from colours_in(meta.get("content", "")[:200])
    yield from colours_in(str(manifest.get("theme_color", ""))[:200])


def _declared(rules: list[Rule], styles: StyleCounts) -> tuple[Counter[str], list[str]]:
    """The colours and fonts that the rules name, whether or not they apply to anything."""
    colours: Counter[str] = Counter()
    fonts: Counter[str | None] = Counter()
    for declaration in (d for rule in rules for d in declarations(rule.content, rule.url)):
        value = resolved(declaration.value, styles.variables)
        if declaration.name == "font-family":
            fonts[first_font(value, declaration.is_font_shorthand)] += 1
        else:
            colours.update(colours_in(value))
    return colours, [font for font, _ in fonts.most_common() if font]


def _fonts(styles: StyleCounts, spare: list[str]) -> list[str]:
    """Those that the text is set in or, where we see none, those that the page loads."""
    least = _MIN_FONT_SHARE * sum(styles.fonts.values())
    ranked = sorted(styles.fonts, key=lambda font: -styles.fonts[font])
    spellings: dict[str, str] = {}
    for font in [font for font in ranked if font and styles.fonts[font] >= least] or spare:
        spellings.setdefault(font.lower(), font)
    return list(spellings.values())[:_MAX_FONTS]


def _served_fonts(urls: list[str]) -> Iterator[str]:
    for url in urls:
        if host_and_path(url)[0] in _FONT_SERVICES:
            for families in parse_qs(urlsplit(url).query).get("family", ()):
                names = (font_name(family.partition(":")[0]) for family in families.split("|"))
                yield from filter(None, names)


def _without_repeats(logos: list[Logo]) -> list[Logo]:
    first: dict[str, Logo] = {}
    for logo in logos:
        first.setdefault(logo.url, logo)
    return list(first.values())
