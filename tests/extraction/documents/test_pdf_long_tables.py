"""Tables that run over page breaks, and lookalikes that must stay apart."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.documents.helpers import markdown_of, page_of, pdf, text

HEADER = ("Berth", "Boat", "Remark", "Dues")
ROWS = [(f"B{n}", "Heron", "Paid in spring", f"{n}.50") for n in range(1, 10)]
LOW, HIGH = 660, 200


def table(y, rows, x=72):
    return "".join(
        text(x + 120 * column, y + 16 * number, value, font="B" if row[0] == "Berth" else "R")
        for number, row in enumerate(rows)
        for column, value in enumerate(row)
        if value
    )


def tables_in(*pages):
    blocks = page_of(pdf(*pages)).content.plain_text.split("\n\n")
    return [[tuple(row.split("\t")) for row in b.split("\n")] for b in blocks if "\t" in b]


FIRST = table(LOW, [HEADER, *ROWS[:3]])


@pytest.mark.parametrize(
    "pages",
    [
        (FIRST, table(HIGH, ROWS[3:])),
        (FIRST, table(HIGH, [HEADER, *ROWS[3:]])),
        (FIRST, table(HIGH, ROWS[3:], x=40)),
        (FIRST, table(LOW, ROWS[3:8]), table(HIGH, ROWS[8:])),
        (table(LOW + 40, [HEADER]), table(HIGH, ROWS)),
        (FIRST + text(72, 730, "A note.", size=8), table(HIGH, ROWS[3:])),
        (FIRST, text(72, HIGH - 40, "Table 1, continued") + table(HIGH, ROWS[3:])),
    ],
    ids=["plain", "header", "margin", "last row alone", "header alone", "footnote", "label"],
)
def test_the_parts_are_one_table(pages):
    assert tables_in(*pages) == [[HEADER, *ROWS]]


def test_a_column_may_be_empty_on_a_later_page():
    rest = [(berth, boat, "", dues) for berth, boat, _, dues in ROWS[3:]]
    assert tables_in(FIRST, table(HIGH, rest)) == [[HEADER, *ROWS[:3], *rest]]


def test_a_row_may_be_cut_by_the_break():
    [rows] = tables_in(FIRST, table(HIGH, [("", "", "and autumn", ""), *ROWS[3:]]))
    assert rows[3:] == [("B3", "Heron", "Paid in spring and autumn", "3.50"), *ROWS[3:]]


@pytest.mark.parametrize(
    "pages",
    [
        (table(HIGH, [HEADER, *ROWS[:3]]), table(HIGH, ROWS[3:])),
        (FIRST, table(HIGH, [("Quay", "Owner", "State", "Debt"), *ROWS[3:]])),
        (FIRST, text(72, HIGH - 40, "These left in winter.") + table(HIGH, ROWS[3:])),
        (FIRST, table(HIGH, [("North", "1"), ("South", "2")], x=130)),
    ],
    ids=["ends early", "own header", "text between", "other columns"],
)
def test_other_tables_stay_apart(pages):
    assert len(tables_in(*pages)) == 2


def test_what_follows_the_table_is_on_its_own_page():
    markdown = markdown_of(pdf(FIRST, table(HIGH, ROWS[3:]) + text(72, 400, "That is all.")))
    assert markdown.endswith("| 9.50 |\n\n<!-- page 2 -->\n\nThat is all.")


def test_chunks_cite_the_page_of_their_rows():
    chunks = page_of(pdf(FIRST, table(HIGH, ROWS[3:])), format="chunks").content.chunks
    assert [(chunk.url, chunk.text.count("Heron")) for chunk in chunks] == [
        ("#page=1", 3),
        ("#page=2", 6),
    ]
    assert all(chunk.text.startswith("| Berth |") for chunk in chunks)


CELLS = st.sampled_from(["", "w", "W"])
PAGES = st.lists(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4), min_size=2)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(PAGES)
def test_joining_loses_no_value(shapes):
    letters = "abcdefghijklmnopqrstuvwxyz"
    pages = [
        [
            [cell and cell + letters[p] + letters[r] + letters[c] for c, cell in enumerate(row)]
            for r, row in enumerate(rows)
        ]
        for p, rows in enumerate(shapes[:4])
    ]
    page = page_of(pdf(*(table(LOW, rows) for rows in pages)))
    written = [cell for rows in pages for row in rows for cell in row if cell]
    assert sorted(page.content.plain_text.split()) == sorted(written)
