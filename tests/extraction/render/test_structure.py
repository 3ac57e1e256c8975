"""Paragraphs, headings, lists, quotes, links and images, from HTML to markdown."""

import pytest

from noxa.core.page import Image, Link
from tests.extraction.render.helpers import GFM, markdown_of, page_of

SITE = "https://example.com"


def cases(*pairs):
    return pytest.mark.parametrize(("html", "markdown"), pairs)


@cases(
    ("<p> a \n b&nbsp;c </p>d<div>e</div>", "a b c\n\nd\n\ne"),
    ("a<br>b<br> <br>c<br>", "a\\\nb\n\nc"),
    ("a<b> b </b>c<i></i><em>d</em><em>e</em>", "a **b** c*de*"),
    ("<b>Note:</b>text", "**Note**:text"),
    ("<b>one<br><br>two</b>", "**one**\n\n**two**"),
    ("<del>$9</del> $5", "~~$9~~ $5"),
    ("H<sub>2</sub>O, 10<sup>6</sup>", "H<sub>2</sub>O, 10<sup>6</sup>"),
    ("<span style='font-weight:700'>a</span> <q>b</q>", "**a** “b”"),
    ("ex&shy;am&#8203;ple", "example"),
    ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>字", "漢字"),
    ("<div><span>July 2023</span><span>5 min read</span></div>", "July 2023 5 min read"),
    ("<div><span class=badge>new</span><span class=badge>free</span></div>", "new free"),
    ("<div><span class=f id=a>key</span><span class=f id=b>value</span></div>", "key value"),
    ("<div><span class=run>ex</span><span class=run>ample</span></div>", "example"),
    ("<dt><b>axis</b><span class=classifier>int</span></dt>", "**axis: int**"),
    (
        "<dt>a <span class=classifier-delimiter>:</span> <span class=classifier>int</span></dt>",
        "**a : int**",
    ),
    ("<p><span>Java</span><span>Script</span></p>", "JavaScript"),
    ("<div style=white-space:pre-wrap>a\nb\n\nc</div>", "a\\\nb\n\nc"),
    ("<hr>a<hr><hr>b<hr>", "a\n\n---\n\nb"),
    (
        "<p>&lt;script&gt;x&lt;/script&gt; *a*<p># b<p>1. c",
        "\\<script>x\\</script> \\*a\\*\n\n\\# b\n\n1\\. c",
    ),
    ("a <embed src=x> b <wbr>c", "a b c"),
)
def test_text(html, markdown):
    assert markdown_of(html) == markdown


@cases(
    ("a<span hidden>x</span> b<p style='display: none'>x</p> c", "a b c"),
    ("a<p class=hidden>x</p><p class='hidden md:block'>b</p>", "a\n\nb"),
    ("a<span class=sr-only>x</span> <span aria-hidden=true>b</span>", "a b"),
    ("<div role=tabpanel hidden>a</div><div class=accordion-body hidden>b</div>", "a\n\nb"),
    ("a<dialog>x</dialog><dialog open>b</dialog>", "a\n\nb"),
    ("<my-card><template shadowrootmode=open><p>a</p></template></my-card>", "a"),
    ("<div hidden=until-found>a</div>", "a"),
    ("a<noscript>Please enable JavaScript.</noscript><noscript><p>b</p></noscript>", "a\n\nb"),
    ("a<script>x</script><style>x</style><template>x</template><svg><text>x</text></svg>", "a"),
    ("<span class=material-icons>home</span> a", "a"),
)
def test_visibility(html, markdown):
    assert markdown_of(html) == markdown


@cases(
    ("<h2 id=a>Title<a class=headerlink href=#a>¶</a></h2>", "## Title"),
    ("<h2><a href=#a>#</a> <b>Title</b></h2>", "## Title"),
    ("<h2><a class=header-anchor href=#a>Title</a></h2>", "## Title"),
    ("<h2><a href=/post#top>Title</a></h2>", f"## [Title]({SITE}/post#top)"),
    ("<h1>One<br>two</h1><h2> </h2>", "# One two"),
    ("<h3>C #</h3>", "### C \\#"),
    ("<div role=heading aria-level=3>Title</div>", "### Title"),
    ("<h3><button>Why?</button></h3>", "### Why?"),
)
def test_headings(html, markdown):
    assert markdown_of(html) == markdown


