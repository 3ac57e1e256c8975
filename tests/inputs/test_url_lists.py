import openpyxl
import pytest

import noxa
from noxa.inputs.files import read_proxies
from noxa.inputs.url_lists import read_urls

A, B = "https://a.example/x?q=1,2", "https://b.example/"


@pytest.mark.parametrize(
    "data",
    [
        f"{A}\n{B}".encode(),
        f"\ufeff{A}\r\n\r\n  {B}  \r\n".encode(),
        f"{A}\r\n{B}\r\n".encode("utf-16"),
        f"{A}\r{B}\r".encode(),
        f"# mine\n{A}  # first\n#{B}old\n{B}\n".encode(),
        f'URL\n"{A}"\n"{B}"\n'.encode(),
        f'Pages to crawl,\n,\nname,Url\nCafé,"{A}"\nB,{B}\n,\n'.encode("cp1252"),
        f"link;note\n{A};see {B}other\n{B};\n".encode(),
        f"1\t{A}\n2\t{B}\n".encode(),
        f"My list\n\n- {A}\n2. <{B}>\n".encode(),
        f"{A} {B}\n".encode(),
        f"{A},{B}\n".encode(),
        f'title,Image URL,URL\n#1 tip,{B}x.png,"{A}"\n"Issue # 5\nagain",,{B}\n'.encode(),
        f'"{A}\n{B}\n'.encode(),
        f"* [First]({A})\n{B} The second page\n".encode(),
        f'[\n  "{A}",\n  "{B}"\n]\n'.encode(),
        f"Name;Address;Website\nAnn;1 Quay St;{A}\nBo;2 Mole;{B}\n".encode(),
        f"My links, March\n{A}\n{B}\n".encode(),
        f"url;note\n{A};a\n# {B}old;b\n{B};c\n".encode(),
        f"# <meta charset=utf-16>\n{A}\n{B}\n".encode(),
        f"{A};The first\n{B};Second\n".encode(),
    ],
)
def test_url_files_as_people_save_them(tmp_path, data):
    (tmp_path / "urls").write_bytes(data)
    assert read_urls(str(tmp_path / "urls")) == [A, B]


def test_separators_inside_urls_stay(tmp_path):
    paths = ["place/Paris,France", "@48.8,2.3,12z", "a;Jsessionid=1", "fetch,http://o/x", "a b.pdf"]
    (tmp_path / "urls").write_text("".join(f"{B}{path}\n" for path in paths))
    assert read_urls(str(tmp_path / "urls")) == [B + path for path in paths]


def test_a_stray_quote_in_a_table_is_an_error(tmp_path):
    (tmp_path / "urls").write_text(f'url,title\n{B},"Open\n{B}2,Next\n')
    with pytest.raises(noxa.UsageError, match="quotes"):
        read_urls(str(tmp_path / "urls"))


def test_a_bad_line_in_a_url_file_is_kept_to_be_reported(tmp_path):
    (tmp_path / "urls").write_text("example.com\nnot a url\nexample.org/#part\n")
    assert read_urls(str(tmp_path / "urls")) == ["example.com", "not a url", "example.org/#part"]


def test_a_url_file_without_urls_is_an_error(tmp_path):
    (tmp_path / "urls").write_text("\n# nothing\n")
    with pytest.raises(noxa.UsageError, match="lists no URL"):
        read_urls(str(tmp_path / "urls"))


@pytest.mark.parametrize("read", [read_urls, read_proxies])
def test_a_file_that_is_not_plain_text_is_refused(tmp_path, read):
    workbook = openpyxl.Workbook()
    workbook.active.append([B])
    workbook.save(tmp_path / "list.xlsx")
    (tmp_path / "list.rtf").write_text(f"{{\\rtf1\\ansi {A}\\\n{B}}}")
    (tmp_path / "list.xml").write_text(f"<urlset><url><loc>{B}</loc></url></urlset>")
    for path in tmp_path.iterdir():
        with pytest.raises(noxa.UsageError, match="not plain text"):
            read(str(path))
