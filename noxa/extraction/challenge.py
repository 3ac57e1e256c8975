"""Recognise the pages that bot-protection services send in place of the real one."""

from __future__ import annotations

import re
from itertools import islice

from lxml import etree

from noxa.extraction.parsing import Element
from noxa.extraction.source import challenge_message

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
_SENTENCES = {
    "Cloudflare": r"enable javascript and cookies to continue"
    r"|needs to review the security of your connection"
    r"|checking (your browser before accessing|if the site connection is secure)"
    r"|you have been blocked.{0,1500}cloudflare ray id",
    "Imperva": r"request unsuccessful\. incapsula incident id",
    "Akamai": r"you don.t have permission to access .{0,500}reference #\d+\.[0-9a-f]+\.",
    "DataDome": r"please enable js and disable any ad ?blocker",
    "HUMAN": r"press (&|and) hold to confirm you are a human",
    "F5": r"the requested url was rejected\. please consult with your administrator",
    "Google": r"our systems have detected unusual traffic from your computer network",
    "the site": r"we just need to make sure you.re not a robot|verifying (that )?you are human"
    r"|verify (that )?you are (a )?human by completing",
}
_MARKS = {
    "Cloudflare": r"_cf_chl_opt|cf-browser-verification",
    "DataDome": r"captcha-delivery\.com",
    "HUMAN": r"px-captcha",
    "Imperva": r"<iframe[^>]{0,200}_incapsula_resource",
    "AWS WAF": r"gokuprops",
    "Akamai": r"sec-if-cpt-container",
    "Sucuri": r"sucuri_cloudproxy_js",
    "Anubis": r"anubis_challenge",
    "SiteGround": r"\.well-known/sgcaptcha",
}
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
    words = " ".join(_VISIBLE_TEXT(root)).lower().split()
    if len(words) > _MAX_CHALLENGE_WORDS:
        return None
    title = " ".join((root.findtext(".//title") or "").lower().split()).rstrip(".!?… ")
    for service, pattern in _TITLES.items():
        if re.fullmatch(pattern, title):
            return service
    if service_in_text := _first_match(_SENTENCES, " ".join(words)):
        return service_in_text
    if len(words) > _MAX_BARE_WORDS:
        return None
    return _first_match(_MARKS, etree.tostring(root, encoding="unicode", method="html").lower())


def _first_match(patterns: dict[str, str], text: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.search(pattern, text)), None)
