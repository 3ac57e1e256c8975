"""Text, addresses, code and TeX, each written so that markdown takes none of it for markup."""

from __future__ import annotations

import re

from noxa.core.patterns import lazy_pattern

_SUSPECTS = b"\\`*_[]<&~$|"
_WITHOUT_SUSPECTS = bytes.maketrans(_SUSPECTS, b"x" * len(_SUSPECTS))
# The ends of a text count as unsafe, since a delimiter may stand next to them.
_MARKUP = lazy_pattern(
    r"""[\\`*_\[\]<&~](?:
        (?<=`)
      | (?<=\\)(?![^!-/:-@\[-`{-~])                 # a backslash before punctuation
      | (?<=\*)(?:(?<!\ \*)|(?!\ ))                 # a star, unless between spaces
      | (?<=_)(?<![^\W_]_)(?:(?<!\ _)|(?!\ ))       # an underscore that could open
      | (?<=[^\W_]_)(?!_{0,8}[^\W_])                # or close, unlike one in snake_case
      | (?<=\[)(?:(?=\^)|(?<=\^\[))                 # a footnote
      | (?<=\])(?=\()                               # the middle of a link
      | (?<=<)(?=[A-Za-z/!?]|[^\s<>@]{0,64}@|$)     # a tag or an autolink
      | (?<=&)(?=\#?\w{1,32};)                      # an entity
      | (?<=~)(?:(?<![\ (]~)|(?![^~]))              # a tilde, unless it means "about"
    )""",
    re.VERBOSE,
)
_BRACKET = lazy_pattern(r"(\\.)|[\[\]]")
_CLOSING_DOLLAR = lazy_pattern(r"(?<! )\$(?!\d)")
_BACKTICKS = lazy_pattern(r"`+")
_URL_SUSPECTS = bytes([*range(0x21), *range(0x7F, 0xA1), *b"()<>\\|`&"])
_URL_SUSPECT = lazy_pattern(f"[{re.escape(_URL_SUSPECTS.decode('latin-1'))}]")
_WITHOUT_URL_SUSPECTS = bytes.maketrans(_URL_SUSPECTS, b"x" * len(_URL_SUSPECTS))
_ENTITY = lazy_pattern(r"&#?\w+;")
_PAIRED_PARENTHESES = lazy_pattern(r"[^()]*(?:\([^()]*\)[^()]*)*")
_PLAIN_URL = lazy_pattern(r"https?://[!#%&'+-;=?-Z_a-z]+")
_TAG_START = lazy_pattern(r"<(?=[A-Za-z/!?])")
_UNESCAPED_DOLLAR = lazy_pattern(r"\\.?|\$", re.S)
_NOT_LABEL = lazy_pattern(r"[^\w-]+")


def is_plain(text: str) -> bool:
    """Whether nothing in the text could be markup. Translating is far quicker than a search."""
    encoded = text.encode()
    return encoded.translate(_WITHOUT_SUSPECTS) == encoded


def escape(text: str, dollars: bool, in_brackets: bool = False) -> str:
    if is_plain(text):
        return text
    text = _MARKUP.sub(_backslashed, text)
    if in_brackets and ("[" in text or "]" in text):
        text = _BRACKET.sub(lambda match: match[1] or _backslashed(match), text)
    return text.replace("$", r"\$") if dollars else text


def escape_whole_line(text: str) -> str:
    """A delimiter that is alone of its kind in the line has nothing to pair with."""
    alone = [mark for mark in "*_~`" if text.count(mark) == 1 and (mark, text[0]) != ("*", "*")]
    escaped = _MARKUP.sub(lambda match: match[0] if match[0] in alone else "\\" + match[0], text)
    return escaped.replace("$", r"\$") if pairs_dollars(text) else escaped


def pairs_dollars(text: str) -> bool:
    first = text.find("$")
    return first >= 0 and ("$$" in text or _CLOSING_DOLLAR.search(text, first + 1) is not None)


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def write_url(url: str) -> str:
    """The URL as a link's destination."""
    if (encoded := url.encode()).translate(_WITHOUT_URL_SUSPECTS) == encoded:
        return url
    kept = "" if _ENTITY.search(url) else "&"
    kept += "()" if _PAIRED_PARENTHESES.fullmatch(url) else ""

    def replace(match: re.Match[str]) -> str:
        if (mark := match[0]) in kept:
            return mark
        return "\\" + mark if mark in "()&" else "".join(f"%{byte:02X}" for byte in mark.encode())

    return _URL_SUSPECT.sub(replace, url)


def bare_link(url: str) -> str:
    return f"<{url}>" if _PLAIN_URL.fullmatch(url) else f"[]({write_url(url)})"


def write_tex(tex: str) -> str:
    """TeX with the same meaning that neither ends its dollars nor reads as HTML or a link."""
    tex = _TAG_START.sub("< ", tex).replace("](", "] (").replace("`", r"\lq ")
    return _UNESCAPED_DOLLAR.sub(lambda m: {"$": r"\$", "\\": ""}.get(m[0], m[0]), tex).strip()


def write_label(label: str) -> str:
    return f"[^{_NOT_LABEL.sub('-', label) or '-'}]"


def code_span(code: str) -> str:
    if not code:
        return ""
    if "`" not in code and code[0] != " ":
        return f"`{code}`"
    fence = "`" * (longest_backticks(code) + 1)
    return f"{fence} {code} {fence}"


def longest_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text))) if "`" in text else 0
