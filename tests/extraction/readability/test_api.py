"""`noxa.readability` as a caller sees it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa import readability
from noxa.core.errors import NoxaError, UsageError
from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract
from noxa.extraction.html.parsing import parse_html, text_of
from noxa.extraction.readability.measures import text_cache
from noxa.readability import Options

SENTENCE = "The tide comes in twice a day, and the boats rise with it, one after another. "
PROSE = f"<p>{SENTENCE * 4}</p>" * 3


def page(inside="", head=""):
    return (
        f"<html lang=en><head><title>How the tides move the boats | Harbour</title>{head}</head>"
        "<body><div class=menu><a href=/>Home</a></div>"
        f"<article dir=ltr>{PROSE}{inside}</article><footer>Imprint</footer></body></html>"
    )


def content(inside, url=None, **options):
    return readability.parse(page(inside), url, Options(**options)).content


def test_an_article_has_its_text_and_metadata():
    article = readability.parse(page("<p class=byline>By Ada</p>"))
    assert (article.title, article.byline) == ("How the tides move the boats", "By Ada")
    assert (article.lang, article.dir) == ("en", "ltr")
    assert article.text_content == SENTENCE * 12
    assert article.length == len(article.text_content)
    assert article.excerpt == (SENTENCE * 4).strip()


def test_bytes_are_read_in_their_declared_encoding():
    html = page("<p>Grüße aus Kiel.</p>", head="<meta charset=windows-1252>")
    assert "Grüße aus Kiel." in readability.parse(html.encode("cp1252")).text_content


def test_a_document_answers_the_same_each_time():
    document = readability.Document(page(), "https://example.com/")
    assert document.parse() == document.parse() == readability.parse(page())
    assert document.is_probably_readerable()


def test_the_quick_check_follows_its_thresholds():
    assert readability.is_probably_readerable(page())
    assert not readability.is_probably_readerable(page(), Options(min_content_length=1000))
    assert not readability.is_probably_readerable(page(), Options(min_score=100))
    assert not readability.is_probably_readerable(f"<ul><li>{PROSE}</li></ul>")
    assert not readability.is_probably_readerable("")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (("",), readability.NoContentError),
        (("<script>run()</script>", None, Options(char_threshold=0)), readability.NoContentError),
        ((page(), "example.com/a"), readability.InvalidUrlError),
        ((page(), None, Options(max_elems_to_parse=5)), readability.TooManyElementsError),
    ],
)
def test_each_failure_has_its_exception(arguments, error):
    assert issubclass(error, NoxaError)
    with pytest.raises(error):
        readability.parse(*arguments)


@pytest.mark.parametrize(
    "option", [{"nb_top_candidates": 0}, {"char_threshold": "5"}, {"allowed_video_regex": "("}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        Options(**option)


def test_links_are_absolute_only_with_a_url():
    inside = '<p>See <a href="b">this</a>, <a href="#é">that</a><img srcset="c.png 2x, d.png"></p>'
    absolute = content(inside, "https://example.com/a/")
    assert 'href="https://example.com/a/b"' in absolute
    assert 'href="#é"' in absolute
    assert 'srcset="https://example.com/a/c.png 2x, https://example.com/a/d.png"' in absolute
    assert 'href="b"' in content(inside)


def test_classes_go_unless_asked_for():
    inside = '<p class="note wide">A note.</p>'
    assert "<p>A note." in content(inside)
    assert '<p class="note">' in content(inside, classes_to_preserve=["note"])
    assert '<p class="note wide">' in content(inside, keep_classes=True)


def test_json_ld_can_be_ignored():
    data = '{"@context": "https://schema.org", "@type": "NewsArticle", "headline": "Linked"}'
    html = page(head=f'<script type="application/ld+json">{data}</script>')
    assert readability.parse(html).title == "Linked"
    assert readability.parse(html, options=Options(disable_json_ld=True)).title != "Linked"


@pytest.mark.parametrize("pattern", [r"films\.example", re.compile(r"films\.example")])
def test_only_allowed_videos_stay(pattern):
    frames = '<iframe src="//youtube.com/1"></iframe><iframe src="//films.example/2"></iframe>'
    assert re.findall(r'src="(.*?)"', content(frames)) == ["//youtube.com/1"]
    allowed = content(frames, allowed_video_regex=pattern)
    assert re.findall(r'src="(.*?)"', allowed) == ["//films.example/2"]


def test_the_link_density_modifier_spares_link_heavy_blocks():
    inside = "<div><p>Further reading on this: <a href=/x>a book of tides</a></p></div>"
    assert "book of tides" not in content(inside)
    assert "book of tides" in content(inside, link_density_modifier=0.3)


def test_rules_are_relaxed_until_there_is_enough_text():
    html = f"<p>{SENTENCE}</p><div class=sidebar>{PROSE}</div>"
    assert readability.parse(html).length >= len(SENTENCE) * 12
    assert readability.parse(html, options=Options(char_threshold=50)).text_content == SENTENCE


def test_an_image_in_noscript_replaces_its_placeholder():
    inside = '<p><img src="blur.png"><noscript><img src="sharp.png"></noscript></p>'
    assert '<img src="sharp.png" data-old-src="blur.png">' in content(inside)


def test_lazy_images_get_their_sources():
    inside = '<img class=lazy data-original="a.jpg"><figure data-src="b.jpg"></figure>'
    assert re.findall(r' src="(.*?)"', content(inside)) == ["a.jpg", "b.jpg"]


def test_trees_are_completed_as_a_browser_would():
    inside = "<p>Before<figure>Inside</figure>After</p><table><tr><th>a<td>b</table>"
    assert "<p>Before</p><figure>Inside</figure>After<table><tbody><tr>" in content(inside)


def test_deep_nesting_loses_no_text():
    article = readability.parse("<div><span>" * 2500 + PROSE)
    assert article.text_content == SENTENCE * 12


def test_text_between_many_removed_elements_stays():
    inside = "<p>" + "a<span hidden>x</span><a href='javascript:0'>b</a>" * 500
    assert readability.parse(page(inside)).text_content.endswith("ab" * 500)


def test_article_mode_renders_the_article_under_its_title():
    inside = '<pre><code class="language-python">rise()</code></pre>'
    result = extract(Source(page(inside)), ContentOptions(mode="article")).page.content
    assert result.markdown.startswith("# How the tides move the boats\n\nThe tide")
    assert "```python\nrise()\n```" in result.markdown
    assert "Imprint" not in result.markdown


TAGS = "div p a br span table tr td ul li h1 pre img noscript font section figure form svg body"
ATTRIBUTES = ["", " hidden", " class=author", " class=share", " href=javascript:0", " {x}=a.png"]
MARKUP = st.lists(
    st.one_of(
        st.builds("<{}{}>".format, st.sampled_from(TAGS.split()), st.sampled_from(ATTRIBUTES)),
        st.builds("</{}>".format, st.sampled_from(TAGS.split())),
        st.sampled_from([SENTENCE, " ", "\n\n", "x", "，", "&lt;", "\x0b"]),
    ),
    max_size=60,
).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(MARKUP)
def test_any_markup_gives_an_article_whose_html_holds_its_text(markup):
    try:
        article = readability.parse(markup, "https://example.com/")
    except readability.NoContentError:
        return
    assert "noxa-" not in article.content
    assert text_of(parse_html(article.content)).split() == article.text_content.split()


@settings(derandomize=True, deadline=None)
@given(MARKUP)
def test_cached_statistics_are_those_of_the_whole_text(markup):
    root, cache = parse_html(markup), text_cache()
    for element in root.iter():
        text = " ".join(text_of(element).split())
        assert (cache[element].length, cache[element].commas) == (len(text), text.count(","))
