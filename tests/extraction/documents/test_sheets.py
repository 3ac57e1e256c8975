from datetime import date, datetime, timedelta

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.extraction.documents.helpers import fixture, markdown_of, page_of, saved


def book(*rows):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def rows_of(workbook):
    return page_of(saved(workbook)).content.plain_text.removeprefix("Sheet\n\n").split("\n")


def test_a_file_saved_by_libreoffice():
    page = page_of(fixture("dues.xlsx"))
    assert page.content.markdown == fixture("dues.md").decode().rstrip("\n")
    assert page.error == 'The hidden sheet "Workings" is left out.'


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (3.0, "General", "3"),
        (1 / 3, "General", "0.333333333333333"),
        (-5, '"$"#,##0.00;\\("$"#,##0.00\\)', "($5.00)"),
        (12345, "0.00E+00", "1.23E+04"),
        (1234567, '0.0,,"M"', "1.2M"),
        (1.25, "# ?/?", "1 1/4"),
        (date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (date(2024, 3, 5), "m/d/yyyy", "3/5/2024"),
        (date(2024, 3, 5), "d. mmm yy", "5. Mar 24"),
        (date(2024, 3, 5), "[$-411]ge.m.d", "2024-03-05"),
        (date(2024, 3, 5), '[$-C0A]d "de" mmmm', "5 de March"),
        (datetime(2024, 3, 5, 14, 5), "h:mm AM/PM", "2:05 PM"),
        (timedelta(hours=36), "[h]:mm:ss", "36:00:00"),
        (-1, "yyyy", "-1"),
        (3, "[broken", "3"),
        (False, "General", "FALSE"),
        ("a_x000D_\nb", "General", "a b"),
        (CellRichText("a", TextBlock(InlineFont(b=True), "b")), "General", "ab"),
    ],
)
def test_values_as_the_sheet_shows_them(value, code, shown):
    workbook = book(["name", "value"], ["x", value])
    workbook.active["B2"].number_format = code
    assert rows_of(workbook)[1] == f"x\t{shown}"


def test_dates_in_other_systems():
    for setting, value in [("epoch", CALENDAR_MAC_1904), ("iso_dates", True)]:
        workbook = book(["name", "day"], ["x", date(2024, 3, 5)])
        setattr(workbook, setting, value)
        assert rows_of(workbook)[1] == "x\t2024-03-05"


def test_no_names_or_values_are_invented():
    text = markdown_of(saved(book(["a", None, "c"], [1, 2, None])))
    assert text == "## Sheet\n\n| a |  | c |\n| --- | --- | --- |\n| 1 | 2 |  |"


def test_a_blank_row_ends_a_table_only_before_a_new_header():
    workbook = book(["a", "b"], ["x", 1], [], ["y", 2], [], ["Costs"], ["c", "d"], ["z", 3])
    assert rows_of(workbook) == ["a\tb", "x\t1", "y\t2", "", "Costs", "", "c\td", "z\t3"]


def test_labelled_values_above_the_header():
    workbook = book(["Exported:", "today"], ["a", "b", "c", "d"], [1, 2, 3, 4])
    assert rows_of(workbook) == ["Exported: today", "", "a\tb\tc\td", "1\t2\t3\t4"]


def test_tables_side_by_side():
    workbook = book(["a", "b", None, "c", "d"], ["x", 1, None, "k", 9], ["y", 2], ["z", 3])
    assert rows_of(workbook) == ["a\tb", "x\t1", "y\t2", "z\t3", "", "c\td", "k\t9"]


def test_a_formula_without_a_result_is_shown_and_reported():
    page = page_of(saved(book(["a", "b"], [1, "=A2*2"])))
    assert page.content.plain_text.endswith("1\t=A2*2")
    assert "saved without results" in page.error


def test_hidden_columns_go_and_filtered_rows_stay():
    workbook = book(["a", "cost", "c"], ["x", 1, 2])
    workbook.active.column_dimensions["B"].hidden = True
    workbook.active.row_dimensions[2].hidden = True
    assert rows_of(workbook) == ["a\tc", "x\t2"]
    assert "hidden columns" in page_of(saved(workbook)).error


def test_a_far_cell_costs_nothing():
    workbook = book(["a", "b"], [1, 2])
    workbook.active["XFD200000"] = "far"
    assert rows_of(workbook) == ["a\tb", "1\t2", "", "far"]


def test_an_empty_workbook():
    assert page_of(saved(book())).outcome == "empty"


def test_small_numbers_are_written_out():
    book = Workbook()
    book.active.append([0.00001, -0.000012345, 1e-20])
    book.active.append([1, 2, 3])
    assert "0.00001\t-0.000012345\t1E-20\n" in page_of(saved(book)).content.plain_text
