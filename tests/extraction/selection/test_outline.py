"""The parts under the model, against slow and obvious versions of them."""

import re
from itertools import compress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from noxa.extraction.html.parsing import parse_html
from noxa.extraction.html.region import Selection
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.selection.choose import choose_content
from noxa.extraction.selection.outline import read_outline
from noxa.extraction.selection.tree import Tree
from noxa.extraction.selection.words import END, cut_words
from noxa.extraction.structure.reader import read_blocks
from tests.extraction.selection.pages import link_list, tag_soup

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def outline_of(html):
    return read_outline(parse_html(html).find("body"))


def words_read(selection):
    return set(re.findall(r"w\d+w", repr(read_blocks(selection, UrlResolver(None)))))


def test_blocks_are_runs_of_visible_text():
    outline = outline_of("<div>a <b>b</b><p>c</p>d<script>e</script><p hidden>f</p>g</div>")
    assert outline.texts == ["a b", "c", "d g"]
    assert outline.firsts == [0, 1, 2, 0]


def test_wrappers_share_one_row():
    assert outline_of("<div><div><section><p>a</p></section><p> </p></div></div>").firsts == [0]


def test_a_menu_is_one_block_unless_it_holds_the_page():
    menu = link_list("abcdefgh")
    assert len(outline_of(f"<nav>{menu}</nav>").texts) == 1
    assert len(outline_of(f"<nav>{menu}<h1>Title</h1></nav>").texts) == 9


@pytest.mark.parametrize(
    ("item", "blocks"),
    [
        ("<span><a href=/x>Elsewhere</a></span>", 1),
        ("<a href=/x>A name</a> and what is said of it", 5),
        ("See <a href=/x>this other page of the manual</a>", 5),
        ("<a href=/x><img src=x.png> A card</a>", 5),
        ("<h3><a href=/x>A card</a></h3>", 5),
    ],
)
def test_only_a_list_of_bare_links_is_one_block(item, blocks):
    assert len(outline_of(f"<ul>{f'<li>{item}</li>' * 5}</ul>").texts) == blocks


def test_words_are_cut_at_case_digits_and_punctuation():
    keys, kinds, ends = cut_words(["sideBar-2024 NAV_x.", "", "internationalisation"])
    words = [int(key).to_bytes(8, "little").rstrip(b"\0").decode() for key in keys]
    assert words == ["side", "bar", "0000", "nav", "x", ".", "", "", "internat", ""]
    assert ends.tolist() == (kinds == END).nonzero()[0].tolist() == [6, 7, 9]


@seeded
@given(tag_soup())
def test_tree_sums_agree_with_loops(html):
    firsts = outline_of(f"start {html}").firsts
    tree, values = Tree(np.array(firsts)), np.arange(len(firsts), dtype=np.float32) ** 2
    for row, first in enumerate(firsts):
        above = [other for other in range(row, len(firsts)) if firsts[other] <= row]
        assert tree.parents[row] == (above[1] if len(above) > 1 else row)
        assert tree.sum_above(values)[row] == values[above].sum()
        assert tree.sum_below(values)[row] == values[first : row + 1].sum()


@seeded
@given(tag_soup(), st.none() | st.text(), st.none() | st.text())
def test_exactly_the_chosen_blocks_are_read(html, title, url):
    root = parse_html(f"start {html}")
    before = etree.tostring(root)
    choice = choose_content(Declared(root, url), title)
    assert etree.tostring(root) == before
    draft = choice.draft
    kept = " ".join(compress(draft.outline.texts, draft.kept[draft.tree.is_block]))
    # A code block or a menu is judged whole, with any hidden text in it.
    visible = words_read(Selection([root.find("body")]))
    assert words_read(choice.selection) == set(re.findall(r"w\d+w", kept)) & visible
