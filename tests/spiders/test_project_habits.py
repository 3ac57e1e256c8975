"""What a project is used to from its own spiders holds for noxa's. Most tests run both."""

import csv
import gzip
import json
import ssl
import subprocess
import time
from itertools import pairwise

import pytest
import trustme

from tests.processes import BIN, json_lines
from tests.servers import html, in_turn, redirect, reply, reset

COMPONENTS = """
import json
from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.http import HtmlResponse

class Links:
    async def process_spider_output(self, response, result):
        async for found in result:
            if isinstance(found, Request):
                if found.url.endswith("/dropped"):
                    continue
                found = found.replace(url=found.url.replace("/old", "/new"))
                found.headers["X-Link"] = "seen"
            yield found

class Depths:
    def process_request(self, request):
        request.headers["X-Depth"] = str(request.meta.get("depth", 0))

class Canned:
    def process_request(self, request):
        if request.url.endswith("/canned"):
            return HtmlResponse(request.url, body=b"<p>From the middleware.</p>")

class Impersonate:
    def process_request(self, request):
        request.meta.update(json.loads(self.keys))

    @classmethod
    def from_crawler(cls, crawler):
        middleware = cls()
        middleware.keys = crawler.settings["META_KEYS"]
        return middleware

class Handler(HTTP11DownloadHandler):
    async def download_request(self, request):
        request.headers["X-Handler"] = "own"
        return await super().download_request(request)
"""
SPIDERS = """
import noxa, scrapy

class Ordinary(scrapy.Spider):
    name = "ordinary"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a")

class Awaiting(noxa.NoxaSpider):
    name = "awaiting"

    async def start(self):
        await scrapy.Request(self.login, method="POST", body=f"password={self.password}")
        async for item in super().start():
            yield item

class CallingBack(noxa.NoxaSpider):
    name = "calling-back"

    async def start(self):
        form = f"password={self.password}"
        yield scrapy.Request(self.login, self.crawl, method="POST", body=form)

    async def crawl(self, response):
        async for item in super().start():
            yield item
"""
both = pytest.mark.parametrize("spider", ["noxa", "ordinary"])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("habits")
    subprocess.run([BIN / "scrapy", "startproject", "shop", "."], cwd=folder, check=True)
    (folder / "shop/components.py").write_text(COMPONENTS)
    (folder / "shop/spiders/own.py").write_text(SPIDERS)
    with (folder / "shop/settings.py").open("a") as settings:
        settings.write('ADDONS = {"noxa.Addon": 100}\nDOWNLOAD_DELAY = 0\n')
        settings.write("CONCURRENT_REQUESTS_PER_DOMAIN = 8\nREMOTE_CONTROL_ENABLED = False\n")
        settings.write("TELNETCONSOLE_ENABLED = False\n")
    return folder


@pytest.fixture
def crawl(project, site, tmp_path):
    def run(spider, *arguments, url=None, feed="out.jsonl", **settings):
        command = [BIN / "scrapy", "crawl", spider, "-O", tmp_path / feed, "-L", "INFO"]
        for argument in (f"url={url or site.url()}", *arguments):
            command += ["-a", argument]
        for name, value in settings.items():
            command += ["-s", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
        result = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=120)
        assert "Traceback" not in result.stderr, result.stderr
        run.log = result.stderr
        with (tmp_path / feed).open(newline="") as file:
            return list(csv.DictReader(file)) if feed.endswith("csv") else json_lines(file.read())

    return run


@both
def test_spider_middlewares_drop_and_change_links(site, crawl, spider):
    site["/"], site["/new"] = html(links=["/dropped", "/old"]), html(links=["/leaf"])
    site["/leaf"] = html()
    items = crawl(
        spider,
        SPIDER_MIDDLEWARES={"shop.components.Links": 500},
        DOWNLOADER_MIDDLEWARES={"shop.components.Depths": 500},
    )
    assert [item["url"] for item in items] == [site.url(path) for path in ("/", "/new", "/leaf")]
    assert [
        [s.headers[name] for name in ("Referer", "X-Depth", "X-Link")] for s in site.seen[1:]
    ] == [
        [None, "0", None],
        [site.url(), "1", "seen"],
        [site.url("/new"), "2", "seen"],
    ]


