import re

import pytest
from pypdf.annotations import Link
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    NameObject,
    RectangleObject,
    TextStringObject,
)

from noxa.extraction.documents.pdf.scripts import in_reading_order
from tests.corpora import CORPORA, needs_corpora
from tests.extraction.documents.helpers import (
    fixture,
    lines,
    markdown_of,
    names,
    page_of,
    pdf,
    pdf_writer,
    saved,
    text,
)

LEFT = [
    "The tide comes in twice a day, and the",
    "harbour fills from the north. Boats that",
    "lie on the mud lift one after the other",
    "and swing round to face the new flood",
]
RIGHT = [
    "until the whole fleet is afloat. Then the",
    "pilot goes out to meet the ships which",
    "have waited beyond the bar all night",
    "and leads them in.",
]
PROSE = " ".join(LEFT + RIGHT)
IMAGE = "q 600 0 0 780 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID a EI Q\n"


def test_columns_saved_by_libreoffice():
    page = page_of(fixture("log.pdf"))
    blocks = page.content.markdown.split("\n\n")
    written = re.findall(r">(Entry [^<]*)<", fixture("sources/log.fodt").decode())
    assert [block for block in blocks if block.startswith("Entry")] == written
    assert [block for block in blocks if block.startswith("#")] == [
        *("# Harbour log", "## Spring", "### Storms", "## Summer", "## Orders", "### Berths")
    ]
    assert [block for block in blocks if "page" in block.lower()] == [
        f"<!-- page {number} -->" for number in (1, 2, 3)
    ]
    assert "1 At noon, from the north quay." in blocks
    assert "internal" not in page.content.markdown
    assert "2. Make fast\n   - Bow line first\n   - Stern line next," in page.content.markdown
    assert "| Berth | Use | Depth |\n| --- | --- | --- |\n| North | Kept for" in blocks[-2]
    assert "| Inner basin, behind the lock and the swing bridge | Laid-up yachts, " in blocks[-2]
    assert (page.metadata.title, page.metadata.author) == ("Harbour log", "Harbour Office")


@pytest.mark.parametrize(
    "content",
    [
        lines(72, 200, *LEFT) + lines(320, 200, *RIGHT),
        lines(320, 200, *RIGHT) + lines(72, 200, *LEFT),
        "".join(
            text(72, 200 + 12 * n, LEFT[n]) + text(320, 200 + 12 * n, RIGHT[n]) for n in range(4)
        ),
        "0 1 -1 0 792 0 cm " + lines(72, 200, *LEFT) + lines(320, 200, *RIGHT),
    ],
    ids=["in order", "right first", "line by line", "turned"],
)
def test_columns_however_they_are_drawn(content):
    assert markdown_of(pdf(content)) == PROSE


@pytest.mark.parametrize("by_column", [False, True])
def test_a_table_is_read_across(by_column):
    rows = [("Quay", "Boats", "Dues"), ("North", "3", "30.00"), ("South", "12", "120.00")]
    cells = [(c, r) for r in range(3) for c in range(3)]
    drawn = sorted(cells) if by_column else cells
    content = "".join(text(72 + 120 * c, 200 + 16 * r, rows[r][c]) for c, r in drawn)
    assert markdown_of(pdf(content)).split("\n") == [
        "| Quay | Boats | Dues |",
        "| --- | --- | --- |",
        "| North | 3 | 30.00 |",
        "| South | 12 | 120.00 |",
    ]


def borders(xs, ys):
    upright = [f"{x} {792 - ys[0]} m {x} {792 - ys[-1]} l S " for x in xs]
    return "".join(upright + [f"{xs[0]} {792 - y} {xs[-1] - xs[0]} .5 re f " for y in ys])


def test_borders_make_a_table_of_what_looks_like_columns():
    content = lines(72, 200, *LEFT[:2]) + lines(72, 226, *LEFT[2:]) + lines(320, 200, *RIGHT[:2])
    content += lines(320, 226, *RIGHT[2:]) + borders([68, 316, 540], [190, 216, 244])
    rows = page_of(pdf(content)).content.plain_text.split("\n")
    assert rows == [f"{' '.join(LEFT[n : n + 2])}\t{' '.join(RIGHT[n : n + 2])}" for n in (0, 2)]


