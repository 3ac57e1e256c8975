import subprocess
from pathlib import Path

import pytest

import noxa
from tests.processes import BIN, json_lines
from tests.servers import html, redirect

COMPONENTS = """
from itemadapter import ItemAdapter

class Stamp:
    def process_request(self, request):
        request.headers["X-Project"] = "yes"

class Census:
    async def process_spider_output(self, response, result):
        async for item in result:
            print("spider middleware saw", response.status)
            yield item

class Shout:
    def process_item(self, item):
        if ItemAdapter(item).get("outcome") == "ok":
            item.metadata.title = item.metadata.title.upper() + "!"
        return item
"""
SETTINGS = """
ADDONS = {"noxa.Addon": 100}
DOWNLOADER_MIDDLEWARES = {"shop.components.Stamp": 500}
SPIDER_MIDDLEWARES = {"shop.components.Census": 500}
ITEM_PIPELINES = {"shop.components.Shout": 0}
"""
SPIDER = """
import noxa, scrapy

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"plain": "item"}
        yield noxa.Fetched.from_response(response, include="p")
"""


def scrapy(folder, *arguments):
    return subprocess.run(
        [BIN / "scrapy", *arguments], cwd=folder, capture_output=True, text=True, timeout=120
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    assert scrapy(folder, "startproject", "shop", ".").returncode == 0
    (folder / "shop/components.py").write_text(COMPONENTS)
    (folder / "shop/spiders/own.py").write_text(SPIDER)
    with (folder / "shop/settings.py").open("a") as settings:
        settings.write(SETTINGS)
    return folder


def test_the_spider_runs_in_this_repository(site, tmp_path):
    site.add_tree(31)
    output = tmp_path / "out.jsonl"
    arguments = ["-a", f"url={site.url()}", "-a", "depth=1", "-O", output]
    result = scrapy(Path(__file__).parents[2], "crawl", "noxa", *arguments)
    assert result.returncode == 0
    assert "WARNING" not in result.stderr
    assert "listening" not in result.stderr
    items = json_lines(output.read_text())
    assert len(items) == 6
    assert items[0] == noxa.scrape(site.url()).to_dict()


def test_the_spider_uses_a_projects_settings_and_components(project, site, tmp_path):
    site["/"] = html(links=["/gone"], title="Home")
    output = tmp_path / "out.jsonl"
    result = scrapy(project, "crawl", "noxa", "-a", f"url={site.url()}", "-O", output)
    home, gone = json_lines(output.read_text())
    assert (home["metadata"]["title"], gone["outcome"]) == ("HOME!", "http_error")
    assert result.stdout == "spider middleware saw 200\n" * 2 + "spider middleware saw 404\n"
    assert all(seen.headers["X-Project"] == "yes" for seen in site.seen)
    assert all("Chrome" in seen.headers["User-Agent"] for seen in site.seen)
    # A new project waits a second between requests, give or take half.
    assert site.seen[2].time - site.seen[1].time > 0.4


def test_a_projects_own_spider_is_unchanged_and_can_use_the_pool(project, site, tmp_path):
    site["/"], site["/page"] = redirect("/page"), html("Extracted.")
    output = tmp_path / "out.jsonl"
    arguments = ["-a", f"url={site.url()}", "-s", "DOWNLOAD_DELAY=0", "-s", "COOKIES_ENABLED=0"]
    scrapy(project, "crawl", "own", *arguments, "-O", output)
    plain, page = json_lines(output.read_text())
    assert plain == {"plain": "item"}
    assert (page["url"], page["content"]["markdown"]) == (site.url(), "Extracted.")
    assert all(seen.headers["User-Agent"].startswith("Scrapy") for seen in site.seen)


def test_the_spider_works_with_the_http_cache_and_without_a_reactor(project, site, tmp_path):
    site.add_tree(6)
    output = tmp_path / "out.jsonl"
    arguments = ["-a", f"url={site.url()}", "-a", "delay=0", "-O", output]
    for setting in (
        "HTTPCACHE_ENABLED=1",
        f"HTTPCACHE_DIR={tmp_path}",
        "TWISTED_REACTOR_ENABLED=0",
    ):
        arguments += ["-s", setting]
    for depth in (0, 1):
        scrapy(project, "crawl", "noxa", "-a", f"depth={depth}", *arguments)
    assert [page["outcome"] for page in json_lines(output.read_text())] == ["ok"] * 6
    assert len(site.requests("/")) == 1


def test_a_job_stores_pages_as_they_were_before_the_projects_pipelines(project, site, tmp_path):
    site["/"] = html(title="Home")
    output = tmp_path / "out.jsonl"
    for _ in range(2):
        arguments = ["-a", f"url={site.url()}", "-a", "delay=0", "-a", f"job={tmp_path / 'job'}"]
        scrapy(project, "crawl", "noxa", *arguments, "-O", output)
        assert json_lines(output.read_text())[0]["metadata"]["title"] == "HOME!"
    assert site.paths == ["/"]


def test_scrapys_own_limits_stop_the_spider_cleanly(project, site):
    site.add_tree(3000, fan_out=20)
    arguments = ["-a", f"url={site.url()}", "-a", "delay=0", "-a", "concurrency=8", "-L", "INFO"]
    result = scrapy(project, "crawl", "noxa", *arguments, "-s", "CLOSESPIDER_ITEMCOUNT=30")
    assert "closespider_itemcount" in result.stderr
    assert "ERROR" not in result.stderr
    assert len(site.seen) < 200


@pytest.mark.parametrize("arguments", [[], ["-a", "url=localhost", "-a", "depth=x"]])
def test_bad_arguments_fail_with_their_cause(project, arguments):
    result = scrapy(project, "crawl", "noxa", *arguments)
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    assert "-a url=URL" in result.stderr or "Invalid `depth`" in result.stderr