@both
def test_every_page_fetched_before_closing_is_delivered(site, crawl, spider):
    site.add_tree(500, fan_out=30, wait=0.05)
    items = crawl(spider, CLOSESPIDER_PAGECOUNT=5)
    assert "closespider_pagecount" in crawl.log
    assert sorted(item["url"] for item in items) == sorted(map(site.url, site.paths))
    assert 4 <= len(items) < 30


def test_a_job_that_scrapy_closed_continues(site, crawl, tmp_path):
    expected = site.add_tree(60, fan_out=30)
    assert len(crawl("noxa", f"job={tmp_path}", CLOSESPIDER_ITEMCOUNT=5)) < 60
    assert sorted(item["url"] for item in crawl("noxa", f"job={tmp_path}")) == sorted(expected)
    assert len(site.paths) == 60


@both
def test_retry_settings_and_stats(site, crawl, spider):
    site["/"] = html(links=["/teapot", "/broken"])
    site["/teapot"], site["/broken"] = reply(status=418), reply(status=500)
    crawl(spider, RETRY_TIMES=1, RETRY_HTTP_CODES="418")
    assert sorted(site.paths) == ["/", "/broken", "/teapot", "/teapot"]
    assert "'retry/count': 1," in crawl.log
    assert "'retry/max_reached': 1," in crawl.log
    assert "retry/reason_count/418 " in crawl.log


@both
def test_redirects_can_be_switched_off(site, crawl, spider):
    site["/"], site["/target"] = redirect("/target"), html()
    items = crawl(spider, REDIRECT_ENABLED=0)
    assert site.paths == ["/"]
    assert [item["http_status"] for item in items] == ([302] if spider == "noxa" else [])


@both
def test_download_slots_set_the_delay(site, crawl, spider):
    site.add_tree(4)
    crawl(spider, DOWNLOAD_SLOTS={"127.0.0.1": {"delay": 0.4, "jitter": 0}})
    assert min(b.time - a.time for a, b in pairwise(site.seen)) > 0.3


@both
def test_download_slots_raise_the_concurrency(site, crawl, spider):
    active, peaks = set(), []

    def slow(handler):
        active.add(handler)
        peaks.append(len(active))
        time.sleep(0.4)
        active.remove(handler)
        handler.follow(html())

    site["/"], site.fallback = html(links=[f"/{number}" for number in range(9)]), slow
    crawl(
        spider, CONCURRENT_REQUESTS_PER_DOMAIN=1, DOWNLOAD_SLOTS={"127.0.0.1": {"concurrency": 3}}
    )
    assert max(peaks) == 3


def test_replaced_settings_are_logged(site, crawl, tmp_path):
    site.add_tree(31)
    items = crawl(
        "noxa", "depth=2", "delay=0", DEPTH_LIMIT=1, DOWNLOAD_DELAY=2, JOBDIR=str(tmp_path)
    )
    assert len(items) == 31
    told = [
        line.split("The setting ")[1].split()[0]
        for line in crawl.log.splitlines()
        if "The setting" in line
    ]
    assert sorted(told) == ["DEPTH_LIMIT", "DOWNLOAD_DELAY", "JOBDIR"]


def test_csv_feeds_are_flat_and_hold_no_formula(site, crawl):
    site["/"] = "<title>=1+1</title><p>@SUM(A1), and\nmore.</p>"
    (row,) = crawl("noxa", feed="out.csv")
    assert (row["url"], row["metadata.title"], row["error"]) == (site.url(), "'=1+1", "")
    assert row["content.markdown"].startswith("'@SUM(A1)")
    assert not any(cell.startswith(("{", "[")) for cell in row.values())
    fields = "content.plain_text,content.links,llm.summary"
    assert crawl("noxa", feed="out.csv", FEED_EXPORT_FIELDS=fields) == [
        {"content.plain_text": "'@SUM(A1), and more.", "content.links": "[]", "llm.summary": ""}
    ]
    assert crawl("noxa", FEED_EXPORT_FIELDS="metadata.title") == [{"metadata.title": "=1+1"}]
    assert crawl("ordinary", feed="out.csv") == [{"url": site.url()}]


