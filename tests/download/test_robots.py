import time

import pytest

import noxa
from noxa.core.visits import RobotsFile
from noxa.download.robots import AGENT, Rules
from tests.servers import html, reply


def obeyed(line, agent=AGENT):
    """The forbidden paths and the delay, when a group with this line follows one for all."""
    text = f"User-agent: *\nDisallow: /all\nCrawl-delay: 1\n{line}\nDisallow: /own\nCrawl-delay: 2"
    rules = Rules(RobotsFile(0, text), agent)
    forbidden = [path for path in ("/all", "/own") if not rules.allows(f"http://a.test{path}")]
    return forbidden, rules.crawl_delay


@pytest.mark.parametrize("name", ["noxa", "noxa/0.2", "Noxa/1", "noxa 0.2", "noxa*", "NOXA#us"])
@pytest.mark.parametrize("field", ["User-agent: ", " useragent\t:", "User agent "])
def test_the_product_token_names_us(field, name):
    assert obeyed(field + name) == (["/own"], 2)


@pytest.mark.parametrize(
    "name", ["noxa-other", "noxa_x", "noxabot", "noxa2", "no", "no*", "*bot", "a # noxa", ""]
)
def test_other_names_do_not(name):
    assert obeyed(f"Sitemap: noxa\nUser-agent: {name}") == (["/all"], 1)


@pytest.mark.parametrize("name", ["*", "*# all", "* (all)"])
def test_groups_for_all_are_merged(name):
    assert obeyed(f"User-agent: {name}") == (["/all", "/own"], 2)


@pytest.mark.parametrize(
    "agent",
    [
        "Shop2Bot",
        "shop2bot/3.1 (+https://a.test/bot)",
        "Mozilla/5.0 (compatible; Shop2Bot; +https://a.test/bot)",
        "Mozilla/5.0 (X11; Linux) Shop2Bot/3.1",
    ],
)
def test_a_project_has_its_own_token(agent):
    for name in ("shop2bot", "Shop2Bot/1.0"):
        assert obeyed(f"User-agent: {name}", agent) == (["/own"], 2)
    for name in ("noxa", "shop", "shop2bot-news", "bot", "Mozilla/4.0 (compatible; other)"):
        assert obeyed(f"User-agent: {name}", agent) == (["/all"], 1)


def test_a_misspelt_rule_counts_alone():
    assert not Rules(RobotsFile(0, "User-agent: *\nDiasllow: /"), AGENT).allows("http://a.test/")


@pytest.mark.parametrize("text", ["\n" * 200_000, "Disallow" + " " * 200_000], ids=["lines", "gap"])
def test_white_space_is_read_quickly(text):
    started = time.process_time()
    assert Rules(RobotsFile(0, text), AGENT).allows("http://a.test/")
    assert time.process_time() - started < 2


def test_a_crawl_obeys_all_our_groups(site):
    site["/robots.txt"] = reply(
        "User-agent: noxa/0.2\nUser-agent: other\nDisallow: /a\n\nUser-agent: *\nDisallow: /\n\n"
        "User-agent: Noxa\nDisallow: /b\n\nUser-agent: noxa-other\nDisallow: /c\n"
    )
    site["/"], site["/c"] = html(links=["/a", "/b", "/c"]), html("Allowed.")
    list(noxa.crawl(site.url()))
    assert {"/a", "/b", "/c"} & set(site.paths) == {"/c"}
