import re

import pytest

from noxa.extraction.selection.choose import MAX_SCORED_ROWS
from tests.extraction.selection.pages import (
    SECTIONS,
    article,
    link_list,
    markdown,
    paragraphs,
    prose,
    site,
)

CHROME = ["Podcasts", "Most read", "Teaser number", "All rights reserved", "logo.png"]


def assert_only_content(text, wanted):
    assert [part for part in wanted if part not in text] == []
    assert [part for part in CHROME if part in text] == []


def test_an_article_keeps_its_title_and_text_and_loses_the_site_around_it():
    text = markdown(article())
    assert text.startswith("# The river floods the lower town")
    assert_only_content(text, map(prose, range(8)))


def test_clutter_inside_an_article_goes():
    share = f'<div class="share-buttons">{link_list(["Facebook", "Twitter", "Email"])}</div>'
    signup = """<form class="newsletter"><h3>Subscribe to our newsletter</h3>
        <label>Your email</label><input><button>Sign up</button></form>"""
    text = markdown(article(share + signup))
    assert_only_content(text, map(prose, range(8)))
    assert "Facebook" not in text
    assert "newsletter" not in text


def test_text_after_dropped_clutter_stays():
    share = f'<div class="share">{link_list(["Facebook", "Twitter", "Email"])}</div>'
    text = markdown(article(f"{prose(20)}{share}{prose(21)}"))
    assert_only_content(text, [prose(20), prose(21)])
    assert "Facebook" not in text


@pytest.mark.parametrize(
    "wrapper",
    [
        'div class="sidebar"',
        'div id="comments"',
        'div class="cookie-policy"',
        'div class="ad-free has-sidebar"',
        'div class="md:top-[--nav-height] overflow-hidden peer-[.menu]:block"',
        'div aria-hidden="true"',
        "form",
        "header",
        "aside",
        "nav",
        "footer",
    ],
)
def test_a_name_that_looks_like_clutter_does_not_remove_the_content(wrapper):
    content = f"<{wrapper}><h1>The flood</h1>{paragraphs(0, 8)}</{wrapper.split()[0]}>"
    assert_only_content(markdown(site(content, "The flood")), map(prose, range(8)))


@pytest.mark.parametrize("name", ["cookies", "comments", "navigation", "related-work", "sharing"])
def test_a_section_about_clutter_is_not_clutter(name):
    section = f'<section id="{name}"><h2>On {name}</h2>{paragraphs(20, 22)}</section>'
    assert_only_content(markdown(article(section)), [f"## On {name}", prose(20), prose(21)])


def test_tables_lists_and_code_are_whole():
    rows = "".join(
        f'<tr><td><a href="/{town}">{town}</a></td><td>{level}</td></tr>'
        for town, level in [("Ashby", "2.1"), ("Brill", "Share"), ("Colne", "0.4")]
    )
    middle = f"""<table><tr><th>Town</th><th>Level</th></tr>{rows}</table>
        <ul><li>{prose(20)}</li><li><a href="/login">Log in</a></li><li>{prose(21)}</li></ul>
        <pre><code>x</code></pre>"""
    wanted = ["Town", "Ashby", "Share", "0.4", "Log in", prose(21), "```\nx\n```"]
    assert_only_content(markdown(article(middle)), wanted)


def test_headings_and_their_labels_stay_with_their_text():
    middle = f"<section><p>Part two</p><h2>More</h2><h3>Menu</h3>{paragraphs(20, 22)}</section>"
    assert "Part two\n\n## More\n\n### Menu\n\n" in markdown(article(middle))


def test_images_and_figures_within_the_text_stay():
    middle = f"""<p><img src="/weir.jpg" alt="The weir"></p>{paragraphs(20, 21)}
        <figure><img src="/quay.jpg"><figcaption>The quay at noon.</figcaption></figure>
        {paragraphs(21, 22)}<div><a href="/large.jpg"><img src="/ferry.jpg"></a></div>"""
    wanted = ["weir.jpg", "quay.jpg", "The quay at noon.", "ferry.jpg"]
    assert_only_content(markdown(article(middle)), wanted)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ('<div><a href="/"><img src="/stray.png"></a></div>', ""),
        ('<div id="logo"><img src="/stray.png"></div>', ""),
        (f'<div><img src="/stray.png"></div><nav>{link_list(SECTIONS)}</nav>', ""),
        ("", f'<footer>{link_list(SECTIONS)}</footer><img src="/stray.gif">'),
    ],
)
def test_logos_banners_and_counters_around_the_text_go(above, below):
    content = f'<img src="/lead.jpg"><h1>The flood</h1>{paragraphs(0, 8)}<img src="/last.jpg">'
    text = markdown(f"<title>The flood</title>{above}{content}{below}")
    assert re.findall(r"(\w+)\.(?:png|gif|jpg)", text) == ["lead", "last"]