def test_tables_side_by_side_stay_two():
    content = ""
    for x, word in [(72, "a"), (320, "b")]:
        content += "".join(text(x + 100 * (n % 2), 200 + 20 * (n // 2), word) for n in range(4))
        content += borders([x - 4, x + 96, x + 196], [186, 206, 226])
    assert page_of(pdf(content)).content.plain_text == "a\ta\na\ta\n\nb\tb\nb\tb"


def test_cells_that_almost_touch():
    content = "".join(
        text(72, y, "7") + text(80, y, "North quay") + text(200, y, "paid")
        for y in range(200, 260, 12)
    )
    assert page_of(pdf(content)).content.plain_text.split("\n") == ["7\tNorth quay\tpaid"] * 5


def test_a_paragraph_runs_over_a_footnote_and_a_page():
    first = lines(72, 200, *LEFT) + text(72, 600, "A note.", size=8)
    assert markdown_of(pdf(first, lines(72, 200, *RIGHT))) == (
        f"<!-- page 1 -->\n\n{PROSE}\n\nA note.\n\n<!-- page 2 -->"
    )


def test_running_lines_go_and_lookalikes_stay():
    pages = [
        text(72, 40, "Annual report")
        + text(72, 100, f"Chapter {n}", size=18)
        + lines(72, 200, *LEFT, *RIGHT)
        + text(72, 720, f"Total {n * 70}")
        + text(300, 760, f"- {n + 10} -")
        for n in (1, 2, 3)
    ]
    assert markdown_of(pdf(*pages)) == "\n\n".join(
        f"<!-- page {n} -->\n\n# Chapter {n}\n\n{PROSE}\n\nTotal {n * 70}" for n in (1, 2, 3)
    )


@pytest.mark.parametrize("pitch", [12, 24])
@pytest.mark.parametrize("width", [2, 4])
def test_a_long_table_loses_no_row_to_the_margins(pitch, width):
    rows = [("Berth", "Paid", "Boats", "Year"), *[("North", "yes", "1", "2024")] * (730 // pitch)]
    content = "".join(
        text(72 + 120 * column, 30 + pitch * number, value)
        for number, row in enumerate(rows)
        for column, value in enumerate(row[:width])
    )
    words = page_of(pdf(*[content] * 4)).content.plain_text.split()
    assert words == [value for row in [rows[0], *rows[1:] * 4] for value in row[:width]]


def test_the_outline_shows_headings_that_the_type_does_not():
    writer = pdf_writer(text(72, 150, "2 Tides") + text(72, 175, "Neaps") + lines(72, 200, *LEFT))
    tides = writer.add_outline_item(title="Tides", page_number=0)
    writer.add_outline_item(title="Neaps", page_number=0, parent=tides)
    assert markdown_of(saved(writer)).startswith("# 2 Tides\n\n## Neaps\n\nThe tide")


def test_broken_words_are_mended_and_compounds_kept():
    content = lines(
        72,
        200,
        "A well-kept harbour needs some navi-",
        "gation marks, and it also needs a well-",
        "kept chart for its navigation.",
    )
    assert "some navigation marks, and it also needs a well-kept chart" in markdown_of(pdf(content))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("BT /R 10 Tf 72 500 Td [(W)80(ide)-300(gap)] TJ ET", "Wide gap"),
        ("BT /R 10 Tf 72 500 Td [(f¨)440(ur)] TJ ET", "für"),
        ("BT /R 10 Tf 2 Tc 72 500 Td (SPACED OUT) Tj ET", "SPACED OUT"),
        ("BT /R 10 Tf 72 500 Td (a ) Tj /B 10 Tf (b ) Tj /I 10 Tf (c) Tj ET", "a **b** *c*"),
        ("BT /R 10 Tf 72 500 Td (area m) Tj /R 6 Tf 4 Ts (2) Tj ET", "area m<sup>2</sup>"),
        ("BT /R 10 Tf 72 500 Td /Span <</ActualText (ok)>> BDC (xx) Tj EMC ET", "ok"),
        ("BT /R 10 Tf 72 Td 72 500 Td (kept) Tj ET Q Q", "kept"),
        (text(72, 292, "a") + "78 500 m 81 500 l S " + text(81, 292, "b"), "a_b"),
        (text(72, 200, "Twice") + text(72.3, 200, "Twice"), "Twice"),
        (text(72, 200, "Text") + "BT /R 60 Tf .7 .7 -.7 .7 99 99 Tm (DRAFT) Tj ET", "Text"),
        (lines(72, 200, "Jo Doe", "1 Quay Road", "Port"), "Jo Doe\\\n1 Quay Road\\\nPort"),
        (text(72, 200, "# <b>not</b> markup"), r"\# \<b>not\</b> markup"),
    ],
)
def test_drawing(content, expected):
    assert markdown_of(pdf(content)) == expected


def test_a_listing_keeps_its_indents():
    code = text(72, 400, "if a:", font="M") + text(96, 412, "b  = 1", font="M")
    assert markdown_of(pdf(lines(72, 200, *LEFT) + code)).endswith("```\nif a:\n    b  = 1\n```")


def test_links_and_form_fields():
    writer = pdf_writer(text(72, 200, "Read the chart today") + text(72, 300, "Name:"))
    writer.add_annotation(0, Link(rect=(114, 588, 140, 602), url="https://a.example/chart"))
    box, value = RectangleObject((104, 488, 200, 502)), TextStringObject("Jo Doe")
    writer.add_annotation(0, names(Subtype="Widget", Rect=box, V=value))
    assert markdown_of(saved(writer)) == (
        "Read the [chart](https://a.example/chart) today\n\nName: Jo Doe"
    )


def test_a_form_that_draws_itself_is_read_once():
    writer = pdf_writer("/X Do")
    form = DecodedStreamObject()
    form.set_data(text(72, 200, "Inside").encode() + b"/X Do")
    form.update(names(Subtype="Form"))
    writer.pages[0]["/Resources"].update(names(XObject=names(X=writer._add_object(form))))
    assert markdown_of(saved(writer)) == "Inside"


def test_right_to_left_text():
    assert in_reading_order("2024 תנש םולש") == "שלום שנת 2024"
    assert in_reading_order("the word םולש here") == "the word שלום here"


def test_metadata():
    writer = pdf_writer(text(72, 150, "Tides", size=20) + lines(72, 200, *LEFT))
    writer.add_metadata(
        {"/Title": "Microsoft Word - a.doc", "/Author": "Jo", "/CreationDate": "D:20240305101500Z"}
    )
    metadata = page_of(saved(writer)).metadata
    assert (metadata.title, metadata.author, metadata.published_date) == (
        "Tides",
        "Jo",
        "2024-03-05",
    )


def test_a_scan_says_so():
    page = page_of(pdf(IMAGE))
    assert page.outcome == "unsupported"
    assert "scan with no text layer" in page.error


def test_scanned_pages_among_others_are_named():
    page = page_of(pdf(text(72, 200, "Cover"), IMAGE, IMAGE))
    assert page.ok
    assert page.error == "No text could be read from pages 2-3 (no text layer)."


def test_a_scanners_stamp_is_no_text_layer():
    stamped = [IMAGE + text(72, 780, f"Scanned page {number}") for number in (1, 2)]
    assert "scan with no text layer" in page_of(pdf(*stamped)).error
    assert page_of(pdf(stamped[0])).error == "The picture that fills page 1 is not read."


def test_a_scan_with_a_text_layer_is_read():
    page = page_of(pdf(IMAGE + "3 Tr " + lines(72, 200, *LEFT, *RIGHT)))
    assert (page.content.markdown, page.error) == (PROSE, None)


def test_glyphs_without_letters_are_not_passed_off_as_text():
    writer = pdf_writer("BT /R 10 Tf 72 500 Td <002400250026> Tj ET")
    font = names(Subtype="Type0", Encoding="Identity-H", DescendantFonts=ArrayObject())
    writer.pages[0]["/Resources"]["/Font"][NameObject("/R")] = font
    page = page_of(saved(writer))
    assert (page.outcome, page.content.markdown) == ("unsupported", "")


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-256"])
def test_passwords(algorithm):
    locked, restricted = (pdf_writer(text(72, 200, "Open")) for _ in range(2))
    locked.encrypt("secret", algorithm=algorithm)
    restricted.encrypt("", "owner", algorithm=algorithm)
    assert page_of(saved(locked)).error == "The PDF is password-protected."
    assert markdown_of(saved(restricted)) == "Open"


@needs_corpora
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test.pdf", "at least three reasons confirming its general feasibility"),
        ("SPARSE*", "| SKU-9201 |  | 780 | 778 |  | OK |"),
        ("REPAIR*", "| **Paint Labor** | 1.5 | 150 | 225 |"),
        ("movie*", "| December 2024 | 48 | $12,500.00 | $11,250.00 | 85% |"),
        ("masterformat*", "\n.1 The intent of this Request for Proposal (RFP) is to solicit"),
    ],
)
def test_real_files(name, expected):
    (path,) = (CORPORA / "documents").glob(name)
    assert expected in markdown_of(path.read_bytes())


def test_a_glyph_from_another_font_does_not_break_a_listing():
    content = lines(72, 100, *LEFT, *RIGHT) + text(72, 220, "tide = 1", font="M")
    content += text(72, 232, "dues = 12 #", font="M") + text(144, 232, "€")
    content += text(72, 244, "boat = 3", font="M")
    [listing] = page_of(pdf(content)).content.code_blocks
    assert listing.code == "tide = 1\ndues = 12 # €\nboat = 3"
