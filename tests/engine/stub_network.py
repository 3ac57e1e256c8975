"""A pretend internet on loopback: 127.0.0.2 counts as public, and names resolve from a table."""

from socket import EAI_NONAME, gaierror

from noxa.middlewares.guard import GuardMiddleware

PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"
_NAMES = {
    "public.test": [[PUBLIC]],
    "inside.test": [[PRIVATE]],
    "mixed.test": [[PRIVATE, PUBLIC]],
    # The first answer, then all later ones.
    "rebinding.test": [[PUBLIC], [PRIVATE]],
}


class StubGuard(GuardMiddleware):
    async def resolve(self, name):
        if name not in _NAMES:
            raise gaierror(EAI_NONAME, "Name or service not known")
        answers = _NAMES[name]
        return answers.pop(0) if len(answers) > 1 else answers[0]

    def is_public(self, address):
        return str(address) == PUBLIC


def run_order(kind, urls, options):
    """Runs in a process of its own, and prints each event as a line of JSON."""
    import msgspec
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.utils.misc import load_object

    from noxa.core.messages import make_request
    from noxa.crawler.server import SPIDERS
    from noxa.inputs.options import check_options
    from noxa.spiders.settings import standalone_settings

    class Printer:
        def post(self, event):
            print(msgspec.json.encode(event).decode())

        async def send(self, event):
            self.post(event)

    settings = standalone_settings()
    guard = "noxa.middlewares.guard.GuardMiddleware"
    settings["DOWNLOADER_MIDDLEWARES"] = {guard: None, f"{__name__}.StubGuard": 1300}
    process = AsyncCrawlerProcess(settings)
    order = make_request(kind, urls, check_options(kind, options))
    process.crawl(load_object(SPIDERS[kind]), order=order, sink=Printer())
    process.start()
