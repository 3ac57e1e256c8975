"""What each command does. Each returns the exit status."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from noxa.client.client import Call, Client
from noxa.client.run import Run
from noxa.client.snapshots import compare_pages, read_snapshot
from noxa.core.errors import NoxaError, UsageError
from noxa.core.limits import MAX_BODY_BYTES, too_large
from noxa.core.options import COMMAND_OPTIONS, Command, Options
from noxa.core.page import Page
from noxa.core.source import Source
from noxa.inputs.options import check_options
from noxa.terminal import reports
from noxa.terminal.console import notice, say
from noxa.terminal.flags import FLAGS, with_flag_names
from noxa.terminal.formats import LLMS_TXT
from noxa.terminal.local_input import LocalInput, display_name, is_path, is_web_address, unreadable
from noxa.terminal.output import OutputFlags, Writer
from noxa.terminal.stopping import Interrupted, Interrupts
from noxa.terminal.streaming import Streaming

T = TypeVar("T")


def execute(command: str, targets: list[str], flags: dict[str, Any], client: Client) -> int:
    interrupts = Interrupts()
    invocation = _Invocation(targets, flags, client, interrupts)
    try:
        status: int = getattr(invocation, command)()
    except Interrupted as interrupt:
        return interrupt.exit_status
    except BrokenPipeError:
        return 0
    except Exception:
        # An extension module that is interrupted while it loads raises ImportError instead.
        if interrupts.raised:
            return interrupts.raised.exit_status
        raise
    return status


class _Invocation:
    def __init__(
        self,
        targets: list[str],
        flags: dict[str, Any],
        client: Client,
        interrupts: Interrupts,
    ) -> None:
        self._targets = targets
        self._flags = flags
        self._client = client
        self._output = OutputFlags.take_from(flags)
        self._interrupts = interrupts

    def scrape(self) -> int:
        if local := LocalInput.take_from(self._flags, self._targets):
            self._output.refuse_index()
            return self._scrape_local(local)
        is_many = len(self._targets) > 1 or "urls_file" in self._flags
        if not is_many:
            self._output.refuse_index()
        return self._pages("scrape", self._urls(), is_many=is_many)

    def crawl(self) -> int:
        return self._pages("crawl", self._urls(), is_many=True)

    def search(self) -> int:
        self._output.refuse_index()
        return self._pages("search", [" ".join(self._targets)], is_many=True)

    def map(self) -> int:
        self._output.check_is_report("map")
        run = self._client.run("map", [self._one_url("map")], self._options("map"))
        writer = self._writer(is_many=True, lines=True)
        streaming = self._streaming(run, writer, unit="URLs", is_many=True)
        streaming.write_all(lambda entry: writer.entries([entry, *run.arrived()]))
        return int(bool(run.named_failures))

    def diff(self) -> int:
        self._output.check_is_report("diff")
        snapshot = self._targets.pop() if self._targets else None
        local = LocalInput.take_from(self._flags, self._targets)
        if snapshot is None or not (local or self._targets) or is_web_address(snapshot):
            raise UsageError("diff needs a URL, or `file`, and then a snapshot.")
        if local:
            old = read_snapshot(snapshot, local.base_url)
            # Otherwise every relative link would count as changed.
            local.base_url = local.base_url or old.metadata.url
            diff = compare_pages(old, local.page(self._one_path(local), self._local_options())).diff
        else:
            url = self._one_url("diff")
            diff = _result(self._client.diff_call(url, snapshot, self._options("diff"))).diff
        return self._report(diff, partial(reports.diff_report, diff))

    def brand(self) -> int:
        self._output.check_is_report("brand")
        if local := LocalInput.take_from(self._flags, self._targets):
            from noxa.extraction.brand.analyse import analyse

            return self._report(analyse(self._local_source(local), []))
        call = self._client.brand_call(self._one_url("brand"), self._options("brand"))
        return self._report(_result(call))

    def explain(self) -> int:
        from noxa.extraction.explain import explain_page

        self._output.check_is_report("explain")
        local = LocalInput.take_from(self._flags, self._targets)
        if local is None:
            raise UsageError("explain reads a saved page: give `file` or `stdin`.")
        verdicts = explain_page(self._local_source(local))
        return self._report(verdicts, partial(reports.explanation, verdicts))

    def worker(self) -> int:
        from noxa.cluster.broker import require_celery

        if self._targets or "broker" not in self._flags:
            raise UsageError("worker takes no URL, and needs `broker`, as in redis://host:6379.")
        require_celery()
        from noxa.terminal.worker import serve

        broker = self._flags.pop("broker")
        workers = check_options("scrape", self._flags).workers
        return serve(broker, workers, self._client.process, self._output.quiet)

    def _options(self, command: Command) -> dict[str, Any]:
        """The flags that are left, as the client takes them."""
        asks_model = self._flags.keys() & {"summarize", "extract_prompt", "extract_json"}
        format, formats = self._output.format, FLAGS["format"].choices
        if format not in formats:
            raise UsageError(f"Invalid `format`: choose from {', '.join(formats)}.")
        if format in ("chunks", LLMS_TXT) and asks_model:
            raise UsageError(f"The {format} format has no place for an LLM's answer; use json.")
        takes_format = "format" in COMMAND_OPTIONS[command] and format != LLMS_TXT
        return self._flags | ({"format": format} if takes_format else {})

    def _local_options(self) -> Options:
        for name in sorted(self._flags.keys() - set(COMMAND_OPTIONS["extract"])):
            raise UsageError(f"`{name}` does not go with a local page, which is not fetched.")
        return check_options("extract", self._options("extract"))

    def _urls(self) -> list[str]:
        urls = list(self._targets)
        for typed in filter(is_path, urls):
            raise UsageError(
                f"{typed} is a file or a path, not a URL: give it with `file` or `urls_file`."
            )
        if path := self._flags.pop("urls_file", None):
            from noxa.inputs.url_lists import read_urls

            urls += read_urls("/dev/stdin" if path == "-" else path)
        if not urls:
            raise UsageError("Name a URL, or give `file` or `stdin`; --help shows the rest.")
        return urls

    def _one_url(self, command: str) -> str:
        if len(self._targets) != 1:
            raise UsageError(f"{command} takes one URL.")
        return self._urls()[0]

    def _one_path(self, local: LocalInput) -> str:
        if len(local.paths) > 1:
            raise UsageError("Give `file` once.")
        return local.paths[0]

    def _local_source(self, local: LocalInput) -> Source:
        path = self._one_path(local)
        try:
            source = local.source(path, MAX_BODY_BYTES)
        except OSError as error:
            raise NoxaError(f"{display_name(path)}: {unreadable(error)}") from None
        if len(source.body) > MAX_BODY_BYTES:
            raise NoxaError(f"{display_name(path)}: {too_large(MAX_BODY_BYTES)}")
        return source

    def _report(self, value: Any, text: Callable[[bool], str] | None = None) -> int:
        with self._writer(is_many=False) as writer, self._interrupts:
            writer.report(value, text)
        return 0

    def _scrape_local(self, local: LocalInput) -> int:
        options, is_many, status = self._local_options(), len(local.paths) > 1, 0
        with self._writer(is_many=is_many) as writer:
            for path in local.paths:
                page, name = local.page(path, options), display_name(path)
                if is_many:
                    page.url = name
                status |= _tell_problems(page, name, say)
                with self._interrupts:
                    writer.page(page, name if is_many or not page.url else page.url)
        return status

    def _pages(self, command: Command, targets: list[str], *, is_many: bool) -> int:
        run = self._client.run(command, targets, self._options(command))
        writer = self._writer(is_many=is_many)
        if self._output.format == LLMS_TXT:
            writer.begin_index(targets[0])
        streaming = self._streaming(run, writer, unit="pages", is_many=is_many)
        llm_failed = False

        def write(page: Page) -> None:
            nonlocal llm_failed
            if page.outcome == "duplicate" and self._output.verbose:
                streaming.console.say(page.failure_line())
            failed = _tell_problems(page, page.url or "", streaming.console.say)
            llm_failed |= failed and page.ok and page.depth == 0
            # A crawl may come to one page by several URLs, but always ends at the same one.
            landed = page.metadata.url if command == "crawl" and (page.ok or page.change) else None
            writer.page(page, landed or page.url or "")

        streaming.write_all(write)
        if streaming.has_lost_reader and "sync" in self._flags:
            say("The output was not read to its end, so the next sync gives these changes again.")
            return 1
        refused_removals = run.sync.refused_removals if run.sync else 0
        return int(bool(run.named_failures or llm_failed or refused_removals))

    def _writer(self, *, is_many: bool, lines: bool = False) -> Writer:
        return Writer(self._output, self._interrupts, is_many=is_many, lines=lines)

    def _streaming(self, run: Run[Any], writer: Writer, *, unit: str, is_many: bool) -> Streaming:
        is_told = is_many and not self._output.quiet
        return Streaming(run, writer, self._interrupts, unit=unit, is_told=is_told)


def _result(call: Call[T]) -> T:
    call.run.on_notice = notice
    return call.result()


def _tell_problems(page: Page, name: str, tell: Callable[[str], None]) -> bool:
    """Returns whether the page, or its LLM step, has failed."""
    if page.change == "removed" or page.outcome == "duplicate":
        return False
    if page.error:
        error = with_flag_names(page.error)
        tell(f"{name}: {error}" if page.ok else f"{name}: {page.outcome}: {error}")
    if page.llm and page.llm.error:
        tell(f"{name}: the LLM step failed: {page.llm.error}")
        return True
    return page.is_failure
