"""Text and queries as SQLite's full-text index needs them, in scripts with or without spaces."""

from __future__ import annotations

import re
import unicodedata

from noxa.core.scripts import UNSPACED

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"

# Hangul too, whose particles join the word.
_UNSPACED_RUN = re.compile(f"[{UNSPACED}\uac00-\ud7a3]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,2000}\)")
_MAX_TERMS = 64
# In reference text these are rare enough to outrank the words that a question is about.
_QUESTION_WORDS = frozenset(
    """a about an and are can could did do does for from how i in is it me my of on or should that
    the this to was we what when where which who why with would you""".split()
)


def indexed_form(text: str) -> str:
    """Each character of an unspaced script becomes a word, and link targets are left out."""
    text = _LINK_TARGET.sub("]", text)
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def match_expression(query: str) -> str:
    """Any of the query's words. All of it is quoted, so that none of it is FTS5 syntax."""
    query = unicodedata.normalize("NFKC", query.encode("utf-8", "replace").decode())
    words = _UNSPACED_RUN.sub(" ", query).replace('"', " ").replace("\0", " ").split()
    terms = [word for word in words if word.strip("?,.").lower() not in _QUESTION_WORDS] or words
    for run in _UNSPACED_RUN.findall(query):
        terms += [" ".join(run[start : start + 2]) for start in range(max(len(run) - 1, 1))]
    terms = [term for term in dict.fromkeys(terms) if any(map(str.isalnum, term))][:_MAX_TERMS]
    if len(terms) > 1:
        # The words in the query's own order count once more.
        terms.append(" ".join(words or terms))
    return " OR ".join(f'"{term}"' for term in terms)
