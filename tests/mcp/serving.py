"""A loopback site, and the real server behind the official client, over stdio."""

import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import mcp
import psutil
from anyio.from_thread import start_blocking_portal


def html(title, body):
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><main>{body}</main>"


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, or to a function that returns it. `fallback` has the rest."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.redirects, self.requests = {}, {}, []
        self.fallback = lambda path: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass

    def add(self, path, body, title="A page"):
        self.pages[path] = html(title, body)
        return self.url + path


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        site = self.server
        site.requests.append(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        page = site.pages.get(self.path) or site.fallback(self.path)
        body = ((page() if callable(page) else page) or "").encode()
        if self.path in site.redirects:
            self.send_response(302)
            self.send_header("Location", site.redirects[self.path])
        else:
            self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


class Agent:
    def __init__(self, portal, client, process):
        self.portal, self.client, self.process = portal, client, process

    def start(self, tool, on_progress=None, **arguments):
        call = partial(self.client.call_tool, tool, arguments, progress_callback=on_progress)
        return self.portal.start_task_soon(call)

    def blocks(self, tool, **arguments):
        result = self.start(tool, **arguments).result(60)
        assert not result.is_error, result.content
        assert result.structured_content is None
        return [block.text for block in result.content]

    def call(self, tool, **arguments):
        return "\n".join(self.blocks(tool, **arguments))

    def error(self, tool, **arguments):
        result = self.start(tool, **arguments).result(60)
        assert result.is_error, result.content
        return result.content[0].text

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}


@contextmanager
def connect(environment, **options):
    """The server inherits no provider's variable, and an empty PATH hides `gemini`."""
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "noxa.mcp_server"], env={"PATH": "", **environment}
    )
    before = set(psutil.Process().children())
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(command, **options)) as client,
    ):
        (process,) = set(psutil.Process().children()) - before
        yield Agent(portal, client, process)
