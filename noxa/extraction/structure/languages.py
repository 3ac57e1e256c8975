"""The language of a block of code, as its markup or that of its wrappers states it."""

from __future__ import annotations

from functools import lru_cache
from itertools import islice

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element

_LANGUAGE_CLASS = lazy_pattern(
    r"(?:^|\s)(?:(?:language|lang|highlight-source|highlight-text|highlight|mw-highlight-lang|src)-"
    r"|brush:\s*|lang:|sourceCode\s+)([A-Za-z][\w+#]*(?:-(?:session|repl|c|sharp))?)"
)
_LANGUAGE_ATTRIBUTES = (
    "data-lang",
    "data-language",
    "data-code-language",
    "data-enlighter-language",
)
_LANGUAGE_NAME = lazy_pattern(r"[a-z][\w+#.-]{0,24}")
_NO_LANGUAGE = frozenset(
    "default none nohighlight undefined null auto generic wrapper container block code".split()
)
_BARE_LANGUAGES = frozenset(
    """bash c clojure console cpp csharp css dart diff dockerfile elixir erlang go graphql haskell
    html ini java javascript js json jsx julia kotlin lean lisp lua makefile markdown matlab nginx
    objectivec ocaml perl php powershell py python r ruby rust scala scheme scss sh shell sql swift
    toml ts tsx typescript xml yaml yml zig zsh""".split()
)
_MAX_WRAPPER_LEVELS = 8


def language_of(element: Element) -> str | None:
    own = [*islice(element.iterdescendants("code"), 1), element] if len(element) else [element]
    for candidate in own:
        if language := _stated_language(candidate, is_own=True):
            return language
    for wrapper in islice(element.iterancestors(), _MAX_WRAPPER_LEVELS):
        if wrapper.tag in ("body", "html", "article", "main", "section"):
            break
        if language := _stated_language(wrapper, is_own=False):
            return language
    return None


def _stated_language(element: Element, is_own: bool) -> str | None:
    for name, value in element.items():
        if name == "class":
            language = _language_in_class(value, is_own)
        elif name in _LANGUAGE_ATTRIBUTES or name == "language":
            language = _usable(value.lower(), is_own)
        else:
            language = value if name == "lang" and value in _BARE_LANGUAGES else None
        if language:
            return language
    return None


@lru_cache(maxsize=1024)
def _language_in_class(classes: str, is_own: bool) -> str | None:
    for stated in _LANGUAGE_CLASS.findall(classes):
        if language := _usable(stated.lower(), is_own):
            return language
    names = classes.lower().split()
    is_highlighter = is_own or "highlight" in names
    return next((name for name in names if name in _BARE_LANGUAGES and is_highlighter), None)


def _usable(language: str, is_own: bool) -> str | None:
    # On a wrapper, "lang-en" is more likely the language of the prose.
    is_human = (
        not is_own and len(language.partition("-")[0]) == 2 and language not in _BARE_LANGUAGES
    )
    is_name = _LANGUAGE_NAME.fullmatch(language) and language not in _NO_LANGUAGE
    return language if is_name and not is_human else None
