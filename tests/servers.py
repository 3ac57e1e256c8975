"""Loopback servers that behave, and misbehave, as the tests tell them to."""

import socket
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_used_ports = set()


@dataclass
class Seen:
    path: str
    headers: object
    time: float
    client_address: str
    client_port: int
    body: bytes


def html(text="A page.", links=(), title="Title", head=""):
    menu = "".join(f'<a href="{link}">link</a> ' for link in links)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body>"
        f"<nav>{menu}</nav><main><h1>{title}</h1><p>{text}</p></main></body></html>"
    )


def reply(body=b"", status=200, content_type="text/html; charset=utf-8", wait=0, **headers):
    """A route. Underscores in header names become dashes."""
    data = body.encode() if isinstance(body, str) else body

    def respond(handler):
        time.sleep(wait)
        handler.send_response(status)
        if content_type:
            handler.send_header("Content-Type", content_type)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.send_header("Content-Length", str(len(data)))
        handler.end_headers()
        handler.wfile.write(data)

    return respond


def redirect(location, status=302, **headers):
    return reply(status=status, Location=location, **headers)


def in_turn(*routes):
    """Each route answers once, and the last one from then on."""
    remaining = list(routes)

    def respond(handler):
        handler.follow(remaining.pop(0) if len(remaining) > 1 else remaining[0])

    return respond


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.close_connection = True
    handler.rfile.close()
    handler.connection.close()


def stall(handler):
    """Says nothing until the client hangs up."""
    handler.close_connection = True
    handler.connection.settimeout(30)
    handler.connection.recv(1)


def _begin_long_body(handler):
    handler.close_connection = True
    handler.wfile.write(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 9999\r\n\r\n<p>Only half"
    )


def truncate(handler):
    _begin_long_body(handler)


def drip(handler):
    _begin_long_body(handler)
    for _ in range(300):
        handler.wfile.write(b".")
        handler.wfile.flush()
        time.sleep(0.1)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.seen.append(
            Seen(self.path, self.headers, time.monotonic(), *self.client_address, body)
        )
        self.follow(site.routes.get(self.path) or site.fallback)

    do_POST = do_GET

    def follow(self, route):
        (route if callable(route) else reply(route))(self)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class Site:
    """`site["/path"] = page or route`. Everything else gets `fallback`."""

    def __init__(self, address="127.0.0.1", tls=None, name=None, port=0):
        self.routes = {}
        self.fallback = reply("Not here", 404, "text/plain")
        self.seen = []
        self._server = _Server((address, port or free_port()), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self._server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{name or address}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def __setitem__(self, path, route):
        self.routes[path] = route

    def url(self, path="/"):
        return self.origin + path

    def requests(self, path):
        return [seen for seen in self.seen if seen.path == path]

    @property
    def paths(self):
        return [seen.path for seen in self.seen if seen.path != "/robots.txt"]

    def add_tree(self, count, fan_out=5, wait=0):
        """`count` pages: the root, and /1 to /N below it."""
        for number in range(count):
            children = range(fan_out * number + 1, min(fan_out * number + fan_out + 1, count))
            page = html(
                f"Text of page {number}.", ["/", *(f"/{n}" for n in children)], f"P{number}"
            )
            self[f"/{number or ''}"] = reply(page, wait=wait)
        return {self.url(f"/{number or ''}") for number in range(count)}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def free_port():
    """Never the same one twice: a warm crawler remembers a site's robots.txt and its pace."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            if (port := probe.getsockname()[1]) not in _used_ports:
                _used_ports.add(port)
                return port


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def wait_for_port(port):
    def is_open():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return True

    wait_until(is_open)
