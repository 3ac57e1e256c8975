"""Recognise the pages that bot-protection services send in place of the real one."""

from __future__ import annotations

from itertools import islice

from lxml import etree

from noxa.core.patterns import lazy_pattern
from noxa.core.source import challenge_message
from noxa.extraction.html.parsing import Element, document_title

# A challenge says little. A longer page with the same words is a page about challenges.
_MAX_CHALLENGE_WORDS = 250
# These services also plant scripts in real pages, so a mark counts only where the page is bare.
_MAX_BARE_WORDS = 40

_TITLES = {
    "Cloudflare": r"just a moment|attention required! \| cloudflare|please wait\W* \| cloudflare"
    r"|access denied \| .* used cloudflare to restrict access",
    "DDoS-Guard": r"ddos-guard",
    "Imperva": r"pardon our interruption",
    "HUMAN": r"access to this page has been denied",
    "Sucuri": r"sucuri website firewall - access denied",
    "Vercel": r"vercel security checkpoint",
    "Anubis": r"making sure you.re not a bot",
    "Radware": r"radware (bot manager )?(captcha|block)( page)?",
    "Fastly": r"client challenge",
    "the site": r"robot (check|challenge screen)|(are you a )?robot or human"
    r"|are you a (robot|human)|(human|bot) verification|checking your browser",
}
# Each starts with plain words, which makes the search for it quick.
_SENTENCES = {
    r"enable javascript and cookies to continue": "Cloudflare",
    r"needs to review the security of your connection": "Cloudflare",
    r"checking (your browser before accessing|if the site connection is secure)": "Cloudflare",
    r"you have been blocked.{0,1500}cloudflare ray id": "Cloudflare",
    r"request unsuccessful\. incapsula incident id": "Imperva",
    r"you don.t have permission to access .{0,500}reference #\d+\.[0-9a-f]+\.": "Akamai",
    r"please enable js and disable any ad ?blocker": "DataDome",
    r"press (&|and) hold to confirm you are a human": "HUMAN",
    r"the requested url was rejected\. please consult with your administrator": "F5",
    r"our systems have detected unusual traffic from your computer network": "Google",
    r"we just need to make sure you.re not a robot": "the site",
    r"verify(ing (that )?you are human| (that )?you are (a )?human by completing)": "the site",
}
_MARKS = {
    r"_cf_chl_opt": "Cloudflare",
    r"cf-browser-verification": "Cloudflare",
    r"captcha-delivery\.com": "DataDome",
    r"px-captcha": "HUMAN",
    r"<iframe[^>]{0,200}_incapsula_resource": "Imperva",
    r"gokuprops": "AWS WAF",
    r"sec-if-cpt-container": "Akamai",
    r"sucuri_cloudproxy_js": "Sucuri",
    r"anubis_challenge": "Anubis",
    r"\.well-known/sgcaptcha": "SiteGround",
}
_PATTERNS = {source: lazy_pattern(source) for source in (*_TITLES.values(), *_SENTENCES, *_MARKS)}
_ALL_TEXT = etree.XPath("body/descendant::text()", smart_strings=False)
_VISIBLE_TEXT = etree.XPath(
    "body/descendant::text()[not(parent::script or parent::style)]", smart_strings=False
)
# A challenge has no menus, and counting links spares most real pages the rest of the work.
_MAX_CHALLENGE_LINKS = 25


def detect_challenge(root: Element, word_count: int) -> str | None:
    """A sentence that says who blocked the request, or None for a real page."""
    if word_count > _MAX_CHALLENGE_WORDS or _has_many_links(root):
        return None
    service = _challenger(root)
    return challenge_message(service) if service else None


def _has_many_links(root: Element) -> bool:
    return next(islice(root.iter("a"), _MAX_CHALLENGE_LINKS, None), None) is not None


def _challenger(root: Element) -> str | None:
    has_code = next(root.iter("script", "style"), None) is not None
    words = " ".join((_VISIBLE_TEXT if has_code else _ALL_TEXT)(root)).lower().split()
    if len(words) > _MAX_CHALLENGE_WORDS:
        return None
    title = " ".join(document_title(root.iter("title")).lower().split()).rstrip(".!?… ")
    for service, pattern in _TITLES.items():
        if _PATTERNS[pattern].fullmatch(title):
            return service
    if service_in_text := _first_match(_SENTENCES, " ".join(words)):
        return service_in_text
    if len(words) > _MAX_BARE_WORDS:
        return None
    return _first_match(_MARKS, etree.tostring(root, encoding="unicode", method="html").lower())


def _first_match(patterns: dict[str, str], text: str) -> str | None:
    for pattern, service in patterns.items():
        if _PATTERNS[pattern].search(text):
            return service
    return None
