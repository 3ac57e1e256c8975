import json
import re

import pytest

from noxa.llm.tokens import count_tokens
from tests.llm.fakes import error
from tests.llm.running import PRODUCT
from tests.mcp.serving import html

TEXT = "<h1>Kettles</h1><p>The <a href='/k'>kettle</a> costs 20 euros.</p><p class=ad>Buy now.</p>"
NOTE = re.compile(r"\n\n\[About \d+ more tokens\. Continue with read\((.*)\)\]")


def chapters(count, sentence="The quick brown fox jumps over the lazy dog. "):
    return "".join(
        f"<h2 id=c{n}>Chapter {n}</h2><p>Mark{n}x. {sentence * 40}</p>" for n in range(count)
    )


def read_on(agent, reply, max_tokens):
    """The whole text, by doing what each reply says."""
    text = ""
    while note := NOTE.search(reply):
        text += reply[: note.start()]
        arguments = {k: json.loads(v) for k, v in re.findall(r'(\w+)=("[^"]*"|\d+)', note[1])}
        reply = agent.call("read", **arguments, max_tokens=max_tokens)
        assert count_tokens(reply) <= max_tokens
    return text + reply


def test_every_parameter_is_described_and_of_a_plain_type(agent):
    tools = agent.tools()
    assert set(tools) == set(
        "scrape crawl map batch extract summarize diff brand search read find".split()
    )
    for tool in tools.values():
        assert tool.description
        assert not re.search(r"\$ref|\$defs|anyOf|oneOf|allOf", json.dumps(tool.input_schema))
        assert len(tool.input_schema["required"]) == 1
        for parameter in tool.input_schema["properties"].values():
            assert parameter["description"]
            assert isinstance(parameter["type"], str)


def test_the_prompts_name_the_url(agent):
    listed = agent.portal.call(agent.client.list_prompts).prompts
    assert [prompt.name for prompt in listed] == ["scrape_page", "crawl_site", "research_site"]
    for prompt in listed:
        got = agent.portal.call(agent.client.get_prompt, prompt.name, {"url": "example.com/a"})
        assert "example.com/a" in got.messages[0].content.text


def test_scrape_in_each_format(agent, site):
    url = site.add("/", TEXT)
    assert f"The [kettle]({site.url}/k) costs 20 euros." in agent.call("scrape", url=url)
    assert "The kettle costs" in agent.call("scrape", url=url, format="text")
    assert agent.call("scrape", url=url, format="llm").startswith(f"> URL: {url}")
    assert "<h1>Kettles</h1>" in agent.call("scrape", url=url, format="html")
    page = json.loads(agent.call("scrape", url=url, format="json"))
    assert (page["url"], page["outcome"]) == (url, "ok")
    assert "chunks" not in page["content"]


def test_arguments_as_models_write_them(agent, site):
    url = site.add("/", TEXT)
    for selectors in ([".ad"], ".ad", '[".ad"]'):
        assert agent.call("scrape", url=url, include_selectors=selectors, format=None) == "Buy now."
    assert "Buy" not in agent.call("scrape", url=url, exclude_selectors=[".ad"], max_tokens="500")


def test_errors_name_their_cause(agent, site):
    url = site.add("/", TEXT)
    assert "404" in agent.error("scrape", url=f"{site.url}/gone")
    assert "404" in agent.error("crawl", url=f"{site.url}/gone")
    assert "404" in agent.error("brand", url=f"{site.url}/gone")
    assert "p[" in agent.error("scrape", url=url, include_selectors=["p["])
    assert "no parameter `selector`" in agent.error("scrape", url=url, selector="p")
    assert "`format`: Input should be 'markdown'" in agent.error("scrape", url=url, format="pdf")
    assert "Fetch it with `scrape`" in agent.error("read", url=url)
    assert count_tokens(agent.error("read", url=url + "x" * 90_000, max_tokens=200)) <= 200


@pytest.mark.parametrize(
    "sentence", ["Words in English. ", "这是一个很长的句子。", "นี่คือประโยค ", "😀😀"]
)
def test_a_long_page_can_be_read_whole_from_one_fetch(agent, site, sentence):
    url = site.add("/", chapters(12, sentence))
    start = agent.call("scrape", url=url, max_tokens=1000)
    assert count_tokens(start) <= 1000
    assert re.search(r"- s12 Chapter 11 \(\d+\)", start)
    whole = read_on(agent, start, 1000)
    assert site.requests == ["/"]
    assert whole == agent.call("scrape", url=url, max_tokens=100_000)