def test_an_icon_button_is_no_part_of_a_heading():
    html = f"<h1>Tides <button><img src=copy.svg alt=Copy></button></h1><p>{'High water. ' * 60}"
    assert markdown_of(html, mode="auto").startswith("# Tides\n\nHigh water.")


@cases(
    ("<ul><li>a<ol start=9><li>b<li>c</ol><li>d</ul>", "- a\n\n  9. b\n  10. c\n- d"),
    ("<ul><li>a</li><ul><li>b</li></ul><li>c</li></ul>", "- a\n  - b\n- c"),
    ("<ol><li><p>a<p>b<pre>x\n\ny</pre></ol>", "1. a\n\n   b\n\n   ```\n   x\n\n   y\n   ```"),
    ("<ol><li>a<li value=7>b<li>c</ol>", "1. a\n\n7) b\n8) c"),
    ("<ol reversed><li>a<li>b</ol>", "2. a\n\n1) b"),
    ("<ul><li>a</ul><ul><li>b</ul>", "- a\n\n* b"),
    ("<ul><div><li>a</li></div><div><li>b</li></div><li></ul>", "- a\n- b"),
    ("<ul><li><input type=checkbox disabled checked> a<li>[ ] b</ul>", "- [x] a\n- \\[ ] b"),
    ("<ul><li><h3>Card</h3>Text</ul>", "### Card\n\nText"),
    (
        "<dl><dt>Term<dd>Meaning<dt><b>Next</b><dd>More</dl>",
        "**Term**\n\nMeaning\n\n**Next**\n\nMore",
    ),
    ("<dl><dt class='sig py'>f(<em>*a</em>)<dd>Doc</dl>", "**`f(*a)`**\n\nDoc"),
    ("<details><summary>Why?</summary>Because.</details>", "**Why?**\n\nBecause."),
)
def test_lists(html, markdown):
    assert markdown_of(html) == markdown


@cases(
    ("<blockquote><p>a<blockquote>b</blockquote></blockquote>", "> a\n>\n> > b"),
    (
        "<div class='admonition warning'><p class=admonition-title>Warning<p>Hot.</div>",
        "> [!WARNING]\n> Hot.",
    ),
    ("<div class=tip><h3>Go faster</h3><p>Run.</div>", "> [!TIP]\n> **Go faster**\n>\n> Run."),
    ("<div class='alert alert-danger'>Stop.</div>", "> [!CAUTION]\n> Stop."),
    ("<div class=note><h1>My note</h1><p>Text.</div>", "# My note\n\nText."),
)
def test_quotes(html, markdown):
    assert markdown_of(html) == markdown


@pytest.mark.parametrize("opening", ["<ul><li>w ", "<blockquote>w "])
def test_deep_nesting_still_reads_back(opening):
    assert GFM.render(markdown_of(opening * 60)).count("w") == 60


@cases(
    ("<a href='../a b(1).html'> x </a>", f"[x]({SITE}/a%20b(1).html)"),
    ("<base href=//cdn.test/v2/><a href=a>x</a>", "[x](https://cdn.test/v2/a)"),
    ("<a href=' JaVa&#9;script:alert(1)'><b>x</b></a> <a href=data:,a>y</a>", "**x** y"),
    ("<a href=/a>a</a><a href=/b>b</a>", f"[a]({SITE}/a) [b]({SITE}/b)"),
    ("<video controls><source src=/a.mp4></video><video src=/b.mp4></video>", f"<{SITE}/a.mp4>"),
    ("<a href=mailto:a@b.test>x</a><a href=/empty></a>", "[x](mailto:a@b.test)"),
    ("Wow!<a href=/a>[x]</a>", f"Wow\\![\\[x\\]]({SITE}/a)"),
    (
        "<a href=/a><div>New</div><h3>Card</h3><p>Text</p></a>",
        f"New\n\n### [Card]({SITE}/a)\n\nText",
    ),
    ("<iframe src=//www.youtube.com/embed/abc></iframe>", "<https://www.youtube.com/watch?v=abc>"),
)
def test_links(html, markdown):
    assert markdown_of(html) == markdown


