from pathlib import Path

import msgspec
import pytest

import noxa
from noxa.core.options import ANY_DEPTH, ContentOptions, LlmOptions, Options
from noxa.inputs.option_files import read_option_files
from noxa.inputs.options import check_options, make_options


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"headers": {"X-Token": 123456}}, "`headers`: expected a dict of strings"),
        ({"include": 3}, "`include`: expected a string or a list of strings"),
        ({"mode": 3}, "`mode`: choose from auto"),
        ({"job": 3}, "`job`: expected a path"),
        ({"job": ""}, "`job` needs a folder"),
        ({"timeout": "30s"}, "a number of seconds, not '30s'"),
        ({"depth": "deep"}, "a whole number or all, not 'deep'"),
        ({"depth": -1}, "a whole number >= 0 or all, not -1"),
        ({"scope": "site"}, "`scope`: choose from origin, path, domain"),
        ({"maxpages": 3}, "Did you mean `max_pages`"),
    ],
)
def test_a_wrong_option_says_what_is_expected(given, words):
    with pytest.raises(noxa.UsageError, match=words) as error:
        check_options("crawl", given)
    assert "123456" not in str(error.value)


@pytest.mark.parametrize("depth", ["all", " ALL", 2**40, "99999999999"])
def test_depth_may_be_all(depth):
    assert check_options("crawl", {"depth": depth}).depth == ANY_DEPTH


@pytest.mark.parametrize("command", ["crawl", "map"])
def test_crawls_and_maps_take_the_same_reach(command):
    given = {"scope": "Path", "keep_duplicates": "1", "follow_traps": True}
    options = check_options(command, given)
    assert (options.scope, options.keep_duplicates, options.follow_traps) == ("path", True, True)


def test_a_base_url_is_a_string():
    with pytest.raises(noxa.UsageError, match="base URL"):
        noxa.extract("<p>Tea", url=Path("page.html"))


def test_a_client_reads_the_files_of_its_defaults_once(tmp_path):
    proxies, schema = tmp_path / "proxies.txt", tmp_path / "schema.json"
    proxies.write_text("127.0.0.1:1\n")
    schema.write_text('{"type": "object"}')
    defaults = {"proxy_file": proxies, "extract_json": f"@{schema}"}
    client, loaded = noxa.Client(**defaults), read_option_files(defaults)
    proxies.unlink()
    schema.unlink()
    client.batch([]).close()
    options = make_options("scrape", {"proxy": "127.0.0.1:2"}, loaded)
    assert options.proxy == ("http://127.0.0.1:2", "http://127.0.0.1:1")
    assert options.llm.extract_json == {"type": "object"}


def test_options_keep_their_parts_on_the_way_to_the_crawler():
    options = check_options("crawl", {"mode": "Full", "include": "p", "summarize": True})
    received = msgspec.msgpack.decode(msgspec.msgpack.encode(options), type=Options)
    assert received.content == ContentOptions(mode="full", include=("p",))
    assert received.llm == LlmOptions(summarize=True)