def test_a_picture_in_the_main_element_stays_beyond_a_bar_of_links():
    bar = f'<div class="pager">{link_list(["First", "Back", "Next", "Last"])}</div>'
    content = f'<main><h1>The flood</h1>{paragraphs(0, 4)}{bar}<img src="/strip.png"></main>'
    assert_only_content(markdown(site(content, "The flood")), ["strip.png"])


def test_footnotes_stay_even_in_a_footer():
    reference = f'<p>{prose(20)}<sup><a href="#n1">1</a></sup></p>'
    notes = '<footer><p id="n1">1. Parish records, vol. 3.</p></footer>'
    assert_only_content(markdown(article(reference, notes)), ["Parish records"])


def test_documentation_has_no_holes():
    lines = ["Default: none", "See also", "New in version 2.", "Returns self.", "Deprecated."]
    entries = "".join(
        f"""<section><h2>connect{number}()</h2><p>Opens connection {number} to the server.</p>
        <pre>client.connect{number}(timeout=3)</pre><div class="meta">{line}</div>
        <p><a href="/api/close{number}">close{number}()</a></p></section>"""
        for number, line in enumerate(lines)
    )
    page = site(f"<main><h1>Client API</h1>{entries}</main>", "Client API")
    wanted = [*lines, *(f"close{number}()" for number in range(len(lines)))]
    assert_only_content(markdown(page, "https://example.com/docs/client"), wanted)


@pytest.mark.parametrize("wrapper", ["div", "nav"])
def test_an_index_keeps_its_links(wrapper):
    chapters = [f"Chapter {number}: rivers and their weirs" for number in range(20)]
    content = f"<main><h1>Contents</h1><{wrapper}>{link_list(chapters)}</{wrapper}></main>"
    assert_only_content(markdown(site(content, "Contents")), chapters)


def test_a_tiny_page_keeps_all_its_text():
    lines = ["Closed today", "Mon 9–5", "Call 555 0100", prose(0)]
    text = markdown("".join(f"<div>{line}</div>" for line in lines))
    assert_only_content(text, lines)


def test_every_post_of_a_thread_stays():
    posts = "".join(
        f"""<div class="post"><div class="author"><a href="/u/{number}">user{number}</a></div>
        <div class="post-body">{prose(number)}</div><a href="/reply">Reply</a></div>"""
        for number in range(8)
    )
    page = site(f'<div class="thread"><h1>Flood?</h1>{posts}</div>', "Flood?")
    text = markdown(page, "https://forum.example.com/threads/flood.12/")
    assert_only_content(text, map(prose, range(8)))


@pytest.mark.parametrize(
    "sentence",
    [
        "河水一夜之间上涨了两米，下城区的居民醒来时发现地窖已经进水。志愿者沿着码头堆起了沙袋。",
        "川の水位は一晩で二メートル上がり、下町の地下室は朝には水につかっていた。",
        "За ночь река поднялась на два метра, и нижний город проснулся с водой в подвалах.",
        "ارتفع منسوب النهر مترين خلال الليل، واستيقظت البلدة على المياه في الأقبية.",
        "ระดับน้ำในแม่น้ำสูงขึ้นสองเมตรในชั่วข้ามคืน และน้ำท่วมห้องใต้ดินของเมือง",
    ],
    ids=["Chinese", "Japanese", "Russian", "Arabic", "Thai"],
)
def test_any_language_without_telling_names(sentence):
    texts = [f"{sentence} {number} {sentence}" for number in range(6)]
    menu = link_list(f"{sentence[:4]}{number}menu" for number in range(10))
    body = "".join(f"<div>{text}</div>" for text in texts)
    text = markdown(f"<div>{menu}</div><div><h1>{sentence[:9]}</h1>{body}</div><div>{menu}</div>")
    assert_only_content(text, texts)
    assert "menu" not in text


