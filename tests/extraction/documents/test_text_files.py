import csv
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.documents.helpers import markdown_of, page_of

TABLE = "| name | price |\n| --- | --- |\n| Müller | 007 |\n| Crème brûlée | 1.50 |"
CLEAN = "name,price\nMüller,007\nCrème brûlée,1.50\n"


@pytest.mark.parametrize(
    "body",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        *(CLEAN.replace(",", separator).encode() for separator in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\n", ",,\n,,,\n")),
        ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
        ("\n\n" + CLEAN).replace("\n", "\n,").encode(),
    ],
)
def test_csv_as_people_save_it(body):
    assert markdown_of(body, "a.csv") == TABLE


@pytest.mark.parametrize("title", ["Prices\n", "Prices,\n,\n", "Prices\n\n"])
def test_a_title_stands_above_the_table(title):
    assert markdown_of((title + CLEAN).encode(), "a.csv") == "Prices\n\n" + TABLE


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5", ["a\tb", "1,5\t2,5", "3,5\t4,5"]),
        ("price\n1,5\n2,5", ["price", "1,5", "2,5"]),
        ('name\n"Doe, Jo"\nRoe', ["name", "Doe, Jo", "Roe"]),
        ('a,b\n"x;y;z","say ""hi"""', ["a\tb", 'x;y;z\tsay "hi"']),
        ('a\tb\n"x\ty\n5" nail\tz', ["a\tb", '"x\ty', '5" nail\tz']),
        ("a,b\n1,2,3\n4", ["a\tb\t", "1\t2\t3", "4\t\t"]),
        ("a,b\nNA,None\n=1+1,1e5", ["a\tb", "NA\tNone", "=1+1\t1e5"]),
        ("Who,,Paid,\na,b,c,d\nx,y,1,2", ["Who / a\tb\tPaid / c\td", "x\ty\t1\t2"]),
        (",b,c\nx,1,2", ["\tb\tc", "x\t1\t2"]),
    ],
)
def test_values_are_untouched(text, rows):
    assert page_of(text.encode(), "a.csv").content.plain_text.split("\n") == rows


def test_a_first_row_of_numbers_is_no_header():
    assert markdown_of(b"1,2\n3,4", "a.csv") == "|  |  |\n| --- | --- |\n| 1 | 2 |\n| 3 | 4 |"


def test_a_cell_keeps_its_lines_and_stays_text():
    text = markdown_of(b'a,b\n"one\r\ntwo",<b>|\x1b[0m\x07', "a.csv")
    assert text.endswith(r"| one<br>two | \<b>\| |")


def test_a_quote_that_never_closes_is_named():
    page = page_of(b'a,b\n1,"2\n3,4\n', "a.csv")
    assert page.outcome == "failed"
    assert "row 2" in page.error


def test_ragged_rows_cannot_multiply_the_table():
    body = "a," * 20_000 + "\n" + "1,2\n" * 20_000
    assert page_of(body.encode(), "a.csv").outcome == "too_large"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.text('ab1,;"|é', min_size=1), min_size=3, max_size=3), min_size=2),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_comes_back(rows, separator):
    rows = [["one", "two", "three"], *rows]
    file = StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    text = page_of(file.getvalue().encode(), "a.csv").content.plain_text
    assert [line.split("\t") for line in text.split("\n")] == rows


NOTES = """---
title: Tides
author: Harbour Office
---

# Tides *today*

See [the table][t] and ![a chart](chart.png).

```python
# not a heading
print(1)
```

Later
-----

* one
* two

[t]: /table
"""


def test_markdown_passes_through_and_is_understood():
    page = page_of(NOTES.encode(), url="https://a.example/docs/notes.md", format="chunks")
    content = page.content
    assert content.markdown == NOTES
    assert (page.metadata.title, page.metadata.author) == ("Tides", "Harbour Office")
    assert [link.href for link in content.links] == ["https://a.example/table"]
    assert [image.src for image in content.images] == ["https://a.example/docs/chart.png"]
    assert [code.language for code in content.code_blocks] == ["python"]
    assert content.plain_text.startswith("Tides today\n\nSee the table and")
    assert content.chunks[-1].heading_path == ["Tides today", "Later"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"a #>-*|=[]\t\n\n", "\n```\n<p>\n```\n", "---\n", "[a]: b", "\u2028"])
    ),
    st.sampled_from(["a.md", "a.txt"]),
)
def test_any_text_comes_back_as_it_was(pieces, name):
    text = "".join(pieces) + "a\n"
    assert markdown_of(text.encode(), name) == text


def test_a_quoted_charset_declares_nothing():
    text = 'Für Russisch: `<meta charset="koi8-r">`\n'
    assert markdown_of(text.encode(), "a.md") == text


def test_json_keeps_its_numbers_and_its_layout():
    text = '{\n  "id": 12345678901234567890123,\n\n  "price": 1.50, "a": "*x*"\n}\n'
    page = page_of(text.encode())
    assert (page.content.markdown, page.content_type) == (text, "application/json")


def test_markdown_blocks_keep_their_links_and_cannot_swallow_each_other():
    text = "é [tide][t]\n<div hidden>\n\n# Tides\n- a\n\n      b < c\n\n[t]: https://a.example/t\n"
    page = page_of(text.encode(), "a.md")
    assert page.metadata.title == "Tides"
    assert [link.href for link in page.content.links] == ["https://a.example/t"]
    assert [code.code for code in page.content.code_blocks] == ["b < c"]


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: Tides\nauthors: [Ann, Bo]\ndate: 2024-03-05T10:00:00+01:00\n---\n",
        '---\n# A draft\n\n"title": Tides\nauthor:\n- name: Ann\n- Bo\ndate: 5 March 2024\n---\n',
        '+++\ntitle = "Tides"\nauthors = ["Ann", "Bo"]\ndate = 2024-03-05\n+++\n',
    ],
)
def test_front_matter_as_site_generators_write_it(front):
    page = page_of(f"{front}\nText.\n".encode(), "a.md")
    found = page.metadata
    assert (found.title, found.author, found.published_date) == ("Tides", "Ann, Bo", "2024-03-05")
    assert page.content.plain_text == "Text."


def test_text_between_two_rules_is_no_front_matter():
    text = "---\nNote: the tide turns at six.\nCome early, and bring boots.\n\n---\nText.\n"
    assert "bring boots" in page_of(text.encode(), "a.md").content.plain_text
    careless = b"---\ntitle: Tides: a guide\n---\nText.\n"
    assert page_of(careless, "a.md").content.plain_text == "Text."
