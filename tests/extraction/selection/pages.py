"""Builds pages around some content, and says what noxa makes of them."""

from hypothesis import strategies as st

from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract

SENTENCES = [
    "The river rose by two metres overnight, and the lower town woke up to water in its cellars.",
    "Engineers had warned for years that the old weir could no longer hold back a spring flood.",
    "By noon, volunteers had filled four thousand sandbags and stacked them along the quay.",
    "The mayor promised that the damage would be surveyed as soon as the water went down.",
    "Farmers further upstream say that they have not seen the meadows so wet since their youth.",
    "Nobody was hurt, although the ferry had to stay at its moorings for most of the week.",
    "A new barrier, which would cost about nine million, has been planned but never paid for.",
]
SECTIONS = ["Home", "World", "Business", "Culture", "Sport", "Weather", "Podcasts", "Contact us"]


def prose(number):
    """Three sentences that no other number gives."""
    chosen = (SENTENCES[(number * step + step) % len(SENTENCES)] for step in (1, 2, 3))
    return f"On day {number} of the flood, little had changed. {' '.join(chosen)}"


def paragraphs(start, stop):
    return "".join(f"<p>{prose(number)}</p>" for number in range(start, stop))


def link_list(texts):
    items = (f'<li><a href="/page-{index}">{text}</a></li>' for index, text in enumerate(texts))
    return f"<ul>{''.join(items)}</ul>"


def site(content, title="The river floods the lower town"):
    """The content among the usual menus, teasers and legal lines."""
    teasers = link_list(f"Teaser number {number} about something else" for number in range(6))
    return f"""<html><head><title>{title}</title></head><body>
    <header class="site-header"><a href="/"><img src="/logo.png" alt="Logo"></a>
    <nav>{link_list(SECTIONS)}</nav></header>
    <div class="page">{content}
    <aside class="sidebar"><h3>Most read</h3>{teasers}</aside></div>
    <footer><p>© 2024 The Valley Courier. All rights reserved.</p>
    {link_list(["Privacy policy", "Terms of use", "Imprint"])}</footer></body></html>"""


def article(middle="", after=""):
    heading = "<h1>The river floods the lower town</h1>"
    return site(f"<article>{heading}{paragraphs(0, 4)}{middle}{paragraphs(4, 8)}</article>{after}")


def markdown(html, url="https://example.com/page"):
    return extract(Source(html, url), ContentOptions()).page.content.markdown


TAGS = [
    *"div p span b h1 h2 ul li table tr td pre nav aside footer figure article sup script".split(),
    'a href="/x"',
    'div class="share"',
    "div hidden",
]
PIECES = [
    *(f"<{tag}>" for tag in TAGS),
    *(f"</{tag.split()[0]}>" for tag in TAGS),
    *["<img src=a.png>", "<br>", "<hr>", " WORD ", " WORD ", " WORD ", f" WORD {prose(1)} "] * 4,
    f"<ul>{'<li><a href=/x> WORD </a></li>' * 4}</ul>",
]


@st.composite
def tag_soup(draw):
    pieces = draw(st.lists(st.sampled_from(PIECES), min_size=10, max_size=80))
    return "".join(piece.replace("WORD", f"w{index}w") for index, piece in enumerate(pieces))
