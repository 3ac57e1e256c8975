import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from noxa.terminal.folder import file_name
from tests.processes import BIN, descendants, is_alive, json_lines, run_noxa, start_noxa
from tests.servers import html, reply, stall, wait_until

PAGE = html('Hello <b>world</b>, see <a href="/more">more</a>.', title="Café")


@pytest.fixture
def page_file(tmp_path):
    (tmp_path / "page.html").write_text(PAGE)
    return tmp_path / "page.html"


@pytest.fixture
def endless(site):
    site["/robots.txt"] = reply(status=404)
    site.fallback = lambda handler: handler.follow(
        html(f"word{handler.path[1:]} " * 300, [f"{handler.path}{digit}" for digit in range(5)])
    )
    return site


def test_a_url_a_file_and_stdin_give_the_same(site, page_file):
    site["/"] = PAGE
    expected = f"# Café\n\nHello **world**, see [more]({site.url('/more')}).\n"
    ascii_locale = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    for result in (
        run_noxa(site.url(), env=ascii_locale),
        run_noxa("scrape", "--file", page_file, "--base-url", site.url()),
        run_noxa("--stdin", "--base-url", site.url(), input=PAGE),
    ):
        assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        (["-f", "text"], "Café\n\nHello world, see more.\n"),
        (["-f", "JSON"], '{\n  "url": null,\n  "outcome": "ok"'),
        (["-f=jsonl"], '{"url":null'),
        (["-f", "html"], "<h1>Café</h1>"),
        (["-f", "llm"], "> Title: Café"),
        (["-f", "chunks"], '{"id":'),
        (["--metadata"], "---\ntitle: Café\n"),
        (["--include", "b"], "**world**\n"),
    ],
)
def test_formats(page_file, flags, start):
    assert run_noxa("--file", page_file, *flags).stdout.startswith(start)


def test_the_flag_form_and_the_subcommand_agree(site):
    site.add_tree(40)
    flags = ["--depth", "2", "--max-pages", "6", "-f", "json"]
    results = run_noxa("crawl", site.url(), *flags), run_noxa(site.url(), "--crawl", *flags)
    for result in results:
        assert sorted(page["depth"] for page in json.loads(result.stdout)) == [0, 1, 1, 1, 1, 1]
        assert "6 pages" in result.stderr
        assert "limit of 6" in result.stderr


def test_only_a_failure_of_what_was_named_fails_the_command(site):
    site["/"] = html(links=["/gone"])
    crawl = run_noxa("crawl", site.url(), "-q", "-f", "jsonl")
    assert (crawl.returncode, len(json_lines(crawl.stdout))) == (0, 2)
    assert crawl.stderr == f"{site.url('/gone')}: http_error: The server answered 404 Not Found.\n"
    batch = run_noxa(site.url(), site.url("/gone"))
    assert batch.returncode == 1
    assert batch.stdout == f"<!-- source: {site.url()} -->\n\n# Title\n\nA page.\n"


