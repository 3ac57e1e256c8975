"""The `noxa` command. It imports next to nothing until it has dealt with Ctrl-C."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noxa.client.process import CrawlerProcess

_NEEDS_NO_CRAWLER = set(
    """help --help -h --version -V --install-completion --show-completion --stdin --file explain
    worker""".split()
)
# typer's completion scripts set this.
_COMPLETING = "_NOXA_COMPLETE"
_EXIT_FAILED, _EXIT_USAGE, _EXIT_INTERRUPTED = 1, 2, 130
# Imports and extraction make many objects and few cycles.
_GC_THRESHOLD = 50_000


def main() -> None:
    try:
        exit_on_ctrl_c()
        gc.set_threshold(_GC_THRESHOLD)
        if os.environ.get(_COMPLETING):
            from noxa.terminal.app import answer

            answer([])
        status = _run_beside_crawler(sys.argv[1:] or ["--help"])
    except KeyboardInterrupt:
        status = _EXIT_INTERRUPTED
    # Spares the exit a last search for garbage.
    gc.freeze()
    sys.exit(status)


def exit_on_ctrl_c() -> None:
    """For while there is nothing to tidy. An import may swallow or disguise an exception."""
    import signal

    signal.signal(signal.SIGINT, lambda *_: os._exit(_EXIT_INTERRUPTED))


def _run_beside_crawler(arguments: list[str]) -> int:
    from noxa.client.process import CrawlerProcess
    from noxa.core.spawn import DEBUG_VARIABLE, use_one_math_thread

    if {"-v", "--verbose"} & set(arguments):
        os.environ[DEBUG_VARIABLE] = "1"
    use_one_math_thread()
    process = CrawlerProcess()
    try:
        # Scrapy loads in its own process while this one loads typer and reads the arguments.
        if _NEEDS_NO_CRAWLER.isdisjoint(argument.partition("=")[0] for argument in arguments):
            process.start()
        return _run(arguments, process)
    finally:
        process.close()
        exit_on_ctrl_c()


def _run(arguments: list[str], process: "CrawlerProcess") -> int:
    from noxa.client.client import Client
    from noxa.core.errors import NoxaError, UsageError
    from noxa.core.spawn import debugging
    from noxa.terminal.arguments import parse
    from noxa.terminal.commands import execute
    from noxa.terminal.console import say
    from noxa.terminal.flags import with_flag_names

    try:
        return execute(*parse(arguments), Client.using(process))
    except UsageError as error:
        say(f"noxa: {with_flag_names(str(error))}")
        return _EXIT_USAGE
    except NoxaError as error:
        say(f"noxa: {error}")
    except MemoryError:
        say("noxa: The process ran out of memory.")
    except Exception as error:
        if debugging():
            raise
        say(f"noxa: Internal error ({type(error).__name__}: {error}); -v shows where.")
    return _EXIT_FAILED
