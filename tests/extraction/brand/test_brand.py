import json
from base64 import b64decode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.source import Source, Unextractable
from noxa.extraction.brand.analyse import analyse, wanted_resources
from noxa.extraction.brand.values import colours_in, first_font

SITE = "https://acme.example"
BODY = f"<h1>Anvils</h1><p>{'Made to last. ' * 30}<a href=/a>More</a></p><button>Buy</button>"


def source(head="", body=BODY):
    return Source(f"<html><head>{head}</head><body>{body}</body></html>".encode(), f"{SITE}/shop")


def brand(head="", body=BODY, **files):
    resources = [Source(text.encode(), f"{SITE}/{name}") for name, text in files.items()]
    return analyse(source(head, body), resources)


def usages(css, body=BODY, head=""):
    return {color.hex: color.usage for color in brand(f"{head}<style>{css}</style>", body).colors}


def test_each_colour_gets_its_part():
    css = """:root { --red: #c00; --action: var(--missing, var(--red)) }
        body { background: #fafafa; color: #222 } button { background: var(--action) }
        a { color: rgb(0 80 200) } h1 { border-bottom: 1px solid gold }"""
    assert list(usages(css).items()) == [
        ("#CC0000", "primary"),
        ("#0050C8", "secondary"),
        ("#FFD700", "accent"),
        ("#FAFAFA", "background"),
        ("#222222", "text"),
    ]


def test_used_colours_outrank_a_frameworks_palette():
    framework = ":root { --bs-primary: #0d6efd }" + "".join(
        f".btn-{n} {{ background: #0d6efd; color: #{n:02x}20c0 }}" for n in range(200)
    )
    assert usages(framework + "button { background: #080 }") == {"#008800": "primary"}


@pytest.mark.parametrize(
    "css",
    [
        "button { background: blue } body button { background: red } button { background: blue }",
        "button { background: red !important } body button { background: blue }",
        "button { background: red } @layer base { body button { background: blue } }",
        "button { background: red } @media print { button { background: blue } }",
        "button{background:red} @media (prefers-color-scheme: dark) { button{background:blue} }",
        "@media (min-width: 40em) { button { background: red } }",
        "button { background: red } @media (width <= 600px) { button { background: blue } }",
        "body { & > button { background: red } }",
        ":root, :host { --c: 255 0 0 } button { background: rgb(var(--c) / var(--o, 1)) }",
        ":root { --c: red } .dark { --c: blue } button { background: var(--c) }",
        "} button { color: ; *zoom: 1 } ::-x, button { background: url(a.png) red }",
    ],
)
def test_the_cascade_decides(css):
    assert usages(css)["#FF0000"] == "primary"


def test_utility_classes_with_escapes():
    body = BODY + '<button class="md:bg-[#123abc]">Go</button>'
    assert usages(r".md\:bg-\[\#123abc\] { background: #123abc }", body) == {"#123ABC": "primary"}


def test_custom_properties_that_loop_or_swell():
    swelling = "".join(f"--v{n}: var(--v{n + 1}) var(--v{n + 1});" for n in range(60))
    css = f":root {{ --a: var(--a); {swelling} --v60: x }} a {{ color: var(--a); fill: var(--v0) }}"
    assert usages(css) == {}


def test_the_theme_colour_counts():
    head = '<meta name="theme-color" content="#5a0fc8">'
    head += '<meta name="theme-color" media="(prefers-color-scheme: dark)" content="#0f0">'
    assert usages("a { color: teal }", head=head) == {"#5A0FC8": "primary", "#008080": "secondary"}


def test_at_most_ten_colours():
    hues = "".join(f'<p style="color: hsl({n * 9} 80% 40%)">a</p>' for n in range(40))
    greys = "".join(f'<p style="color: hsl(0 0% {n * 9}%)">a</p>' for n in range(10))
    assert len(usages("", hues + greys)) == 10


@pytest.mark.parametrize(
    ("value", "colours"),
    [
        ("#F00C", ("#FF0000",)),
        ("hsl(120deg 100% 25%)", ("#008000",)),
        ("oklch(62.8% 0.2577 29.23)", ("#FF0000",)),
        ("color(srgb 0 0 1)", ("#0000FF",)),
        ("color-mix(in srgb, red 20%, blue)", ("#3300CC",)),
        ("light-dark(white, black)", ("#FFFFFF",)),
        ("linear-gradient(to right, red 10%, blue)", ("#FF0000", "#0000FF")),
        ("transparent rgba(0,0,0,.1) currentColor url(red.png)", ()),
    ],
)
def test_colour_syntax(value, colours):
    assert colours_in(value) == colours


@pytest.mark.parametrize(
    ("value", "font"),
    [
        ('"Open Sans", Arial, sans-serif', "Open Sans"),
        ("Source Serif Pro, serif", "Source Serif Pro"),
        ("__Fira_Code_3f9a1c, monospace", "Fira Code"),
        ("'Roboto Semibold'", "Roboto"),
        ("-apple-system, Roboto", None),
        ("'Font Awesome 6 Free'", None),
        ("Material Symbols Outlined", None),
        ("Lexicon", "Lexicon"),
    ],
)
def test_font_names(value, font):
    assert first_font(value) == font


def test_fonts_by_how_much_text_they_set():
    css = "h1 { font-family: Lora } body { font: bold 1em/1.5 Inter, serif } .x { font-family: No }"
    assert brand(f"<style>{css}</style>").fonts == ["Inter", "Lora"]