def test_a_missing_file_is_a_failed_page(tmp_path):
    result = run_noxa("--file", tmp_path / "none.html", "-f", "json")
    assert (result.returncode, json.loads(result.stdout)["outcome"]) == (1, "failed")
    assert "none.html: failed: Cannot read the file: No such file" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("URL --crawl --map", "--map does not go with --crawl"),
        ("map URL --brand", "--brand does not go with map"),
        ("URL --depth 3", "--depth does not go with scrape, only with crawl"),
        ("crawl URL --depth -1", "Invalid --depth"),
        ("crawl URL -f llms.txt", "chunks, llms-txt."),
        ("URL -f llms-txt", "use crawl, or name several URLs"),
        ("--stdin -f llms-txt", "use crawl, or name several URLs"),
        ("search tea -f llms-txt", "use crawl, or name several URLs"),
        ("map URL -f llms-txt", "not llms-txt"),
        ("crawl URL -f llms-txt --job job --sync", "--sync and --since give only changes"),
        ("crawl URL -f llms-txt --job job --since 0", "--sync and --since give only changes"),
        ("crawl URL -f llms-txt --summarize", "no place for an LLM's answer"),
        ("crawl URL --sync", "--sync needs --job"),
        ("crawl", "Name a URL"),
        ("URL --include p[", "p["),
        ("URL -b netscape", "choose from chrome"),
        ("URL -f yaml", "choose from markdown"),
        ("URL -H nocolon", "--header"),
        ("URL --stdin", "only one of"),
        ("URL -o a --output-dir b", "not both"),
        ("URL --sentences 2", "--sentences needs --summarize"),
        ("URL --no-such-flag", "--no-such-flag"),
        ("--file page.html -p host:1", "--proxy does not go with a local page"),
        ("page.html", "is a file"),
        ("--urls-file none.txt", "none.txt"),
        ("worker --broker redis://:1/b@localhost", "Percent-encode"),
        ("map URL -f html", "not html"),
        ("crwal URL -p URL", "no command crwal. Did you mean crawl?"),
        ("batch URL -p URL", "Did you mean scrape?"),
        ("summarize URL -p URL", "Did you mean --summarize?"),
        ("crawl URL --max_pages 3", "Did you mean --max-pages?"),
        ("crawl URL —depth 3 -p URL", "Did you mean --depth?"),
        ("URL --json", "Did you mean -f json?"),
        ("crawl URL --depth", "--depth needs a value"),
        ("crawl URL --job --sync", "--job needs a value"),
        ("crawl URL --sitemap=no", "--sitemap takes no value"),
        ("crawl URL -depth 3", "no option -depth. Did you mean --depth?"),
        ("crawl URL --since 0", "--since needs --job"),
        ("crawl URL --job j --since 1 -f chunks --output-dir d", "list of changes"),
        ("crawl URL --max-pages 1,000", "expected a whole number, not '1,000'"),
        ("URL --delay 1s", "a number of milliseconds, not '1s'"),
        ("crawl URL --job=", "--job needs a value"),
        ("URL -o .", "--output-dir"),
        ("/tmp/none.html -p URL", "not a URL"),
        ("--file URL", "takes a local file"),
        ("diff page.html URL", "and then a snapshot"),
        ("URL --extract-json page.html", "write @page.html"),
    ],
)
def test_usage_errors(site, page_file, arguments, words):
    result = run_noxa(*arguments.replace("URL", site.url()).split(), cwd=page_file.parent)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
    assert "Traceback" not in result.stderr
    assert not site.seen


def test_the_shell_may_expand_the_name_of_a_file(page_file):
    other = page_file.with_name("other.html")
    other.write_text(html("Another."))
    pages = json.loads(run_noxa("--file", page_file, other, "-f", "json").stdout)
    assert [page["url"] for page in pages] == [str(page_file), str(other)]


@pytest.mark.parametrize(
    ("arguments", "shown", "absent"),
    [
        ("help", "noxa crawl URL", "Usage: noxa crawl"),
        ("help map", "text, json or jsonl", "markdown"),
        ("--crawl -h", "--depth", "--stdin"),
        ("worker --help", "take work from", "--depth"),
    ],
)
def test_help_is_about_its_command(arguments, shown, absent):
    result = run_noxa(*arguments.split())
    assert (result.returncode, shown in result.stdout, absent in result.stdout) == (0, True, False)


def test_flags_may_stand_before_the_command(site):
    site.add_tree(8)
    result = run_noxa("-f", "jsonl", "--depth", 1, "crawl", "-q", site.url())
    assert (len(json_lines(result.stdout)), result.stderr) == (6, "")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("noxa cr", ["crawl"]),
        ("noxa map example.com --max", ["--max-pages", "--max-size"]),
        ("noxa brand --max", ["--max-size"]),
        ("noxa -q crawl example.com -f js", ["json", "jsonl"]),
        ("noxa crawl example.com --depth a", ["all"]),
        ("noxa map example.com --scope d", ["domain"]),
        ("noxa crawl example.com -f llm", ["llm", "llms-txt"]),
        ("noxa example.com --mode a", ["auto", "article"]),
    ],
)
def test_bash_completes(line, offered):
    script = f"""
eval "$(noxa --show-completion)"
COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
_noxa_completion noxa
echo "${{COMPREPLY[@]}}"
"""
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (offered, "")


