"""The quick ways with whitespace and words agree with the plain ones."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.text import collapsed, one_line
from noxa.core.word_count import count_words

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]
INVISIBLE = "\xad\u200b\x07"
TEXTS = st.lists(st.sampled_from([*SPACES, *INVISIBLE, *"ab é—…| \n" * 5])).map("".join)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(TEXTS)
def test_whitespace_collapses_and_invisible_characters_go(text):
    expected = re.sub(r"\s+", " ", re.sub(f"[{INVISIBLE}]", "", text))
    assert collapsed(text) == expected
    assert one_line(text) == expected.strip()


@settings(derandomize=True, max_examples=500, deadline=None)
@given(TEXTS)
def test_words_are_counted_between_spaces_of_every_kind(text):
    assert count_words(text) == len(text.split())
