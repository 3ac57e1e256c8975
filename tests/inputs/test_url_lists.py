import openpyxl
import pytest

import noxa
from noxa.core.urls import shown_url, split_user_info
from noxa.inputs.files import read_proxies
from noxa.inputs.logins import hide_logins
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
        f"```text\n{A}\n{B}\n```\n".encode(),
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


def listed(tmp_path, text):
    (tmp_path / "urls").write_text(text)
    return read_urls(str(tmp_path / "urls"))


@pytest.mark.parametrize(
    "text",
    [
        f"{B}a, Anna\n{B},Bo",
        f"{B}a,Anna\n{B},Bo",
        f"{B}a;Anna;12\n{B};Bo;7",
        f"{B}a,Anna\n{B},",
        f"{B}a,01/02/2024\n{B},03/02/2024",
        f'{B}a,"Anna"\n{B},"Bo"',
        f"url,other\n{B}a,Anna\n{B},Bo",
    ],
)
def test_columns_without_spaces_are_read(tmp_path, text):
    assert listed(tmp_path, text) == [f"{B}a", B]


@pytest.mark.parametrize(
    "text",
    [f"{B}a,Anna", f"{B}a,Anna\n{B}b,Bo", f"{B}?p=1,Anna\n{B}?p=2,Bo", f"{B}a;200\n{B}b;404"],
)
def test_what_may_be_a_column_or_the_url_is_not_guessed(tmp_path, text):
    with pytest.raises(noxa.UsageError, match=r"Add a first line: 'url[,;]other'") as error:
        listed(tmp_path, text)
    assert "Anna" not in str(error.value)
    assert listed(tmp_path, f"url\n{text}") == text.split()


@pytest.mark.parametrize(
    "path",
    [
        "maps/@48.85,2.35,12z",
        "maps/place/Paris,+France/@48.8,2.3,12z/data=!3m1",
        "wiki/Washington,_D.C.",
        "api?ids=1,2",
        "api?fields=name,email",
        "news/7,114883,123,story.html",
        "upload/w_300,h_200/a.pdf",
        "a;jsessionid=1",
        "css?family=Lora|Inter",
    ],
)
def test_a_list_in_which_every_url_has_a_separator(tmp_path, path):
    assert listed(tmp_path, f"{B}{path}\n{B}en/{path}") == [B + path, f"{B}en/{path}"]


@pytest.mark.parametrize("password", ["s3,cret", "s3 cret", "s3;cret", "s3@x/cret", "s3 # cret"])
def test_a_password_may_hold_a_separator(tmp_path, password):
    urls = listed(tmp_path, f"https://ann:{password}@b.example/\n")
    assert list(map(split_user_info, urls)) == [(B, f"ann:{password}")]


@pytest.mark.parametrize(
    "line",
    [
        "https//ann:s3cret@b.example/",
        "https;//ann:s3cret@b.example/",
        "see ann:s3cret@b.example for more",
        "https:// ann:s3cret@b.example/",
        "https://ann:s3cret@",
        "https://ann:s3cret@b.example:port/",
        "ftp://ann:s3cret@b.example/",
        "ann:s3cret@b.example/page",
        "b.example:8080:ann:s3cret",
        "no url\tann\ts3cret",
    ],
)
def test_no_result_can_repeat_a_login(tmp_path, line):
    urls = listed(tmp_path, f"{B}\tfirst\n{line}\n" if "\t" in line else f"{B}\n{line}\n")
    assert len(urls) == 2
    assert "s3cret" not in shown_url(urls[1])


@pytest.mark.parametrize(
    "url", ["http://b.example:8080/@ann", f"{B}maps/@1,2", "http://[::1]:80/@ann", f"{B}a:b@c"]
)
def test_an_at_sign_in_a_path_is_no_login(tmp_path, url):
    assert listed(tmp_path, url) == [url]
    assert hide_logins(f"{url}: failed: ask ann@b.example") == f"{url}: failed: ask ann@b.example"
