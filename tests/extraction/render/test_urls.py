from ada_url import join_url
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.extraction.html.links import document_links
from noxa.extraction.html.parsing import parse_html
from noxa.extraction.html.urls import UrlResolver

BASES = ["https://a.example/x/y.html?q=/1#f", "http://u:p@127.0.0.1:80", "HTTP://Bücher.de/ä/"]
PIECES = [
    *"a B 1 _ ~ - . .. / // ? # = & + % %2e : @ ' ä \\ xn-- .com :443 0x".split(),
    *("https://", "http://", "https://b.example/", "https://b.", " ", "\n"),
]


@settings(derandomize=True, max_examples=3000, deadline=None)
@given(st.sampled_from(BASES), st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_the_shortcut_for_plain_links_agrees_with_the_url_parser(base, href):
    try:
        expected = join_url(base, href)
    except ValueError:
        expected = None
    assert UrlResolver(base).resolve(href) == expected


def test_pages_of_one_site_share_no_answer_that_depends_on_the_page():
    hrefs = ["", "#f", "?q", "x", "./x", "../x", "/x", "//b.example/x", "https:x", "https:", " "]
    for base in ("https://a.example/1/p?a", "https://a.example/1/q", "https://a.example/2/3/p"):
        resolver = UrlResolver(base)
        assert list(map(resolver.resolve, hrefs)) == [join_url(base, href) for href in hrefs]


def test_links_of_maps_and_frames_keep_their_place():
    html = "<a href=1>a</a><area href=2><frame src=3><a src=no>b</a><a href='4#x'>c</a><a href=1>"
    links = document_links(parse_html(html), UrlResolver("https://a.example/"))
    assert links == [f"https://a.example/{number}" for number in "1234"]