def test_a_section_by_id_title_or_anchor(agent, site):
    url = site.add("/", chapters(40))
    agent.call("scrape", url=url)
    section = agent.call("read", url=url, section="s8")
    assert re.findall(r"Mark\d+", section) == ["Mark7"]
    assert agent.call("read", url=url, section="chapter 7") == section
    assert agent.call("read", url=f"{url}#c7") == section
    assert "Outline" in agent.call("read", url=f"{url}#7")
    assert len(agent.call("read", url=url, section="outline").splitlines()) == 40
    assert "no section 'Index'" in agent.error("read", url=url, section="Index")


def test_long_json_stays_json(agent, site):
    url = site.add("/", chapters(40))
    reply = agent.call("scrape", url=url, format="json", max_tokens=2000)
    assert count_tokens(reply) <= 2000
    assert "Mark0x" in json.loads(reply)["start"]
    whole = read_on(agent, agent.call("read", url=url, format="json"), 8000)
    assert "Mark39x" in json.loads(whole)["content"]["markdown"]


def test_a_page_is_kept_under_both_ends_of_a_redirect(agent, site):
    site.redirects["/old"] = site.add("/new", TEXT)
    text = agent.call("scrape", url=f"{site.url}/old")
    assert agent.call("read", url=f"{site.url}/old") == text
    assert agent.call("read", url=f"{site.url}/new") == text


def test_a_batch_that_fits_has_every_page_in_order(agent, site):
    urls = [site.add("/a", "<p>Apples.</p>"), f"{site.url}/gone", site.add("/b", "<p>Beans.</p>")]
    assert re.search(r"(?s)/a\n.*Apples.*/gone.*404.*/b\n.*Beans", agent.call("batch", urls=urls))
    pages, summary = agent.blocks("batch", urls=urls, format="json")
    assert [page["outcome"] for page in json.loads(pages)] == ["ok", "http_error", "ok"]
    assert summary == "Pages: 2 fetched, 1 failed."


def test_a_large_crawl_gives_progress_and_an_index_to_read_and_search(agent, site):
    urls = [site.add(f"/{n}", f"{chapters(2)}<p>Topic{n}x is here.</p>") for n in range(60)]
    start = site.add("/", "".join(f"<p>See <a href={url}>this page</a>.</p>" for url in urls))
    progress = []

    async def on_progress(done, total, message):
        progress.append((done, total))

    index, summary = agent.blocks("crawl", url=start, max_tokens=600, on_progress=on_progress)
    fetches = len(site.requests)

    assert count_tokens(f"{index}\n{summary}") <= 600
    assert summary.startswith("Pages: 50 fetched, 0 failed. Stopped:")
    assert sorted(progress)[-1] == (50, 50)
    assert len(re.findall(r"(?m)^- http", read_on(agent, index, 600))) == 50
    assert "Topic7x" in agent.call("read", url=urls[7])
    found = agent.call("find", query="Where is topic7x?", url=site.url)
    assert found.startswith(f"--- {urls[7]}#c1\n")
    assert count_tokens(agent.call("find", query="fox", max_tokens=300)) <= 300
    assert len(site.requests) == fetches


def test_map_and_the_sitemap(agent, site):
    hidden = site.add("/hidden", "<p>Only in the sitemap.</p>")
    site.pages["/sitemap.xml"] = f"<urlset><url><loc>{hidden}</loc></url></urlset>"
    url = site.add("/", "<p>Home.</p>")
    assert hidden in agent.blocks("map", url=url)[0].splitlines()
    assert "Only in the sitemap" not in agent.call("crawl", url=url)
    assert "Only in the sitemap" in agent.call("crawl", url=url, use_sitemap=True)


def test_diff_compares_with_the_last_fetch_and_its_selectors(agent, site):
    url = site.add("/", TEXT)
    assert "nothing to compare with" in agent.error("diff", url=url)
    agent.call("scrape", url=url, exclude_selectors=[".ad"])
    assert json.loads(agent.call("diff", url=url))["status"] == "Same"
    site.add("/", TEXT.replace("20", "25"))
    assert "25 euros" in json.loads(agent.call("diff", url=url))["text_diff"]
    assert json.loads(agent.call("diff", url=url))["status"] == "Same"


