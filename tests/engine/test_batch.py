import threading

import pytest

import noxa
from noxa.url_files import read_urls
from tests.servers import html, redirect

A, B = "https://a.example/x?q=1,2", "https://b.example/"


def test_every_input_gets_exactly_one_result(site):
    site["/page"] = html()
    site["/a"] = site["/b"] = redirect("/page")
    urls = [site.url(path) for path in ("/a", "/b", "/page", "/page", "/page#x", "/gone")]
    urls += ["https://not a url", "http://", "ftp://localhost/"]
    run = noxa.batch(urls)
    pages = list(run)
    assert sorted(page.url for page in pages) == sorted(urls)
    assert sum(page.ok for page in pages) == 5
    assert (run.progress.done, run.progress.failed, run.named_failures) == (9, 4, 4)


def test_an_empty_batch_ends():
    assert list(noxa.batch([])) == []


def test_a_slow_host_holds_up_no_other(make_site):
    slow, quick, released = make_site(), make_site("127.0.0.2"), threading.Event()
    slow.fallback = lambda handler: (released.wait(30), handler.follow(html()))
    quick_urls = quick.add_tree(50)
    with noxa.batch([*(slow.url(f"/{number}") for number in range(3000)), *quick_urls]) as run:
        assert {next(run).url for _ in quick_urls} == quick_urls
    released.set()


def test_a_huge_batch_starts_before_it_is_all_queued(site):
    site.fallback = html()
    with noxa.batch(site.url(f"/{number}") for number in range(100_000)) as run:
        assert next(run).ok
    assert len(site.seen) < 500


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
