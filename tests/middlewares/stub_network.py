"""A pretend internet on loopback: 127.0.0.2 counts as public, and names resolve from a table."""

import subprocess
import sys
from pathlib import Path
from socket import EAI_NONAME, gaierror

from noxa.download.resolver import Resolver
from tests.processes import json_lines

PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"
_NAMES = {
    "public.test": [[PUBLIC]],
    "inside.test": [[PRIVATE]],
    "mixed.test": [[PRIVATE, PUBLIC]],
    # The first answer, then all later ones.
    "rebinding.test": [[PUBLIC], [PRIVATE]],
}


class StubResolver(Resolver):
    async def resolve(self, name):
        if name not in _NAMES:
            raise gaierror(EAI_NONAME, "Name or service not known")
        answers = _NAMES[name]
        return answers.pop(0) if len(answers) > 1 else answers[0]

    def is_public(self, address):
        return str(address) == PUBLIC


def run(kind, urls, options):
    """Runs in a process of its own, and prints each event as a line of JSON."""
    import msgspec
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.utils.misc import load_object

    from noxa.core.messages import make_request
    from noxa.crawler.server import SPIDERS
    from noxa.download.services import Services
    from noxa.inputs.options import check_options
    from noxa.spiders.settings import standalone_settings

    class Printer:
        def post(self, event):
            print(msgspec.json.encode(event).decode())

        async def send(self, event):
            self.post(event)

    Services.acquire().resolver = StubResolver()
    process = AsyncCrawlerProcess(standalone_settings())
    request = make_request(kind, urls, check_options(kind, options))
    process.crawl(load_object(SPIDERS[kind]), request=request, sink=Printer())
    process.start()


def events(kind, *urls, **options):
    script = f"import tests.middlewares.stub_network as s; s.run{(kind, urls, options)!r}"
    root = Path(__file__).parents[2]
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=root, capture_output=True, text=True
    )
    found = json_lines(result.stdout)
    assert found[-1]["type"] == "Finished", result.stderr
    return found


def pages(kind, *urls, **options):
    results = [event["page"] for event in events(kind, *urls, **options) if "page" in event]
    return {page["url"]: page for page in results}
