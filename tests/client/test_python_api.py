import asyncio
import pkgutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import noxa
from tests.processes import descendants
from tests.servers import html, reply, stall, wait_until


def python(script, **options):
    command = [sys.executable, "-X", "dev", *script]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_an_unguarded_script_can_call_everything_twice(site, tmp_path):
    site.add_tree(6)
    (tmp_path / "scrapy.py").write_text("raise SystemExit('the working folder shadows Scrapy')")
    (tmp_path / "job.py").write_text(
        "import noxa\n"
        "for _ in range(2):\n"
        f"    print(noxa.scrape({site.url()!r}).ok, len(list(noxa.crawl({site.url()!r}))))\n"
        f"unfinished = noxa.crawl({site.url()!r})\n"
        "print(next(unfinished).depth, noxa.extract('<p>Hi</p>').content.markdown)\n"
    )
    result = python(["job.py"], cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("True 6\nTrue 6\n0 Hi\n", "")


def test_the_blocking_calls_work_in_a_running_loop_and_in_threads(site):
    expected = site.add_tree(10)

    def crawl(_=None):
        return {page.url for page in noxa.crawl(site.url())}

    async def in_a_loop():
        return crawl()

    assert asyncio.run(in_a_loop()) == expected
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(crawl, range(4))) == [expected] * 4


def test_a_client_serves_concurrent_runs_with_its_defaults(site):
    expected = site.add_tree(6)

    async def use():
        async with noxa.Client(include="h1", depth=1) as client:

            async def crawl():
                return {page.url async for page in client.crawl(site.url())}

            page, urls = await asyncio.gather(client.scrape(site.url()), crawl())
            return page, urls, await client.diff(site.url(), page)

    for _ in range(2):
        page, urls, diff = asyncio.run(use())
        assert (page.content.markdown, urls, diff.status) == ("# P0", expected, "Same")


def test_cancelling_stops_the_download_and_the_client_goes_on(site):
    hung_up = []
    site["/slow"] = lambda handler: (stall(handler), hung_up.append(True))
    site["/"] = html()

    async def use():
        async with noxa.Client() as client:
            waiting = asyncio.create_task(client.scrape(site.url("/slow"), timeout=300))
            await asyncio.to_thread(wait_until, lambda: site.seen)
            waiting.cancel()
            await asyncio.to_thread(wait_until, lambda: hung_up, 10)
            return await client.scrape(site.url())

    assert asyncio.run(use()).ok


def test_a_client_restarts_a_crawler_that_died(site):
    site["/"] = html()
    before = set(descendants(psutil.Process(), "crawler"))
    with noxa.Client() as client:
        assert next(client.batch([site.url()])).ok
        (crawler,) = set(descendants(psutil.Process(), "crawler")) - before
        crawler.kill()
        assert next(client.batch([site.url()])).ok
    assert set(descendants(psutil.Process(), "crawler")) <= before


def test_diff_and_brand_raise_for_a_failed_page(site):
    site["/"] = reply(status=404)
    for call in (lambda: noxa.brand(site.url()), lambda: noxa.diff(site.url(), noxa.extract("Hi"))):
        with pytest.raises(noxa.PageError, match="404") as error:
            call()
        assert error.value.page.http_status == 404


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"dept": 1}, "Did you mean `depth`"),
        ({"depth": "deep"}, "whole number"),
        ({"max_pages": 0}, "max_pages"),
        ({"num": 3}, "does not go with crawl"),
        ({"include": "p["}, r"p\["),
        ({"include": 3}, "include"),
        ({"headers": {"X": "a\r\nB: c"}}, "one line"),
        ({"max_size": "big"}, "10MB"),
    ],
)
def test_bad_options_are_refused_at_the_call(options, words):
    with pytest.raises(noxa.UsageError, match=words):
        noxa.crawl("http://127.0.0.1:1/", **options)


def test_every_public_name_exists():
    assert all(getattr(noxa, name) for name in noxa.__all__)


def loaded_by(statement):
    result = python(["-c", f"{statement}\nimport sys; print(*sys.modules)"])
    assert result.returncode == 0, result.stderr
    return set(result.stdout.split())


def test_importing_noxa_loads_nothing_heavy():
    assert not loaded_by("import noxa") & {"scrapy", "lxml", "numpy", "msgspec", "asyncio"}
    assert not loaded_by("import noxa; noxa.Client") & {"scrapy", "lxml", "numpy"}


def test_extraction_imports_no_network_library_and_no_upper_layer():
    modules = loaded_by(
        "import importlib, pkgutil, noxa.extraction as e\n"
        "for m in pkgutil.walk_packages(e.__path__, 'noxa.extraction.'):\n"
        "    importlib.import_module(m.name)"
    )
    assert not modules & {"scrapy", "twisted", "curl_cffi", "httpx", "aiohttp", "requests", "mcp"}
    layers = {name.split(".")[1] for name in modules if name.startswith("noxa.")}
    assert layers == {"extraction", "core"}


def test_no_module_hides_a_public_name():
    """Importing `noxa.crawl` as a package would replace the function."""
    modules = {module.name for module in pkgutil.iter_modules(noxa.__path__)}
    assert modules & set(noxa.__all__) == {"readability"}