def test_a_local_page_loads_neither_rich_nor_pydantic(page_file):
    result = run_noxa("--file", page_file, "-f", "text", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert loaded & {"typer", "rich", "pydantic", "scrapy"} == {"typer"}


@pytest.mark.parametrize(
    "arguments",
    [
        "--urls-file http://ann:s3cret@HOST/list",
        "crawl HOST --depth http://ann:s3cret@HOST/",
        "HOST -o /dev/null/http://ann:s3cret@HOST",
        "HOST -xhttp://ann:s3cret@HOST",
        "diff HOST ftp://ann:s3cret@HOST/a.json",
        "diff http://ann:s3cret@HOST/ two.json",
        "--file ann:s3cret@HOST",
    ],
)
def test_an_error_repeats_no_login(site, tmp_path, arguments):
    (tmp_path / "two.json").write_text('{"content": {"markdown": ""}}\n' * 2)
    result = run_noxa(*arguments.replace("HOST", f"127.0.0.1:{site.port}").split(), cwd=tmp_path)
    assert result.returncode
    assert "***" in result.stderr or "None of the" in result.stderr
    assert "s3cret" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("program", "module"),
    [
        ("cli", "subprocess"),
        ("cli", "msgspec"),
        ("cli", "typer"),
        ("cli", "lxml"),
        ("mcp_server", "mcp"),
    ],
)
def test_ctrl_c_during_an_import_is_quiet(page_file, program, module):
    script = f"""
import os, sys

def interrupt(event, details):
    if event == "import" and details[0].startswith("{module}"):
        try:
            os.kill(os.getpid(), {int(signal.SIGINT)})
        except KeyboardInterrupt:
            raise ImportError("as an extension module would") from None

sys.addaudithook(interrupt)
from noxa.{program} import main
main()
"""
    arguments = ["--file", page_file] if program == "cli" else []
    command = [sys.executable, "-c", script, *arguments]
    result = subprocess.run(command, input="", capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (130, "")


def test_output_goes_to_a_file_which_a_failure_leaves_alone(site, tmp_path):
    site.add_tree(3)
    output = tmp_path / "new" / "pages.jsonl"
    assert run_noxa("crawl", site.url(), "-o", output).stdout == ""
    assert run_noxa(site.url("/gone"), "-o", output, "-f", "text").returncode == 1
    assert run_noxa("crawl", site.url("/gone"), "-o", output, "-f", "text").returncode == 1
    assert len(json_lines(output.read_text())) == 3


def test_each_url_gets_its_own_file_inside_the_folder(site, tmp_path):
    paths = ["/a", "/a/", "/A", "/a.html", "/a?x=1", "/a/b", "/..%2F..%2Fup", "/" + "é" * 300]
    site["/"] = html(links=paths)
    site["/robots.txt"] = reply(status=404)
    site.fallback = lambda handler: handler.follow(html(handler.path))
    assert run_noxa("crawl", site.url(), "--output-dir", tmp_path / "out").returncode == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len({str(path).lower() for path in files}) == len(paths) + 1
    assert all(path.is_relative_to(tmp_path / "out") for path in files)


@pytest.mark.parametrize("url", ["https://../../x", "https://h/../../x", "/etc/x", "http://", ""])
def test_file_names_stay_inside(url):
    name = file_name(url, "md")
    assert not name.is_absolute()
    assert ".." not in name.parts


def test_map_diff_brand_and_explain(site, page_file, tmp_path):
    site["/"] = html("Price: 10.", ["/b"], head='<link rel="stylesheet" href="/s.css">')
    site["/b"] = html()
    site["/s.css"] = reply("h1 { color: #c0ffee; font-family: Lora }", content_type="text/css")
    assert run_noxa(site.url(), "--map").stdout == f"{site.url()}\n{site.url('/b')}\n"
    assert json.loads(run_noxa("map", site.url(), "-f", "json").stdout)[1]["url"] == site.url("/b")
    assert json.loads(run_noxa(site.url(), "--brand").stdout)["fonts"] == ["Lora"]
    assert "keep" in run_noxa("explain", "--file", page_file).stdout
    snapshot = tmp_path / "snap.json"
    snapshot.write_text(run_noxa(site.url(), "-f", "json").stdout, "utf-16")
    assert "Status: Same" in run_noxa("diff", site.url(), snapshot).stdout
    site["/"] = html("Price: 11.")
    assert "-Price: 10.\n+Price: 11." in run_noxa(site.url(), "--diff-with", snapshot).stdout
    local = run_noxa("--file", page_file, "--diff-with", snapshot, "-f", "json")
    assert json.loads(local.stdout)["status"] == "Changed"
    site["/"] = reply(status=404)
    failed = run_noxa("diff", site.url(), snapshot)
    assert (failed.returncode, failed.stdout) == (1, "")


def test_a_terminal_shows_progress_and_obeys_no_page(site):
    site.add_tree(3, wait=0.5)
    site["/2"] = reply("Plain [/b] \x1b]0;title\x07 text.", content_type="text/plain", wait=0.5)
    ours, theirs = pty.openpty()
    process = start_noxa("crawl", site.url(), stdout=theirs, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while data := os.read(ours, 65536):
            shown += data
    os.close(ours)
    assert process.wait() == 0
    assert b"1 done, 2 queued, 0 failed" in shown
    assert b"pages/s" in shown
    assert b"Plain" in shown
    assert b"/b" in shown
    assert b"\x1b]" not in shown


def test_ctrl_c_leaves_whole_output_and_no_process(endless, tmp_path):
    output = tmp_path / "out.json"
    process = start_noxa("crawl", endless.url(), "--depth", 99, "-o", output, process_group=0)
    wait_until(lambda: output.exists() and output.stat().st_size > 100_000)
    children = descendants(process)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=20)
    assert process.returncode == 130
    assert b"interrupted" in errors
    assert b"Traceback" not in errors
    assert len(json.loads(output.read_text())) > 10
    assert len(children) >= 2
    assert not any(map(is_alive, children))


def test_a_closed_pipe_stops_a_crawl_that_has_nothing_to_write(site):
    site["/"], site["/slow"] = html(links=["/slow"]), stall
    process = start_noxa("crawl", site.url(), "-t", 300, stderr=subprocess.DEVNULL)
    assert process.stdout.readline().startswith(b"<!-- source")
    children = descendants(process)
    process.stdout.close()
    assert process.wait(20) == 0
    assert not any(map(is_alive, children))


@pytest.mark.parametrize("victim", ["client", "crawler"])
def test_no_process_outlives_a_killed_one(endless, victim):
    process = start_noxa("crawl", endless.url(), "--depth", 99, stdout=subprocess.DEVNULL)
    wait_until(lambda: len(endless.seen) > 50)
    children = descendants(process)
    (process if victim == "client" else descendants(process, "crawler")[0]).kill()
    _, errors = process.communicate(timeout=20)
    wait_until(lambda: not any(map(is_alive, children)))
    if victim == "crawler":
        assert process.returncode == 1
        assert b"crawler process stopped" in errors


def test_the_crawler_listens_on_no_port(endless):
    process = start_noxa("crawl", endless.url(), "--depth", 99, stdout=subprocess.DEVNULL)
    wait_until(lambda: len(endless.seen) > 10)
    states = [c.status for child in descendants(process) for c in child.net_connections()]
    process.terminate()
    process.communicate()
    assert "ESTABLISHED" in states
    assert "LISTEN" not in states


def test_depth_may_be_all(site):
    site.add_tree(6, fan_out=1)
    result = run_noxa("crawl", site.url(), "--depth", "ALL", "-f", "jsonl")
    assert [page["depth"] for page in json_lines(result.stdout)] == [0, 1, 2, 3, 4, 5]


def test_the_summary_names_the_flag_that_gets_the_links_that_were_left(site):
    site.add_tree(3, fan_out=1)
    assert "--depth all" in run_noxa("crawl", site.url(), "--depth", 1).stderr
