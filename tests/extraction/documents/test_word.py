import docx
import pytest

from tests.corpora import CORPORA, needs_corpora
from tests.extraction.documents.helpers import (
    fixture,
    markdown_of,
    page_of,
    saved,
    unzipped,
    zipped,
)

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
NAMESPACES = (
    f'xmlns:w="{W}" xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
TEMPLATE = unzipped(fixture("guide.docx"))


def word(body, numbering=""):
    parts = {
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
        "word/numbering.xml": f"<w:numbering {NAMESPACES}>{numbering}</w:numbering>",
    }
    return zipped(TEMPLATE | parts)


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def p(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def field(instruction, shown):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return mark("begin") + code + mark("separate") + run(shown) + mark("end")


def table(*rows):
    cells = ("".join(f"<w:tc>{c if '<' in c else p(c)}</w:tc>" for c in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def test_a_file_saved_by_libreoffice():
    page = page_of(fixture("guide.docx"))
    assert page.content.markdown == fixture("guide.md").decode().rstrip("\n")
    metadata = page.metadata
    assert (metadata.title, metadata.author) == ("Harbour guide", "Harbour Office")
    assert metadata.published_date == "2024-03-05"


def test_a_file_in_words_own_styles():
    document = docx.Document()
    document.add_heading("Plan")
    for text, style in [("a", "Number"), ("b", "Bullet 2"), ("c", "Number")]:
        document.add_paragraph(text, f"List {style}")
    document.add_paragraph().add_run("d", "Strong")
    page = page_of(saved(document))
    assert page.content.markdown == "# Plan\n\n1. a\n   - b\n2. c\n\n**d**"
    assert (page.metadata.title, page.metadata.author) == ("Plan", None)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (p(run("a ", "<w:b/>") + run("b ", "<w:b/><w:i/>") + run("c")), "**a *b*** c"),
        (p(run("a", '<w:b w:val="0"/>') + run("hidden", "<w:vanish/>")), "a"),
        (p(f"<w:moveFrom>{run('a')}</w:moveFrom><w:moveTo>{run('b')}</w:moveTo>"), "b"),
        (p("one ", "<w:rPr><w:del/></w:rPr>") + p("line"), "one line"),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{p('a')}</w:sdtContent></w:sdt>", "a"),
        (p(field(' HYPERLINK "https://a.example/" \\l "b" ', "a")), "[a](https://a.example/#b)"),
        (p(field('HYPERLINK "javascript:alert(1)"', "a")), "a"),
        (p(field('HYPERLINK \\l "_Toc1"', "a") + field("PAGE", "3")), "a3"),
        (p('<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:br/><w:t>b</w:t></w:r>'), "μ\\\nb"),
        (p("a", '<w:outlineLvl w:val="1"/>'), "## a"),
        (table(["boxed"]), "boxed"),
        (table(["a", "b"], ["c"]), "| a | b |\n| --- | --- |\n| c |  |"),
        (
            table(["Name:", "Jo"], ["Age:", "3"]),
            "|  |  |\n| --- | --- |\n| Name: | Jo |\n| Age: | 3 |",
        ),
        (
            table(["a", "b"], [p("c") + p("d"), table(["1", "2"])]),
            "| a | b |\n| --- | --- |\n| c<br>d | 1 \\| 2 |",
        ),
    ],
)
def test_markup(body, expected):
    assert markdown_of(word(body)) == expected


def test_a_text_box_is_read_once():
    box = f"<w:pict><w:txbxContent>{p('boxed')}</w:txbxContent></w:pict>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    body = p(run("a") + f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>")
    assert markdown_of(word(body)) == "a\n\nboxed"


def numbering(*levels):
    definitions = "".join(
        f'<w:lvl w:ilvl="{n}"><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text) in enumerate(levels)
    )
    use = '<w:num w:numId="{}"><w:abstractNumId w:val="0"/>{}</w:num>'.format
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    scheme = f'<w:abstractNum w:abstractNumId="0">{definitions}</w:abstractNum>'
    return scheme + use(1, "") + use(2, restart)


def item(text, level=0, list_id=1, more=""):
    return p(
        text, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>{more}'
    )


def test_numbers_go_on_after_a_paragraph_and_restart_when_told():
    body = item("a") + p("x") + item("b") + p("y") + item("c", list_id=2)
    assert (
        markdown_of(word(body, numbering(("decimal", "%1.")))) == "1. a\n\nx\n\n2. b\n\ny\n\n1. c"
    )


def test_clauses_keep_the_labels_they_are_cited_by():
    levels = numbering(("upperRoman", "Article %1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"))
    body = item("Terms", more='<w:outlineLvl w:val="0"/>') + item("a", 1) + item("b", 2)
    assert markdown_of(word(body, levels)) == "# Article I Terms\n\n- I.1 a\n  - (a) b"


def test_an_equation_becomes_tex():
    def part(name, text):
        return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"

    inner = (
        f"<m:f>{part('num', 'π')}{part('den', '2')}</m:f><m:rad><m:deg/>{part('e', 'x')}</m:rad>"
    )
    assert markdown_of(word(p(f"<m:oMath>{inner}</m:oMath>"))) == r"$\frac{\pi}{2}\sqrt{x}$"


def test_strict_open_xml():
    parts = unzipped(word(p("a")))
    strict = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
    assert markdown_of(zipped({k: v.replace(W.encode(), strict) for k, v in parts.items()})) == "a"


def test_what_cannot_be_read_is_named():
    page = page_of(word(p("a") + "<w:altChunk/>"))
    assert page.ok
    assert "embedded documents" in page.error


@needs_corpora
def test_files_saved_by_word():
    text = markdown_of((CORPORA / "documents" / "test.docx").read_bytes())
    assert "\n\n## Abstract\n\n" in text
    assert "| 19 | 20 | 21 |" in text
    equations = markdown_of((CORPORA / "documents" / "equations.docx").read_bytes())
    assert "$$\n\\sin \\theta =\\frac{m\\lambda}{a}" in equations


def test_small_raised_or_lowered_text_is_an_index():
    def moved(text, by, size=16):
        return run(text, f'<w:position w:val="{by}"/><w:sz w:val="{size}"/>')

    body = p(run("10") + moved("3", 8) + run(" of H") + moved("2", -2) + run("O"))
    body += p(moved("A", -8, size=90) + run(" drop cap, ") + moved("and nudged words", 4))
    assert markdown_of(word(body)) == (
        "10<sup>3</sup> of H<sub>2</sub>O\n\nA drop cap, and nudged words"
    )


def test_one_kind_of_strike_is_enough():
    assert markdown_of(word(p(run("old", '<w:strike/><w:dstrike w:val="0"/>')))) == "~~old~~"


def test_a_paragraph_style_may_hide_its_text():
    document = docx.Document()
    style = document.styles.add_style("Drafting note", docx.enum.style.WD_STYLE_TYPE.PARAGRAPH)
    style.font.hidden = True
    document.add_paragraph("Ask the pilot first.", style)
    document.add_paragraph(style=style).add_run("Shown all the same.").font.hidden = False
    assert markdown_of(saved(document)) == "Shown all the same."
