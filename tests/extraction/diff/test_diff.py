import random
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.errors import UsageError
from noxa.core.options import ContentOptions
from noxa.core.page import Link, Page
from noxa.core.source import Source
from noxa.extraction.diff import lines as line_diff
from noxa.extraction.diff.compare import compare, load_snapshot
from noxa.extraction.diff.lines import unified_diff
from noxa.extraction.extract import extract

SNAPSHOTS = Path(__file__).parents[2] / "fixtures" / "diff"
URL = "https://a.example/dues"
HTML = """<title>Dues</title><script>let visit = 1</script><nav><a href="/">Home</a></nav>
<main><h1>Dues</h1><p>A berth by the café costs 12 € a day, which covers water, power and the
use of the showers behind the office. See <a href="/tariff">the tariff</a> for longer stays.</p>
<p>Visitors pay at the office on arrival, or on the next morning if they come in after dark.</p>
</main>"""


def page(html=HTML, url=URL):
    return extract(Source(html, url), ContentOptions()).page


def as_json(value):
    return msgspec.json.format(msgspec.json.encode(value)).decode()


@pytest.mark.parametrize(
    ("old", "new"), [("Home", "Start"), ("visit = 1", "visit = 2"), (" a day", "\n\t a&nbsp;day")]
)
def test_menus_scripts_and_whitespace_are_the_same(old, new):
    result = compare(page(), page(HTML.replace(old, new)))
    assert result.to_dict() == {
        "status": "Same",
        "text_diff": None,
        "metadata_changes": [],
        "links_added": [],
        "links_removed": [],
        "word_count_delta": 0,
    }


@pytest.mark.parametrize("price", ["13", "1 2"])
def test_one_digit_is_a_change(price):
    changed = page(HTML.replace("12", price))
    assert compare(page(), changed).status == "Changed"
    assert f"\n+A berth by the café costs {price} €" in compare(page(), changed).text_diff


def test_links_metadata_and_words():
    result = compare(page(), page(HTML.replace("/tariff", "/prices").replace("Dues", "New dues")))
    assert result.status == "Changed"
    assert result.links_added == [Link("the tariff", "https://a.example/prices")]
    assert result.links_removed == [Link("the tariff", "https://a.example/tariff")]
    assert [(c.field, c.old, c.new) for c in result.metadata_changes] == [
        ("title", "Dues", "New dues")
    ]
    assert result.word_count_delta == 1


def patched(lines, patch):
    """Apply a unified diff as strictly as `patch` would."""
    result, position = [], 0
    for hunk in re.split(r"^(?=@@ )", patch, flags=re.M)[1:]:
        header, *body = hunk.splitlines()
        ranges = re.findall(r"(\d+)(?:,(\d+))?", header)
        (start, count), (new_start, new_count) = ((int(a), int(b or 1)) for a, b in ranges)
        start -= count > 0
        result += lines[position:start]
        assert len(result) == new_start - (new_count > 0)
        assert lines[start : start + count] == [line[1:] for line in body if line[0] != "+"]
        result += [line[1:] for line in body if line[0] != "-"]
        position = start + count
    return result + lines[position:]


LINES = st.lists(st.sampled_from("aaaabbcde"), max_size=40)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(LINES, LINES)
def test_the_diff_turns_old_into_new(old, new):
    assert patched(old, unified_diff("\n".join(old), "\n".join(new))) == new


def test_a_long_repetitive_page_gets_a_short_diff():
    chance = random.Random(1)
    old = chance.choices(["| yes |", "| no |"], k=100_000)
    new = list(old)
    for _ in range(20):
        del new[chance.randrange(len(new))]
    patch = unified_diff("\n".join(old), "\n".join(new))
    assert len(re.findall(r"^[-+]\|", patch, re.M)) == 20
    assert patched(old, patch) == new


def test_texts_too_unlike_to_align_at_once_still_get_a_true_diff(monkeypatch):
    monkeypatch.setattr(line_diff, "_MAX_ALIGNMENT_WORK", 20_000)
    old, new = (random.Random(seed).choices("abc", k=2000) for seed in (1, 2))
    assert patched(old, unified_diff("\n".join(old), "\n".join(new))) == new


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode().decode("cp437").encode("utf-16"),
        lambda text: text.encode().decode("cp850").encode("utf-16"),
    ],
)
def test_a_snapshot_from_any_shell(save):
    result = compare(load_snapshot(save(as_json(page()))), page())
    assert (result.status, result.metadata_changes) == ("Same", [])


def test_a_page_about_encodings_is_no_declaration():
    about = page(HTML.replace("<title>Dues", "<title>&lt;meta charset=koi8-r&gt;"))
    assert compare(load_snapshot(as_json(about).encode()), about).status == "Same"


def test_the_page_is_picked_from_several():
    pages = [page(url="https://a.example/"), page(), Page.without_content("x", "failed", "Down.")]
    for text in (as_json(pages), b"\n".join(map(msgspec.json.encode, pages))):
        assert load_snapshot(text, URL).url == URL
        assert load_snapshot(text, "a.example").url == "https://a.example/"
        with pytest.raises(UsageError, match="None of the snapshot's 3 pages"):
            load_snapshot(text, "https://b.example/")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("[]", "no page"),
        ("# Dues", "not valid JSON"),
        ('{"content": {"markdown": "a', "not valid JSON"),
        ('{"status": "Same"}', "not a noxa page"),
        (as_json(Page.without_content(URL, "http_error", "HTTP 503.")), "failed.*HTTP 503"),
    ],
)
def test_a_bad_snapshot_names_the_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        load_snapshot(text)


@pytest.mark.parametrize("path", sorted(SNAPSHOTS.glob("*.json")), ids=lambda path: path.name)
def test_snapshots_of_every_release_open(path):
    """Add a file for each release that changes the JSON, and never edit one."""
    snapshot = load_snapshot(path.read_bytes())
    assert (snapshot.url, snapshot.metadata.title) == (URL, "Dues")
    assert "costs 12 € a day" in snapshot.content.markdown
    assert snapshot.content.links == [Link("the tariff", "https://a.example/tariff")]


def test_the_indentation_of_code_is_a_change():
    old, new = (page(f"<pre>if a:\n    b()\n{indent}c()</pre>") for indent in ("    ", ""))
    assert "\n-    c()\n+c()\n" in compare(old, new).text_diff
