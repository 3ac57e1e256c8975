"""What a crawl learns from a page: its links, its canonical URL and its hints."""

import pytest

from noxa.core.options import ContentOptions
from noxa.core.robots_tags import read_robots_tags
from noxa.core.source import CrawlHints, Source
from noxa.extraction.diff.compare import compare
from noxa.extraction.extract import extract
from noxa.extraction.survey import survey

SITE = "https://a.example"
URL = f"{SITE}/docs/page"
BOTH = {"noindex", "nofollow"}


def read(head="", body="", *, lang="en", encoding="utf-8"):
    """The extraction, after a check that a survey and the other parser learn the same."""
    html = f"<html lang='{lang}'><head>{head}</head><body><p>Some text.</p>{body}"
    source = Source(
        html.encode(encoding, "xmlcharrefreplace"), URL, f"text/html;charset={encoding}"
    )
    found = extract(source, ContentOptions(mode="full"), with_links=True)
    for other in survey(source), extract(source, ContentOptions(mode="article"), with_links=True):
        assert (other.links, other.hints) == (found.links, found.hints)
        assert other.page.metadata.canonical_url == found.page.metadata.canonical_url
    return found


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("<link rel='Canonical' href=' other?a=1#top'>", f"{SITE}/docs/other?a=1"),
        ("<base href=/v2/><link rel='home canonical' href=x>", f"{SITE}/v2/x"),
        (f"<link rel=canonical href=/x><link rel=canonical href={SITE}/x#y>", f"{SITE}/x"),
        ("<link rel=canonical href=//me:secret@b.example>", "https://b.example/"),
        ("<link rel=canonical href=/x><link rel=canonical href=/y>", None),
        ("<link rel=canonical href=javascript:x><link rel=canonical href=''>", None),
        ("<link rel=canonical><link rel=canonical href='http://['>", None),
        ("<link rel=noncanonical href=/x><template><link rel=canonical href=/x></template>", None),
    ],
)
def test_canonical_url(head, expected):
    assert read(head).page.metadata.canonical_url == expected


def test_a_canonical_url_that_the_snapshot_lacks_is_no_change():
    none, one, two = (read(f"<link rel=canonical href={to}>").page for to in ("''", "/1", "/2"))
    assert compare(none, one).metadata_changes == []
    for new in (two, none):
        assert [change.field for change in compare(one, new).metadata_changes] == ["canonical_url"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NoIndex,NOFOLLOW"], BOTH),
        (["noindex nofollow"], BOTH),
        (["None"], BOTH),
        (["noindex; follow"], {"noindex"}),
        (["all", "", "noimageindex, nosnippet, x-noindex"], set()),
        (["googlebot: noindex, nofollow"], set()),
        (["googlebot: noindex", "nofollow"], {"nofollow"}),
        (["nofollow, BadBot : noindex"], {"nofollow"}),
        (["googlebot: nofollow, Noxa: noindex"], {"noindex"}),
        (["noxa/0.2: none"], BOTH),
        (["noxabot: none"], set()),
        (["max-image-preview: none", "max-image-preview:none"], set()),
        (["max-snippet: 0, noindex"], {"noindex"}),
        (["max-snippet:-1, none"], BOTH),
        (["unavailable_after: Friday, 25 Jun 2010 15:00:00 PST, nofollow"], {"nofollow"}),
        (["unavailable_after: 2030-09-21T15:00:00+01:00, noindex"], {"noindex"}),
    ],
)
def test_robots_directives(values, expected):
    assert read_robots_tags(values) == expected


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("<meta name=ROBOTS content=None>", CrawlHints(noindex=True, nofollow=True)),
        ("<meta name=robots content=all><meta name=Noxa content=noindex>", CrawlHints(True)),
        ("<meta name=robots content='index nofollow'>", CrawlHints(nofollow=True)),
        ("<meta name=googlebot content=none><meta name=robots>", CrawlHints()),
        ("<noscript><meta name=robots content=none></noscript>", CrawlHints()),
        ("<template><meta name=robots content=none></template>", CrawlHints()),
    ],
)
def test_robots_meta_tags(head, expected):
    assert read(head).hints == expected


