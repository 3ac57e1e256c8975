import json

import pytest

import noxa
from tests.processes import run_noxa
from tests.servers import html, reply


def answer(value, status=200):
    return reply(json.dumps(value), status, "application/json")


@pytest.fixture
def serper(make_site, monkeypatch):
    service = make_site()
    monkeypatch.setenv("SERPER_BASE_URL", service.origin)
    monkeypatch.setenv("SERPER_API_KEY", "k3y")
    return service


def test_hits_are_scraped_in_rank_order_and_a_failed_one_keeps_its_snippet(site, serper):
    site["/slow"], site["/quick"] = reply(html("First."), wait=0.3), html("Third.")
    hits = [
        {"title": path, "link": site.url(f"/{path}"), "snippet": f"About {path}."}
        for path in ("slow", "gone", "quick", "surplus")
    ]
    serper["/search"] = answer({"organic": hits})
    slow, gone, quick = noxa.search("crème brûlée", num=3, country="fr", lang="fr")
    assert "First." in slow.content.markdown
    assert "Third." in quick.content.markdown
    assert (gone.outcome, gone.content.markdown) == ("http_error", "# gone\n\nAbout gone.")
    (request,) = serper.seen
    assert json.loads(request.body) == {"q": "crème brûlée", "num": 3, "gl": "fr", "hl": "fr"}
    assert request.headers["X-API-KEY"] == "k3y"
    assert not any("X-API-KEY" in seen.headers for seen in site.seen)


def test_no_scrape_fetches_no_hit(site, serper):
    serper["/search"] = answer({"organic": [{"title": "T", "link": site.url(), "snippet": "S"}]})
    result = run_noxa("search", "two", "words", "--no-scrape")
    assert result.stdout == f"<!-- source: {site.url()} -->\n\n# T\n\nS\n"
    assert json.loads(serper.seen[0].body)["q"] == "two words"
    assert not site.seen


@pytest.mark.parametrize("value", [{}, {"organic": []}, {"organic": [{"title": "no link"}]}])
def test_an_empty_reply_is_no_error(serper, value):
    serper["/search"] = answer(value)
    run = noxa.search("nothing")
    assert list(run) == []
    assert "found nothing" in run.stop_reason


@pytest.mark.parametrize(
    ("route", "words"),
    [
        (answer({"message": "Not enough credits"}, 400), "Not enough credits"),
        (answer({"message": "Bad key k3y"}, 403), "Check SERPER_API_KEY"),
        (reply("<html>", 200), "not Serper's JSON"),
    ],
)
def test_an_api_error_names_its_cause(serper, route, words):
    serper["/search"] = route
    with pytest.raises(noxa.EngineError, match=words) as error:
        list(noxa.search("x"))
    assert "k3y" not in str(error.value)


def test_a_missing_key_is_a_usage_error(serper, monkeypatch):
    monkeypatch.delenv("SERPER_API_KEY")
    result = run_noxa("search", "x")
    assert result.returncode == 2
    assert "SERPER_API_KEY" in result.stderr
    assert not serper.seen


def test_more_than_ten_hits_take_several_pages(serper):
    def results(handler):
        first = 10 * (json.loads(serper.seen[-1].body).get("page", 1) - 1)
        hits = [{"title": "T", "link": f"https://a.test/{n}"} for n in range(first, 23)]
        handler.follow(answer({"organic": hits[:10]}))

    serper["/search"] = results
    assert [len(list(noxa.search("q", num=n, no_scrape=True))) for n in (15, 50)] == [15, 23]
    assert len(serper.seen) == 2 + 4