def test_resources_are_asked_for_in_rounds():
    page = source(
        '<link rel=stylesheet href=/css/a.css><link rel="manifest" href="/app.json">'
        "<link rel=stylesheet href=print.css media=print><link rel=stylesheet href=file:///a.css>"
    )
    assert wanted_resources(page, []) == [f"{SITE}/app.json", f"{SITE}/css/a.css"]
    sheet = Source(b'@import url("b.css") layer(x); @import "a.css";', f"{SITE}/css/a.css")
    fetched = [Source(b"", f"{SITE}/app.json"), sheet]
    assert wanted_resources(page, fetched) == [f"{SITE}/css/b.css"]
    fetched.append(Source(b"button { background: red }", f"{SITE}/css/b.css"))
    assert wanted_resources(page, fetched) == []
    assert [color.hex for color in analyse(page, fetched).colors] == ["#FF0000"]


def test_the_manifest():
    manifest = """{"name": "Acme", "theme_color": "#0a0", "icons": [
        {"src": "s.png", "sizes": "48x48"}, {"src": "l.png", "sizes": "512x512"}]}"""
    found = brand("<link rel=manifest href=/app>", app=manifest)
    assert (found.name, found.colors[0].hex, found.logo_url) == ("Acme", "#00AA00", f"{SITE}/l.png")


def test_the_sites_own_logo_and_not_a_customers():
    head = """<title>Anvils | Acme</title><link rel=icon href=/f.ico>
        <meta property=og:image content=/social.png><script type=application/ld+json>
        {"@type": "Organization", "logo": {"url": "/square.png"}}</script>"""
    body = """<div class=customers><img src=/other-logo.png></div>
        <header><a href=/><img src="data:," data-src=/mark.svg></a></header>"""
    found = brand(head, body)
    assert [(logo.url.removeprefix(SITE), logo.kind) for logo in found.logos] == [
        ("/mark.svg", "logo"),
        ("/square.png", "logo"),
        ("/f.ico", "favicon"),
    ]
    assert (found.name, found.logo_url) == ("Acme", f"{SITE}/mark.svg")
    assert (found.favicon_url, found.og_image) == (f"{SITE}/f.ico", f"{SITE}/social.png")


@pytest.mark.parametrize(
    ("kind", "url", "is_owner"),
    [
        ("Restaurant", None, False),
        ("Restaurant", f"{SITE}/places/luigi", False),
        ("Organization", "https://luigi.example/", False),
        ("Organization", "https://me.example/", False),
        ("Restaurant", "https://www.acme.example/en/", True),
        ("Organization", None, True),
    ],
)
def test_a_business_that_the_page_only_lists_is_not_the_brand(kind, url, is_owner):
    listed = json.dumps({"@type": kind, "name": "Luigi", "url": url, "logo": "/luigi.png"})
    html = f"<script type=application/ld+json>{listed}</script>{BODY}"
    found = analyse(Source(html.encode(), f"{SITE}/places/luigi"), [])
    expected = ("Luigi", f"{SITE}/luigi.png") if is_owner else ("acme.example", None)
    assert (found.name, found.logo_url) == expected


def test_an_inline_logo_is_only_a_drawing():
    svg = '<svg viewBox="0 0 9 9" onload="a()"><script>a()</script><path d="M0 0h9" fill="#e11"/>'
    found = brand(body=f"<header><a href=/>{svg}</svg></a></header>")
    assert b64decode(found.logo_url.partition(",")[2]) == (
        b'<svg viewBox="0 0 9 9" xmlns="http://www.w3.org/2000/svg">'
        b'<path d="M0 0h9" fill="#e11"/></svg>'
    )
    assert found.colors[0].hex == "#EE1111"


PIECES = [*'{}():;,&"\\', "a", "button", "color:", "font:", "background:", "red", "var(--a"]
PIECES += ["--a:", "@media ", "@import ", "url(", "color-mix(", "in srgb", "rgb(", "1e999 ", "5%"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_broken_css_costs_only_itself(pieces):
    head = f"<style>{''.join(pieces)}</style><style>h1 {{ color: #080 !important }}</style>"
    assert "#008800" in [color.hex for color in brand(head).colors]


@pytest.mark.parametrize(
    "medium",
    ["(max-device-width: 480px)", "(orientation: portrait)", "(hover: none)", "(pointer:coarse)"],
)
def test_rules_for_phones_do_not_apply(medium):
    css = f"button {{ background: red }} @media {medium} {{ button {{ background: blue }} }}"
    assert usages(css) == {"#FF0000": "primary"}


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Limelight", "Limelight"),
        ("'Shadows Into Light'", "Shadows Into Light"),
        ("RobotoLight", "Roboto"),
        ("robotolight", "roboto"),
        ("Lato-Light", "Lato"),
    ],
)
def test_light_is_a_weight_or_part_of_a_name(written, name):
    assert first_font(written) == name


def test_a_logo_from_a_srcset_without_a_first_size():
    body = '<header><a href=/><img class=logo srcset="/l.png, /l2.png 2x"></a></header>'
    assert brand(body=body).logo_url == f"{SITE}/l.png"


@pytest.mark.parametrize("step", [analyse, wanted_resources])
def test_a_document_has_no_brand(step):
    with pytest.raises(Unextractable, match="web page"):
        step(Source(b"%PDF-1.4 <title>\x8f\x02</title>", f"{SITE}/a.pdf"), [])


def test_the_title_names_a_site_that_states_no_name():
    page = Source(b"<title>Acme | Anvils</title><style>p { color: red }</style><p>Made to last.")
    assert analyse(page, []).name == "Acme"
    assert analyse(Source(page.body.replace(b" | Anvils", b"")), []).name == "Acme"


@pytest.mark.parametrize("value", ["color-mix(in 3, red, blue)", "(" * 3000 + ")" * 3000])
def test_a_senseless_value_costs_only_itself(value):
    css = f"p {{ color: {value} }} @media {value} {{ p {{ top: 0 }} }} button {{ background: red }}"
    assert usages(css) == {"#FF0000": "primary"}