@pytest.mark.parametrize(
    "rest",
    [
        *(f">{label}" for label in ["Log out", " SIGN-OFF » ", "Logout (ann)", "[Log out]"]),
        *(f">{label}" for label in ["Se déconnecter", "Cerrar sesión", "Abmelden", "Выйти"]),
        *(f">{label}" for label in ["ログアウト", "退出登录", "로그아웃", "लॉग आउट", "ÇIKIŞ"]),
        "><i>logout</i>" + "\n " * 50 + "<span>Sign out</span>",
        "title='Log out'>⏻",
        "aria-label='Sign out'>",
        "id=ctl00_lnkLogout>Bye",
        "class='nav nav__sign-out'>Bye",
        "><i class='fa fa-sign-out'></i>",
        "><img src=i.png alt=Logout>",
    ],
)
def test_links_that_log_out(rest):
    found = read(body=f"<a href=/stay>Stay</a><a href='/bye?t=1#x' {rest}</a>")
    assert found.hints.logout_links == [f"{SITE}/bye?t=1"] == found.links[1:]


@pytest.mark.parametrize(
    "link",
    [
        "<a href=/x id=how-to-log-out>How to <b>log out</b> of X</a>",
        "<a href=/x title='Log out of a shared computer'>Logout problems</a>",
        "<a href=/x class='blogout design-out log-output logged-out'>Log output</a>",
        "<a href=/x><code>logout()</code></a>",
        "<a href=#>Log out</a><a>Log out</a><a href=javascript:out()>Log out</a>",
        "<template><a href=/x>Log out</a></template>",
    ],
)
def test_links_that_do_not_log_out(link):
    assert read(body=link).hints.logout_links == []


@pytest.mark.parametrize(
    ("lang", "versions", "expected"),
    [
        ("en", {"en": URL, "fr": "/fr#top", "FR-ca": "/fr", "x-default": "/"}, ["/fr"]),
        ("en", {"en-US": "/elsewhere", "de": "/de", "it": "mailto:x"}, ["/de"]),
        ("en", {"de": "page?utm_source=x", "en": "/en"}, ["/en"]),
        ("zh_Hans", {"zh-hans": "/cn", "zh-Hant": "/tw"}, ["/tw"]),
        ("en", {"en": "/all", "fr": "/all"}, []),
        ("", {"en": "/en", "fr": "/fr"}, []),
    ],
)
def test_translations(lang, versions, expected):
    head = "".join(f"<link rel=alternate hreflang={k} href='{v}'>" for k, v in versions.items())
    found = read(head + "<link rel=alternate href=/feed.xml>", lang=lang)
    assert found.hints.translations == [SITE + path for path in expected]


def test_frames_and_next_pages_are_links_but_templates_and_cloudflare_are_not():
    head = """<link rel='prefetch NEXT' href=/1><link rel=stylesheet href=/no>
        <template><div><a href=/no>x</a></div></template>"""
    body = """<noscript><iframe src=/2></iframe></noscript><iframe src=/3#x></iframe>
        <iframe src=''></iframe><iframe src=about:blank></iframe>
        <template><template><a href=/no>x</a></template><iframe src=/no></iframe></template>
        <p><template><div><a href=/no>x</a></div></template></p>
        <ul><li><template><li><a href=/no>x</a></li></template></ul>
        <table><template><tr><td><a href=/no>x</a></td></tr></template></table>
        <div><template shadowrootmode=open><a href=/4>x</a></template></div>
        <!--$?--><template id="B:0"></template>Wait<!--/$--><a href=/cdn-cgi/l/email>x</a>
        <div hidden id="S:0"><a href=/5/cdn-cgi/>x</a></div>"""
    assert read(head, body).links == [f"{SITE}/{path}" for path in [*"1234", "5/cdn-cgi/"]]


@pytest.mark.parametrize(
    ("encoding", "query", "expected"),
    [
        ("utf-8", "é", "%C3%A9"),
        ("windows-1252", "é", "%E9"),
        ("utf-16", "é", "%C3%A9"),
        ("windows-1252", "€ 日%41&b=ü", "%80%20%26%2326085%3B%41&b=%FC"),
        ("shift_jis", "日本表", "%93%FA%96{%95\\"),
        ("gbk", "中文€😀", "%D6%D0%CE%C4%80%26%23128512%3B"),
        ("euc-kr", "한", "%C7%D1"),
        ("iso-2022-jp", "０１a", "%1B$B%230%231%1B(Ba"),
    ],
)
def test_a_query_is_in_the_encoding_of_its_page(encoding, query, expected):
    found = read(
        body=f"<a href='/é?q={query}#é'>x</a><a href='mailto:?s=é'>y</a>", encoding=encoding
    )
    url = f"{SITE}/%C3%A9?q={expected}"
    assert found.links == [url]
    assert [link.href for link in found.page.content.links] == [f"{url}#%C3%A9", "mailto:?s=%C3%A9"]
