import pytest

from noxa.extraction.html.parsing import parse_html
from noxa.extraction.html.region import Selection
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.render.markdown import write_markdown
from noxa.extraction.structure.reader import read_blocks
from tests.extraction.render.helpers import URL, markdown_of, page_of

NOTES = {
    "list": "<p>Claim.<sup><a href=#fn1 id=r>1</a></sup><ol><li id=fn1><p>Proof. <a href=#r>↩</a>",
    "wiki": "<p>Claim.<sup><a href=#cite_note-1>[1]</a></sup><ol><li id=cite_note-1>"
    "<span class=mw-cite-backlink>^ <a href=#x>a</a></span> Proof.",
    "word": "<p>Claim.<a href=#_ftn1>[1]</a><p><a href=#_ftnref1>[1]</a> Proof.",
    "docbook": "<p>Claim.<a href=#ftn.a><sup>[1]</sup></a></p>"
    "<div id=ftn.a><p><a href=#a><sup>[1] </sup></a>Proof.</p></div>",
    "sphinx": "<p>Claim.<a class=footnote-reference href=#f>1</a></p>"
    "<dl><dt id=f><a href=#r>1</a></dt><dd><p>Proof.</p></dd></dl>",
    "no links": "<p>Claim.<sup>1</sup><p><sup>1</sup> Proof.",
    "hidden": "<p>Claim.<sup><a href=#n>1</a></sup></p><aside id=n hidden>Proof.</aside>",
    "inline": "<p>Claim.<span>1<span class=footnoteContent hidden>Proof.</span></span>",
    "sidenote and list": "<p>Claim.<sup><a href=#n>1</a></sup><span class=sidenote>Proof.</span>"
    "<ol><li id=n>Proof.",
}


@pytest.mark.parametrize("html", NOTES.values(), ids=NOTES)
def test_footnote(html):
    content = page_of(html).content
    assert content.markdown == "Claim.[^1]\n\n[^1]: Proof."
    assert content.plain_text == "Claim.\n\nProof."


def test_notes_that_share_a_paragraph_are_parted():
    html = (
        "<p>A<a href=#a><sup>1</sup></a> B<a href=#b><sup>2</sup></a>"
        "<p><a name=a>1</a>. One<br><a name=b>2</a>. Two"
    )
    assert markdown_of(html) == "A[^1] B[^2]\n\n[^1]: One\n\n[^2]: Two"


def test_two_notes_with_one_mark_get_two_labels():
    html = "<p>A<sup><a href=#a>1</a></sup><p id=a>One<p>B<sup><a href=#b>1</a></sup><p id=b>Two"
    assert markdown_of(html) == "A[^1]\n\n[^1]: One\n\nB[^note-2]\n\n[^note-2]: Two"


def test_note_outside_the_chosen_content_follows_it():
    root = parse_html("<main>Claim.<sup><a href=#n>1</a></sup></main><footer><p id=n>Proof.")
    selection = Selection([root.find(".//main")])
    blocks = read_blocks(selection, UrlResolver(URL), is_exact=False)
    assert write_markdown(blocks) == "Claim.[^1]\n\n[^1]: Proof."


def test_note_outside_what_was_included_stays_out():
    html = "<main>Claim.<sup><a href=#n>1</a></sup></main><p id=n>Proof."
    assert "Proof" not in markdown_of(html, include=("main",))


@pytest.mark.parametrize(
    "html",
    [
        "<p>See (<a href=#eq>1</a>).<p id=eq>a = b",
        "<p>x<sup>1</sup> and 10<sup>1</sup><p><sup>1</sup> A note.",
        "<p>See<sup><a href=#missing>1</a></sup>",
        "<p>See <a href=#s>[1]</a><h2 id=s>Section</h2>",
    ],
)
def test_look_alikes_are_not_footnotes(html):
    assert "[^" not in markdown_of(html)


SOURCE = "<annotation encoding=application/x-tex>x^{2}</annotation>"
MATHJAX = "<script src=/mathjax.js></script>"
FORMULAS = {
    "katex": f"<span class=katex><span><math>{SOURCE}</math></span>"
    "<span aria-hidden>x2</span></span>",
    "wiki": "<span class=mwe-math-element><span style=display:none>"
    r"<math alttext='{\displaystyle x^{2}}'></math></span><img src=x.svg alt=x2></span>",
    "mathml": "<math><msup><mi>x</mi><mn>2</mn></msup></math>",
    "mathjax 2": "<span class=MathJax_Preview>x2</span><span class=MathJax>x2</span>"
    "<script type=math/tex>x^{2}</script>",
    "mathjax 3": "<mjx-container><svg></svg><math><msup><mi>x</mi><mn>2</mn></msup></math>"
    "</mjx-container>",
    "pandoc": r"<span class='math inline'>\(x^{2}\)</span>",
    "image": "<img src=/a.png alt='x^{2}'>",
    "image service": "<img src='/latex.php?latex=x%5E%7B2%7D&bg=fff'>",
    "in the text": MATHJAX + r"\(x^{2}\)",
    "in dollars": MATHJAX + "$x^{2}$",
}


@pytest.mark.parametrize("html", FORMULAS.values(), ids=FORMULAS)
def test_inline_formula(html):
    assert markdown_of(f"<p>Let {html} grow.</p>") == "Let $x^{2}$ grow."


@pytest.mark.parametrize(
    "html",
    [
        f"<math display=block>{SOURCE}</math>",
        r"<div class=math>\[x^{2} % squared" + "\n" + r"\]</div>",
        MATHJAX + "$$x^{2}$$",
    ],
)
def test_display_formula(html):
    assert markdown_of(f"<div>Let {html} grow.</div>") == "Let\n\n$$\nx^{2}\n$$\n\ngrow."


def test_mathml_becomes_tex():
    html = (
        "<math><mfrac><mrow><mi>α</mi><mo>±</mo><msqrt><mi>b</mi></msqrt></mrow>"
        "<msub><mover><mi>x</mi><mo>^</mo></mover><mtext>max y</mtext></msub></mfrac></math>"
    )
    assert markdown_of(html) == r"$\frac{\alpha \pm \sqrt{b}}{\hat{x}_{\text{max y}}}$"


def test_prices_are_not_formulas():
    assert markdown_of(f"{MATHJAX}<p>From $5 to $10.") == "From $5 to $10."


def test_tex_cannot_smuggle_markup():
    markdown = markdown_of("<math alttext='$ <img src=x> [a](b)'></math>")
    assert markdown == r"$\$ < img src=x> [a] (b)$"