def test_a_very_long_page_loses_nothing():
    sections = "".join(
        f"<h2>Day {number}</h2>{paragraphs(number, number + 1)}" for number in range(3000)
    )
    text = markdown(site(f"<div><h1>Diary</h1>{sections}</div>", "Diary"))
    assert text.count("## Day") == text.count("little had changed") == 3000
    assert_only_content(text, [])


def test_a_page_too_large_to_score_keeps_all_but_its_menus():
    rows = "".join(
        f"<tr><td>row{number}</td><td>x</td></tr>" for number in range(MAX_SCORED_ROWS // 3)
    )
    text = markdown(site(f"<h1>Levels</h1><table>{rows}</table>", "Levels"))
    assert text.count("row") == MAX_SCORED_ROWS // 3
    assert "Teaser" not in text


def test_prose_survives_markup_unlike_any_real_page():
    html = "".join(f"<nav><a href=a>up</a><figure><p>{prose(number)}</p>" for number in range(400))
    assert markdown(html).count("little had changed") == 400


def test_cards_with_a_name_like_clutter_stay_on_a_listing():
    cards = "".join(
        f"""<div class="promo-card"><h3><a href="/trail/{number}">Trail {number}</a></h3>
        <p>A walk of {number} miles along the river, with a ferry back.</p></div>"""
        for number in range(2, 14)
    )
    page = site(f"<main><h1>Trails</h1><p>{prose(0)}</p><div>{cards}</div></main>", "Trails")
    assert_only_content(markdown(page), [f"A walk of {number} miles" for number in range(2, 14)])


def test_the_sentence_under_the_title_stays():
    subtitle = "Why the weir gave way, and who will pay for it"
    header = f'<header><h1>The flood</h1><p class="dek">{subtitle}</p></header>'
    page = site(f"<article>{header}<div>{paragraphs(0, 8)}</div></article>", "The flood")
    assert f"# The flood\n\n{subtitle}\n\n" in markdown(page)


def test_a_closed_dialog_is_never_chosen():
    text = markdown(article(f"<dialog>{paragraphs(20, 60)}</dialog>"))
    assert_only_content(text, map(prose, range(8)))
    assert prose(20) not in text


def test_a_part_that_stands_once_for_each_screen_size_is_kept_once():
    part = paragraphs(10, 13)
    text = markdown(article(f'<div class="wide">{part}</div><div class="narrow">{part}</div>'))
    assert [text.count(prose(number)) for number in range(10, 13)] == [1, 1, 1]


@pytest.mark.parametrize(
    "repeats",
    [
        "".join(f"<h2>{side}</h2><div>{paragraphs(10, 13)}</div>" for side in ("North", "South")),
        f"<div>{paragraphs(10, 13)}</div>" * 5,
        f"<p>{prose(10)}</p>" * 2,
        f"<ul>{paragraphs(10, 13).replace('p>', 'li>')}</ul>" * 2,
    ],
)
def test_text_that_the_content_itself_repeats_stays(repeats):
    assert markdown(article(repeats)).count(prose(10)) == repeats.count(prose(10))


@pytest.mark.parametrize("wrapper", ["main", "article", "div"])
@pytest.mark.parametrize(
    "edge",
    ["<p>Ferry7 is back.</p>", "<ul><li>Ferry7<li>Bus</ul>", "<table><tr><td>Ferry7<td>1</table>"],
)
def test_a_short_plain_block_at_either_end_of_the_text_stays(wrapper, edge):
    for content in (edge + paragraphs(0, 8), paragraphs(0, 8) + edge):
        assert_only_content(markdown(site(f"<{wrapper}>{content}</{wrapper}>")), ["Ferry7"])


@pytest.mark.parametrize("heading", ["", "<h2>Reports</h2>"])
@pytest.mark.parametrize("count", [4, 9])
def test_a_list_of_links_within_the_text_stays(heading, count):
    reports = [f"Report of station {number}" for number in range(count)]
    assert_only_content(markdown(article(heading + link_list(reports))), reports)
