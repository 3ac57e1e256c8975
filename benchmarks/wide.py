"""Every feature through every interface that offers it, at a usual size and ten times that.

uv run python -m benchmarks.wide [WORD]

WORD picks the cases whose name has it. Growth well above 10 means worse than linear.
"""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mcp

import noxa
from benchmarks import wide_inputs
from benchmarks.measure import NOXA, compile_noxa, print_table, run
from benchmarks.sites import light_site, served
from tests.servers import Site

SCALES = (1, 10)
SCRAPY = str(Path(NOXA).with_name("scrapy"))
MCP_NAMES = {"include": "include_selectors", "exclude": "exclude_selectors"}


@dataclass
class Case:
    name: str
    command: str
    # The URLs, for a scale.
    urls: Callable[[int], list[str]]
    options: dict[str, Any] = field(default_factory=dict)
    interfaces: str = "CLI Python Scrapy MCP"


def cases(stack: ExitStack, folder: Path) -> Iterator[Case]:
    (origin,) = stack.enter_context(served(wide_inputs.write_all(SCALES)))

    def file(name: str) -> Callable[[int], list[str]]:
        return lambda scale: [f"{origin}/{scale}-{name}"]

    page = file("page.html")
    for format in ("markdown", "text", "llm", "json", "html", "chunks"):
        offered = "CLI Python Scrapy" + (" MCP" if format not in ("html", "chunks") else "")
        yield Case(f"2 MB page, {format}", "scrape", page, {"format": format}, offered)
    for mode in ("article", "full"):
        yield Case(f"2 MB page, mode {mode}", "scrape", page, {"mode": mode}, "CLI Python Scrapy")
    yield Case("2 MB page, selectors", "scrape", page, {"include": ["section"], "exclude": ["pre"]})
    yield Case("2 MB page, diff", "diff", page, interfaces="CLI Python MCP")
    yield Case("2 MB page, brand", "brand", page, interfaces="CLI Python MCP")
    yield Case("5,000-row table", "scrape", file("table.html"))
    yield Case("10,000 links", "crawl", file("links.html"), {"depth": 1, "max_pages": 2})
    yield Case("10,000-row CSV", "scrape", file("rows.csv"))
    yield Case("10,000-row XLSX", "scrape", file("rows.xlsx"))
    yield Case("500-section DOCX", "scrape", file("report.docx"))
    yield Case("Map of 100,000 URLs", "map", file("index.xml"), interfaces="CLI Python")

    trees = {scale: stack.enter_context(served(light_site(200 * scale)))[0] for scale in SCALES}
    job = {"depth": 9, "job": str(folder / "job")}
    yield Case(
        "Job of 200 pages", "crawl", lambda s: [f"{trees[s]}/0.html"], job, "CLI Python Scrapy"
    )

    slow = {scale: Site() for scale in SCALES}
    for scale, site in slow.items():
        site.add_tree(20 * scale, fan_out=20, wait=0.2)
    limits = {"depth": 9, "max_pages": 200}
    yield Case("20 pages, 200 ms latency", "crawl", lambda s: [slow[s].url()], limits)

    hosts = stack.enter_context(served(light_site(200), hosts=200))

    def spread(scale: int) -> list[str]:
        return [f"{host}/{number}.html" for host in hosts for number in range(scale)]

    yield Case("Batch of 200 over 200 hosts", "batch", spread, interfaces="CLI Python Scrapy")


def with_cli(case: Case, urls: list[str], snapshot: Path) -> None:
    command = [NOXA, "scrape" if case.command == "batch" else case.command, *urls]
    command += [str(snapshot)] if case.command == "diff" else []
    for name, value in case.options.items():
        command += [
            f"--{name.replace('_', '-')}",
            value[0] if isinstance(value, list) else str(value),
        ]
    run(command)


def with_python(case: Case, urls: list[str], snapshot: Path) -> None:
    arguments = [urls if case.command == "batch" else urls[0]]
    arguments += [snapshot] if case.command == "diff" else []
    result = getattr(noxa, case.command)(*arguments, **case.options)
    for item in result if isinstance(result, noxa.Run) else [result]:
        assert getattr(item, "ok", True), item.error


def with_scrapy(case: Case, urls: list[str], snapshot: Path) -> None:
    options = {"url": " ".join(urls), "depth": 0, "ignore_robots": case.command != "crawl"}
    command = [SCRAPY, "crawl", "noxa", "-O", f"{snapshot}.jsonl"]
    for name, value in (options | case.options).items():
        command += ["-a", f"{name}={value[0] if isinstance(value, list) else value}"]
    run(command)


@contextmanager
def mcp_interface() -> Iterator[Callable[[Case, list[str], Path], None]]:
    from anyio.from_thread import start_blocking_portal

    server = mcp.StdioServerParameters(command=f"{NOXA}-mcp", env={"NOXA_ALLOW_PRIVATE": "1"})
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(server)) as client,
    ):

        def call(case: Case, urls: list[str], snapshot: Path) -> None:
            arguments = {MCP_NAMES.get(name, name): value for name, value in case.options.items()}
            if case.command == "diff":
                arguments["previous_snapshot"] = snapshot.read_text()
            result = portal.call(client.call_tool, case.command, {"url": urls[0], **arguments})
            assert not result.is_error, result.content

        yield call


def seconds(interface: Callable[..., None], case: Case, scale: int, folder: Path) -> float:
    urls, snapshot = case.urls(scale), folder / "snapshot.json"
    shutil.rmtree(folder / "job", ignore_errors=True)
    if case.command == "diff":
        old = noxa.scrape(urls[0])
        old.content.markdown = old.content.markdown.replace("7. ", "8. ")
        snapshot.write_text(json.dumps(old.to_dict()))
    started = time.perf_counter()
    interface(case, urls, snapshot)
    return time.perf_counter() - started


def main() -> None:
    compile_noxa()
    rows = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        interfaces = {"CLI": with_cli, "Python": with_python, "Scrapy": with_scrapy}
        interfaces["MCP"] = stack.enter_context(mcp_interface())
        for case in cases(stack, folder):
            if sys.argv[1:] and sys.argv[1] not in case.name:
                continue
            rows.append([case.name])
            for name, interface in interfaces.items():
                offered = SCALES if name in case.interfaces else ()
                times = [f"{seconds(interface, case, scale, folder):.2f}" for scale in offered]
                rows[-1].append(" / ".join(times))
            print(*rows[-1], sep=" | ", file=sys.stderr)
    print_table(("Seconds at this size / at ten times", *interfaces), rows)


if __name__ == "__main__":
    main()
