"""Tell the links that end a login, by their label or their markup."""

from __future__ import annotations

import re
from functools import lru_cache

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element, text_of

_MAX_LABEL_LENGTH = 60
_MAX_ICON_PARTS = 8
# Written without spaces, hyphens and apostrophes, as `_is_logout_label` compares them.
_LABELS = """
    (?:log|sign)(?:me)?(?:out|off)
        (?:now|everywhere|of(?:all|this|my|your)(?:devices?|sessions?|accounts?))?
    | endsession | abmelden | abmeldung | ausloggen | uitloggen | afmelden | logg?a?u[td]
    | (?:se|me)?d[ée]connecter | d[ée]connexion | fermer(?:la|ma)?session
    | cerrar(?:la)?sesi[óo]n | salir | desconectar(?:se)? | tanca(?:r)?(?:la)?sessió
    | sair | (?:terminar|encerrar|finalizar)(?:a)?sessão | esci | disconnetti(?:ti)? | deconectare
    | kirjauduulos | wyloguj(?:się)? | odhlásit(?:se)? | odhlásiť(?:sa)? | odjava | kijelentkezés
    | ç[ıi]k[ıi]ş(?:yap)? | oturumukapat | αποσ[ύυ]νδεση | atsijungti | logivälja
    | выйти(?:из(?:аккаунта|системы))? | выход | вийти | вихід | изход | одјава
    | تسجيل(?:ال)?خروج | خروج | התנתק(?:ות)? | יציאה | (?:लॉग|साइन)आउट | (?:লগ|সাইন)আউট
    | keluar | logkeluar | đăngxuất | ออกจากระบบ | ログアウト | サインアウト | ログオフ | 로그아웃
    | (?:安全)?退出(?:登[录錄陆入])? | 登出 | 注销(?:登录)? | 註銷
"""
# An icon font's ligature is text too, and stands before the label.
_LABEL = lazy_pattern(f"(?:logout|exittoapp)?(?:{_LABELS})", re.VERBOSE)
# What is in brackets is the user's name; empty ones mark a function in a manual.
_NOT_OF_LABEL = lazy_pattern(r"(?<=\S)\s*[(\[（][^)\]）]+[)\]）]\s*$|[^\w()\u0900-\u0e7f]|_")
_NAME = lazy_pattern(
    r"(?:(?<![A-Za-z])(?<!to-)(?i:log|sign)|(?<=[a-z])(?:Log|Sign))[-_]?(?i:out|off)(?![a-z])"
)


def is_logout_link(link: Element) -> bool:
    text = text_of(link).strip()
    if _is_logout_label(text) or _is_marked(link):
        return True
    # A link with no text says what it does through its icon.
    icons = zip(link.iterdescendants(), range(_MAX_ICON_PARTS), strict=False) if not text else ()
    return any(_is_marked(icon) for icon, _ in icons)


def _is_marked(element: Element) -> bool:
    for name, value in element.items():
        if name in ("class", "id"):
            lower = value.lower()
            if ("log" in lower or "sign" in lower) and _NAME.search(value):
                return True
        elif name in ("title", "aria-label", "alt") and _is_logout_label(value):
            return True
    return False


def _is_logout_label(label: str) -> bool:
    label = " ".join(label.split()) if len(label) > _MAX_LABEL_LENGTH else label
    return len(label) <= _MAX_LABEL_LENGTH and _matches_label(label)


@lru_cache(maxsize=4096)
def _matches_label(label: str) -> bool:
    """Most labels are those of a site's menus, which each of its pages repeats."""
    return _LABEL.fullmatch(_NOT_OF_LABEL.sub("", label.lower())) is not None
