import gzip
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.source import Source
from noxa.extraction.documents import package
from noxa.extraction.documents.detect import detect_kind
from tests.corpora import CORPORA, needs_corpora
from tests.extraction.documents.helpers import fixture, page_of, unzipped, zipped

FILES = {"log.pdf": "pdf", "guide.docx": "docx", "dues.xlsx": "xlsx"}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("label", [None, "text/html", "text/csv", "application/octet-stream"])
def test_bytes_outrank_labels(name, label):
    assert detect_kind(Source(fixture(name), "https://a.example/x.html", label)) == FILES[name]


@pytest.mark.parametrize(
    ("body", "content_type", "name", "kind"),
    [
        (b"<!DOCTYPE html><p>Log in", "application/pdf", "a.pdf", "html"),
        (b"<!-- x --><?xml version='1.0'?><HTML><p>a", "text/csv", None, "html"),
        ("<html><p>a".encode("utf-16"), None, None, "html"),
        ("<p>A fragment</p>", None, None, "html"),
        ("Words, then <b>markup</b>", None, None, "html"),
        ("<my-app></my-app>", None, None, "html"),
        (b"Just words", "text/html", None, "html"),
        (b"<div>README</div>", "text/html", "README.md", "html"),
        (b"", None, None, "html"),
        ("Just words, and a < b", None, None, "text"),
        ("Well, yes.\nOh, no.\n", None, None, "text"),
        ("Files start with %PDF-1.7", None, None, "text"),
        ("[note] not JSON", None, None, "text"),
        (b"a,b\n1,2\n", "text/plain", None, "text"),
        ("# Title\n\nUse `<p>` or <b>this</b>.", None, None, "markdown"),
        (b'<p align="center">Logo</p>\n\n# Name', None, None, "markdown"),
        (b"<div>Logo</div>", "text/plain", "README.MD", "markdown"),
        (b'{"html": "<p>a</p>"}', "text/html", None, "json"),
        (b'{"a": 1}\n{"a": 2}\n', None, None, "json"),
        (b"3", "application/ld+json", None, "json"),
        (b"a;b\n1;2\n", None, None, "csv"),
        (b"a,b\n1,2\n", "text/html", "export.csv", "csv"),
        (b"a,b\n1,2\n", "application/vnd.ms-excel", "export.xls", "csv"),
        (b"a\tb\n", "text/tab-separated-values; charset=utf-8", None, "tsv"),
    ],
)
def test_kinds_of_text(body, content_type, name, kind):
    assert detect_kind(Source(body, None, content_type, name)) == kind


def test_a_host_name_is_no_extension():
    assert detect_kind(Source(b"Welcome <b>in</b>", "https://news.md", "text/html")) == "html"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "an image"),
        (gzip.compress(b"<p>a", mtime=0), "compressed"),
        (bytes(range(256)) * 4, "binary"),
        (bytes(500), "binary"),
        (b"{\\rtf1 a}", "RTF"),
        (b'<?xml version="1.0"?><rss><channel/></rss>', "XML"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "XML"),
        (zipped({"a.txt": "a"}), "zip archive"),
        (zipped({"content.xml": "<a/>"}), "OpenDocument"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old Office"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
)
def test_the_rest_is_unsupported(body, cause):
    page = page_of(body)
    assert (page.outcome, page.content.markdown) == ("unsupported", "")
    assert cause in page.error


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_says_so(name):
    page = page_of(fixture(name)[:3000])
    assert page.outcome == "failed"
    assert "corrupt or cut short" in page.error


def test_an_office_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_OFFICE_BYTES", 1024 * 1024)
    page = page_of(zipped(unzipped(fixture("guide.docx")) | {"filler": bytes(1024 * 1024)}))
    assert (page.outcome, page.error) == (
        "too_large",
        "The file unpacks to over the limit of 1 MB.",
    )


def test_an_office_file_cannot_read_other_files(tmp_path):
    (tmp_path / "secret").write_text("classified")
    parts = unzipped(fixture("guide.docx"))
    entity = f'?><!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'.encode()
    markup = parts["word/document.xml"].replace(b"?>", entity, 1).replace(b"sixty", b"sixty&e;")
    text = page_of(zipped(parts | {"word/document.xml": markup})).content.markdown
    assert "sixty" in text
    assert "classified" not in text


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(list(FILES)), st.floats(0, 1), st.binary(min_size=1, max_size=30))
def test_damage_gives_a_page_and_never_an_exception(name, place, junk):
    body = fixture(name)
    start = int(place * len(body))
    page = page_of(body[:start] + junk + body[start + len(junk) :])
    assert page.content.markdown if page.ok else page.error


def test_detecting_html_imports_no_parser():
    code = (
        "import sys; from noxa.extraction.documents.detect import *;"
        "detect_kind(Source(b'<p>a')); detect_kind(Source(b'<html>'));"
        "print({'pypdf', 'openpyxl', 'pyromark', 'csv'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@needs_corpora
def test_every_corpus_page_is_html_without_a_label():
    paths = sorted(CORPORA.rglob("*.html.gz"))
    assert paths
    for path in paths:
        with gzip.open(path) as file:
            assert detect_kind(Source(file.read(20_000))) == "html", path
