"""The small facts that several parts of noxa share."""

import pytest

from noxa.core.media import FileType, file_type, media_type
from noxa.core.sites import is_home_path, is_same_site
from noxa.extraction.html.conventions import LOGO_NAME, footnote_marker
from noxa.frontier.assets import is_asset_type
from tests.extraction.selection.pages import article, markdown


def test_same_site():
    assert is_same_site("www.a.example", "a.example")
    assert is_same_site("shop.a.example", "www.a.example", with_subdomains=True)
    assert not is_same_site("shop.a.example", "a.example")
    assert not is_same_site("a.example:8080", "a.example")
    assert not is_same_site("spa.example", "a.example", with_subdomains=True)


def test_home_paths():
    assert all(map(is_home_path, ["", "/", "/en-us/", "/ch/de", "/index.html"]))
    assert not any(map(is_home_path, ["/about", "/en/shop", "/?attachment_id=3"]))


def test_logo_names():
    assert all(map(LOGO_NAME.search, ["site-logo", "logoImage", "logotype.svg", "wordmark"]))
    assert not any(map(LOGO_NAME.search, ["catalogo", "logout", "Logopädie"]))


def test_media_types_and_signatures():
    assert media_type(" Text/HTML ; charset=x") == "text/html"
    assert media_type("; charset=x") is media_type("a\x1b[0m") is media_type(None) is None
    assert [file_type(start) for start in (b"RIFF\n\0\0\0WEBP", b"<p>")] == [FileType.IMAGE, None]
    assert is_asset_type("text/html", b"\xff\xd8\xff\xe0")
    assert not is_asset_type("image/png", b"\n%PDF-1.7")


@pytest.mark.parametrize(
    ("text", "label"), [("[12]", "12"), ("iv", "iv"), ("nb 2", "nb-2"), ("²", "2")]
)
def test_choosing_and_reading_know_the_same_footnote_markers(text, label):
    reference = f'<p>The weir held<sup><a href="#n">{text}</a></sup> all through the night.</p>'
    written = markdown(article(reference, after='<div class="small"><p id="n">Ibid.</p></div>'))
    assert f"held[^{label}] all" in written
    assert f"[^{label}]: Ibid." in written
    assert footnote_marker("word") is None
