import pytest

from tests.extraction.render.helpers import markdown_of, page_of


def grid_of(html):
    lines = markdown_of(f"<table>{html}</table>").split("\n")
    assert set(lines.pop(1)) == set("|- ")
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]


def test_spanned_values_are_repeated_so_that_each_row_stands_alone():
    assert grid_of(
        "<tr><th>Region<th>City<th>Rank<tr><td rowspan=2>North<td>Oslo<td>1<tr><td>Bergen<td>2"
        "<tr><td>South<td colspan=2>none"
    ) == [
        ["Region", "City", "Rank"],
        ["North", "Oslo", "1"],
        ["North", "Bergen", "2"],
        ["South", "none", "none"],
    ]


def test_stacked_headers_are_joined():
    assert grid_of(
        "<thead><tr><th rowspan=2>Item<th colspan=2>2024<tr><th>Q1<th>Q2</thead>"
        "<tr><th>Sales<td>1<td>2"
    ) == [["Item", "2024 / Q1", "2024 / Q2"], ["Sales", "1", "2"]]


def test_ragged_rows_are_padded_and_a_banner_is_not_repeated():
    assert grid_of("<tr><th>A<th>B<tr><td colspan=99>Group<tr><td>1<tr><td>2<td>3<td>4") == [
        ["A", "B", ""],
        ["Group", "", ""],
        ["1", "", ""],
        ["2", "3", "4"],
    ]


def test_first_row_of_data_is_not_made_a_header():
    assert grid_of("<tr><th>Colour<td>Red<tr><th>Size<td>XL") == [
        ["", ""],
        ["Colour", "Red"],
        ["Size", "XL"],
    ]


@pytest.mark.parametrize("first", ["<td><b>Name</b><td><b>Score</b>", "<td>Name<td>Score"])
def test_header_without_header_cells(first):
    assert grid_of(f"<tr>{first}<tr><td>Ann<td>95<tr><td>Bob<td>87")[0] == ["Name", "Score"]


def test_table_made_of_roles():
    head = "<div role=row><span role=columnheader>A</span><span role=columnheader>B</span></div>"
    row = "<div role=row><span role=cell>1</span><span role=cell>2</span></div>"
    assert (
        markdown_of(f"<div role=table>{head}{row}</div>") == "| A | B |\n| --- | --- |\n| 1 | 2 |"
    )


def test_footer_comes_last():
    html = "<thead><tr><th>A<th>B</thead><tfoot><tr><td>Sum<td>3</tfoot><tbody><tr><td>x<td>3"
    assert grid_of(html) == [["A", "B"], ["x", "3"], ["Sum", "3"]]


def test_icons_keep_their_meaning():
    cells = (
        "<td><svg aria-label=Yes></svg><td><i class='fa fa-times'></i><td><b class=sr-only>No</b>"
    )
    assert grid_of(f"<tr><th>A<th>B<th>C<tr>{cells}")[1] == ["Yes", "✗", "No"]


def test_blocks_and_pipes_inside_cells():
    html = (
        "<table><caption>Options</caption><tr><th>Name<th>Use<tr><td><code>a|b</code>"
        "<td><p>One</p><ul><li>x<li>y</ul><pre>f()\ng()</pre></table>"
    )
    assert markdown_of(html) == (
        "Options\n\n| Name | Use |\n| --- | --- |\n"
        "| `a\\|b` | One<br>- x<br>- y<br>`f()`<br>`g()` |"
    )


def test_excluded_cell_keeps_its_column():
    html = "<table><tr><th>A<th>B<tr><td class=x>1<td>2</table>"
    assert markdown_of(html, exclude=(".x",)).endswith("|  | 2 |")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<table><tr><td><h1>Title</h1><p>Text</table>", "# Title\n\nText"),
        ("<table><tr><td>One<tr><td>Two</table>", "One\n\nTwo"),
        ("<table><tr><td>404<td><pre>gone</pre></table>", "404\n\n```\ngone\n```"),
        ("<table><tr><td>Prev<td>Next</table>", "Prev Next"),
        ("<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>", "a b\n\nc d"),
        ("<table><tr><td><td><tr><td><td></table><p>Text", "Text"),
        (
            "<table><tr><td>Menu<td><table><tr><th>A<th>B<tr><td>1<td>2</table></table>",
            "Menu\n\n| A | B |\n| --- | --- |\n| 1 | 2 |",
        ),
    ],
)
def test_layout_dissolves(html, markdown):
    assert markdown_of(html) == markdown


def test_huge_spans_do_not_blow_up_the_output():
    rows = "<tr><td colspan=1000 rowspan=9999>a<td>b" * 2000
    content = page_of(f"<table><tr><th>A<th>B{rows}</table>").content
    assert content.plain_text.count("b") == 2000
    assert len(content.markdown) < len(rows)


def test_title_row_goes_above_the_table():
    html = "<table><tr><th colspan=2>Sizes<tr><th>A<th>B<tr><td>1<td>2</table>"
    assert markdown_of(html) == "Sizes\n\n| A | B |\n| --- | --- |\n| 1 | 2 |"


def test_single_column_of_entries_becomes_a_list():
    html = "<table><thead><tr><th>Function</thead>" + "<tr><td><p>f()<p>Does it." * 2
    assert markdown_of(html) == "Function\n\n- f()\n\n  Does it.\n- f()\n\n  Does it."


def test_an_empty_corner_above_row_labels_marks_the_header():
    rows = "<tr><td><td>Basic<td>Pro<tr><td>Seats<td>One<td>Ten<tr><td>Help<td>Mail<td>Phone"
    assert markdown_of(f"<table>{rows}</table>").startswith("|  | Basic | Pro |\n| --- |")


def test_a_bold_banner_above_plain_cells_is_the_title():
    rows = "<tr><td colspan=2><b>Facts</b><tr><td>Fat<td>2 g<tr><td>Salt<td>1 g"
    assert markdown_of(f"<table>{rows}</table>").startswith("**Facts**\n\n|  |  |\n")
