"""A loopback server that speaks the wire format of all four providers."""

import json
import os
import shutil
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROVIDER_PREFIXES = ("GEMINI_", "GOOGLE_", "OPENAI_", "OLLAMA_", "ANTHROPIC_", "NOXA_LLM_")
KEY = "secret-key-0123456789"
GEMINI = shutil.which(
    "gemini",
    path=f"{Path(__file__).parents[2]}/.cache/gemini/node_modules/.bin:{os.environ['PATH']}",
)
STOPS = {
    "openai": {"done": "stop", "cut": "length", "refused": "content_filter"},
    "anthropic": {"done": "end_turn", "cut": "max_tokens", "refused": "refusal"},
    "ollama": {"done": "stop", "cut": "length"},
    "gemini": {"done": "STOP", "cut": "MAX_TOKENS", "refused": "SAFETY"},
}


@dataclass
class Answer:
    text: str
    stop: str = "done"
    tokens_read: int = 10


@dataclass
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def error(status, message="it broke", retry_after="0"):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Raw({"error": {"message": message, "code": status}}, status, headers)


@dataclass
class Call:
    provider: str
    path: str
    headers: object
    body: dict

    @property
    def text(self):
        """Everything that the model would read."""
        if self.provider == "gemini":
            turns = [self.body["systemInstruction"], *self.body["contents"]]
            return "\n".join(part.get("text", "") for turn in turns for part in turn["parts"])
        return "\n".join(
            [self.body.get("system", ""), *(m["content"] for m in self.body["messages"])]
        )


class FakeModel:
    """`replies` are used in turn and the last one repeats. Each may be a function of the Call."""

    def __init__(self):
        self.calls = []
        self.replies = ["A summary."]
        self.ollama_models = ["nomic-embed-text:latest", "small:latest"]
        self.ollama_cloud_models = []
        self.ollama_family = "llama"
        # The path and the headers of every request, Ollama's questions about models included.
        self.requests = []
        self.ollama_context = 32768
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.fake = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def hang(self, call):
        self.closing.wait()

    def environment(self, provider):
        return {
            "openai": {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{self.url}/v1"},
            "anthropic": {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url},
            "ollama": {"OLLAMA_HOST": self.url},
            "gemini": {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.url},
        }[provider]

    def ollama_entries(self):
        cloud = {"remote_host": "https://cloud.test:443"}
        entries = [{"model": name, **cloud} for name in self.ollama_cloud_models]
        return entries + [{"model": name} for name in self.ollama_models]

    def ollama_show(self, name):
        facts = {"general.architecture": "llama", "llama.context_length": self.ollama_context}
        for entry in self.ollama_entries():
            if entry["model"] in (name, f"{name}:latest"):
                return Raw(
                    {**entry, "model_info": facts, "details": {"family": self.ollama_family}}
                )
        return Raw({"error": f"model '{name}' not found"}, 404)

    def reply_to(self, call):
        self.calls.append(call)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(call) if callable(reply) else reply
        if isinstance(reply, dict | list):
            reply = json.dumps(reply)
        if isinstance(reply, Raw):
            return reply
        return wire(call.provider, Answer(reply) if isinstance(reply, str) else reply)


def wire(provider, answer):
    stop, text = STOPS[provider].get(answer.stop, answer.stop), answer.text
    message = {"role": "assistant", "content": text}
    if provider == "openai":
        choice = {"index": 0, "message": message, "finish_reason": stop}
        return Raw({"choices": [choice], "usage": {"prompt_tokens": answer.tokens_read}})
    if provider == "anthropic":
        return Raw({"content": [{"type": "text", "text": text}], "stop_reason": stop})
    if provider == "ollama":
        counts = {"prompt_eval_count": answer.tokens_read}
        return Raw({"message": message, "done": True, "done_reason": stop, **counts})
    return gemini_event({"text": text}, stop)


def gemini_event(part, stop="STOP"):
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": stop}
    event = f"data: {json.dumps({'candidates': [candidate]})}\n\n"
    return Raw(event, headers={"Content-Type": "text/event-stream"})


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send(Raw({"models": self.server.fake.ollama_entries()}))

    def do_POST(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            self.send(fake.ollama_show(body["model"]))
            return
        paths = {
            "/v1/chat/completions": "openai",
            "/v1/messages": "anthropic",
            "/api/chat": "ollama",
        }
        self.send(
            fake.reply_to(Call(paths.get(self.path, "gemini"), self.path, self.headers, body))
        )

    def send(self, raw):
        self.server.fake.requests.append((self.path, self.headers))
        body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **raw.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