def test_diff_takes_a_snapshot_but_no_file(agent, site, tmp_path):
    url = site.add("/", TEXT)
    snapshot = agent.call("scrape", url=url, format="json")
    site.add("/", TEXT.replace("20", "25"))
    for given in (snapshot, json.loads(snapshot)):
        assert (
            json.loads(agent.call("diff", url=url, previous_snapshot=given))["status"] == "Changed"
        )
    (file := tmp_path / "snapshot.json").write_text(snapshot)
    assert "snapshot" in agent.error("diff", url=url, previous_snapshot=str(file))


def test_brand(agent, site):
    site.pages["/"] = html("Acme", "<style>body{color:#123456;font-family:Lora}</style><p>Hi.</p>")
    assert json.loads(agent.call("brand", url=site.url))["fonts"] == ["Lora"]


def test_search_keeps_the_snippet_of_a_failed_hit(agent, site, serper):
    hits = [{"link": site.add("/", TEXT)}, {"link": f"{site.url}/gone", "snippet": "Cheap pots"}]
    serper.pages["/search"] = json.dumps({"organic": hits})
    assert re.search(r"(?s)20 euros.*404.*Cheap pots", agent.call("search", query="kettle"))


def test_summarize_and_extract(agent, site, model, tmp_path):
    url = site.add("/", TEXT)
    model.replies = ["Cheap.", {"name": "Kettle", "price": 20}]
    assert agent.call("summarize", url=url, max_sentences=1) == "Cheap."
    assert "1 sentence" in model.calls[-1].text
    for task in ({"schema": PRODUCT}, {"schema": json.dumps(PRODUCT)}, {"prompt": "the price"}):
        assert json.loads(agent.call("extract", url=url, **task))["price"] == 20
    assert "`prompt`, `schema` or both" in agent.error("extract", url=url)
    (file := tmp_path / "schema.json").write_text(json.dumps(PRODUCT))
    assert "`schema`" in agent.error("extract", url=url, schema=f"@{file}")


def test_the_page_survives_a_failed_model(agent, site, model):
    url = site.add("/", TEXT)
    model.replies = [error(401, "bad key")]
    assert "bad key" in agent.error("summarize", url=url)
    assert "20 euros" in agent.call("read", url=url)


def test_what_was_left_out_of_a_page_is_said(agent, site, model):
    url = site.add("/", TEXT)
    model.replies = ["Cheap."]
    selectors = {"include_selectors": ["p", ".missing"]}
    for tool in ("scrape", "crawl", "summarize"):
        assert ".missing" in agent.call(tool, url=url, **selectors)
    long = site.add("/long", chapters(20))
    for tool, target in (("scrape", {"url": long}), ("batch", {"urls": [long]})):
        reply = agent.call(tool, **target, **selectors, max_tokens=300)
        assert ".missing" in reply
        assert count_tokens(reply) <= 300


@pytest.mark.parametrize(("depth", "count"), [(1, 2), ("1", 2), ("All", 5)])
def test_depth_may_be_all_and_the_page_limit_holds(agent, site, depth, count):
    site.fallback = lambda path: html(path, f"<p>At {path}.</p><a href='{path}x'>Next</a>")
    summary = agent.blocks("crawl", url=f"{site.url}/a", depth=depth, max_pages=5)[-1]
    assert f"Pages: {count} fetched" in summary


def test_a_crawl_tells_of_duplicates_and_of_the_links_that_it_left(agent, site):
    body = f"{TEXT}<a href=/docs/index.html>Start</a>"
    start, copy = site.add("/docs/", body), site.add("/docs/index.html", body)
    pages, summary = agent.blocks("crawl", url=start, scope="path")
    assert pages.count("costs 20 euros") == 1
    assert "1 fetched, 0 failed. Duplicates left out: 1" in summary
    assert "`scope` origin" in summary
    assert agent.call("read", url=copy) == agent.call("read", url=start)
    assert agent.blocks("map", url=start, scope="path")[0] == start
    assert "2 fetched" in agent.call("crawl", url=start, scope="path", keep_duplicates=True)


def test_many_failures_do_not_hide_what_a_map_left_out(agent, site):
    links = "".join(f"<a href=/{path}>Link</a>" for path in ["index.html", *"abcdefghijkl"])
    site.pages["/"] = site.pages["/index.html"] = html("Kettles", TEXT + links)
    assert "`keep_duplicates`" in agent.blocks("map", url=site.url, max_tokens=400)[-1]