@pytest.mark.parametrize("spider", ["awaiting", "calling-back"])
def test_a_subclass_logs_in_first(site, crawl, spider):
    def members_only(page):
        return lambda h: h.follow(page if h.headers["Cookie"] == "id=7" else reply(status=401))

    site["/login"], site["/welcome"] = redirect("/welcome", Set_Cookie="id=7"), html()
    site["/"], site["/a"] = members_only(html(links=["/a"])), members_only(html("Another."))
    items = crawl(spider, f"login={site.url('/login')}", "password=pw", "depth=1")
    assert [item["outcome"] for item in items] == ["ok", "ok"]
    assert site.paths == ["/login", "/welcome", "/", "/a"]
    assert site.seen[0].body == b"password=pw"


def test_a_login_that_redirects_away_takes_no_header_along(site, make_site, crawl):
    other = make_site()
    site["/login"], site["/"] = redirect(other.url()), html()
    crawl("awaiting", f"login={site.url('/login')}", "password=pw", "headers=X-Key: k")
    assert (site.seen[0].headers["X-Key"], other.seen[0].headers["X-Key"]) == ("k", None)


@both
def test_a_projects_download_handler_is_kept(site, crawl, spider):
    zipped = reply(gzip.compress(html(links=["/flaky"]).encode()), Content_Encoding="gzip")
    site["/"], site["/flaky"] = zipped, in_turn(reset, html("Another."))
    items = crawl(spider, DOWNLOAD_HANDLERS={"http": "shop.components.Handler"})
    assert [item.get("outcome", "ok") for item in items] == ["ok", "ok"]
    assert {seen.headers["X-Handler"] for seen in site.seen} == {"own"}


@both
def test_a_downloader_middleware_may_answer_by_itself(site, crawl, spider):
    site["/"] = html(links=["/canned"])
    items = crawl(spider, DOWNLOADER_MIDDLEWARES={"shop.components.Canned": 500})
    assert [item.get("outcome", "ok") for item in items] == ["ok", "ok"]
    assert site.paths == ["/"]


def with_meta(**keys):
    middlewares = {"shop.components.Impersonate": 500}
    return {"DOWNLOADER_MIDDLEWARES": middlewares, "META_KEYS": json.dumps(keys)}


def test_scrapy_impersonates_meta_keys(make_site, crawl):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    secure = make_site(tls=context)
    secure.fallback = html()
    keys = with_meta(
        impersonate="firefox135",
        impersonate_args={"verify": False, "params": {"lang": "de"}},
        impersonate_curl_options={"INTERFACE": "127.0.0.23"},
    )
    (page,) = crawl("noxa", url=secure.url(), **keys)
    seen = secure.seen[-1]
    assert (page["outcome"], seen.path, seen.client_address) == ("ok", "/?lang=de", "127.0.0.23")
    assert "Firefox/135" in seen.headers["User-Agent"]


def test_the_proxy_meta_key(site, make_site, crawl):
    proxy = make_site()
    proxy.fallback = html()
    assert [page["outcome"] for page in crawl("noxa", **with_meta(proxy=proxy.origin))] == ["ok"]
    assert (proxy.paths[-1], site.seen) == (site.url(), [])


def test_a_duplicate_is_an_item_and_no_warning(site, crawl):
    site["/"] = site["/index.html"] = html("High water is at noon. " * 20, ["/index.html"])
    original, copy = crawl("noxa", "depth=all", "scope=path", feed="out.csv")
    assert (copy["outcome"], copy["duplicate_of"]) == ("duplicate", original["metadata.url"])
    assert "metadata.canonical_url" in original
    assert "'noxa/outcome/duplicate': 1" in crawl.log
    assert "WARNING" not in crawl.log


@pytest.mark.parametrize("limit", [0, "all"])
def test_the_depth_setting_may_have_no_limit(site, crawl, limit):
    site.add_tree(5, fan_out=1)
    assert len(crawl("noxa", DEPTH_LIMIT=limit)) == 5
    assert "is replaced" not in crawl.log