@pytest.mark.parametrize(
    "html",
    [
        "<img src=/a.jpg alt=A>",
        "<img src=data:image/gif;base64,R0 data-src=/a.jpg alt=A>",
        "<img src=/blank.gif data-whatever=/a.jpg alt=A>",
        "<img src=/s.jpg srcset='/w_1,h_2/s.jpg 100w, /a.jpg 900w,/m.jpg 500w' alt=A>",
        "<picture><source srcset='/s.jpg, /a.jpg 2x'><img alt=A></picture>",
        "<img data-src=/a.jpg alt=A><noscript><img src=/a.jpg alt=A></noscript>",
        "<img src=data:,x alt=A><noscript><img src=/a.jpg alt=A></noscript>",
        "<img src=/a.jpg alt=A><img src=/a-300x200.jpg alt=A><img src=/t.gif width=1 height=1>",
    ],
)
def test_image_has_its_real_address_once(html):
    content = page_of(html).content
    assert content.markdown == f"![A]({SITE}/a.jpg)"
    assert content.images == [Image("A", f"{SITE}/a.jpg")]


def test_different_images_with_one_alt_text_all_stay():
    assert len(page_of("<img src=1.png alt=image><img src=2.png alt=image>").content.images) == 2


def test_caption_follows_its_image():
    html = "<figure><img src=/a.png><figcaption>Cap</figcaption></figure>"
    assert markdown_of(html) == f"![]({SITE}/a.png)\n\nCap"


def test_plain_text_has_no_markup_targets_or_alt_text():
    content = page_of(
        "<h1>T</h1><p><b>a</b> <img src=i.png alt=alt> <a href=/x>b <code>c</code></a>"
        " 10<sup>6</sup>"
        "<ul><li>d<li>e</ul><table><tr><th>f<th>g<tr><td>1<td>2</table>"
    ).content
    assert content.plain_text == "T\n\na b c 10⁶\n\nd\ne\n\nf\tg\n1\t2"
    assert content.links == [Link("b c", f"{SITE}/x")]


@pytest.mark.parametrize(
    ("text", "count"),
    [("one two three", 3), ("今天天气很好。", 6), ("Python は 3 つ", 4), ("안녕 하세요", 2)],
)
def test_word_count(text, count):
    assert page_of(f"<p>{text}").metadata.word_count == count


@pytest.mark.parametrize(("name", "count"), [("results", 4), ("mini-cart", 0)])
def test_goods_that_wait_for_a_script_are_shown(name, count):
    html = f"<p>Shop</p><div class={name} hidden>{'<p><img src=a.png> Mug $5' * 4}</div>"
    assert markdown_of(html).count("Mug") == count


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p><a href='/b'>b</a><a href='/b'>acon</a>", "[bacon](https://example.com/b)"),
        (
            "<p>One</p><p>\u200d</p><p>Two<br>\u200d</p><p>👩\u200d💻</p>",
            "One\n\nTwo\n\n👩\u200d💻",
        ),
        ("<ul><li>• Oak<li><span>·</span> <b>Ash</b><li>-5 °C</ul>", "- Oak\n- **Ash**\n- -5 °C"),
        (
            "<ol><li>1. Mix<li><p>2.</p><p>Bake<li>3.5 kg<li>4.</ol>",
            "1. Mix\n2. Bake\n3. 3.5 kg\n4. 4\\.",
        ),
        ("<ul><li>Trees<li><ul><li>Oak</ul></ul>", "- Trees\n  - Oak"),
        ("<ul><li><ul><li>Oak<li>Ash</ul></ul>", "- Oak\n- Ash"),
        ("<h2>Plans</h2><h2>Plans</h2><p>Free</p><h2>Plans</h2>", "## Plans\n\nFree\n\n## Plans"),
        (f"<h3>{'Long prose. ' * 30}</h3>", ("Long prose. " * 30).strip()),
        ("<p>Rated<img src='/s'>Good", "Rated![](https://example.com/s) Good"),
    ],
    ids=[
        "link in two parts",
        "joiner as a spacer",
        "typed bullet",
        "typed number",
        "sublist in an item of its own",
        "list round a list",
        "heading for each screen size",
        "paragraph set as a heading",
        "picture between words",
    ],
)
def test_what_editors_and_themes_leave_behind_is_tidied(html, markdown):
    assert markdown_of(html) == markdown


def test_a_name_that_starts_with_its_own_rank_keeps_its_number():
    html = "<ol><li>1. FC Köln</li><li>Werder Bremen</li></ol>"
    assert markdown_of(html) == "1. 1\\. FC Köln\n2. Werder Bremen"
