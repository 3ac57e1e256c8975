import gzip
import random
from collections import Counter

import noxa
from tests.servers import drip, redirect, reply, reset, stall, truncate

PAGES = 5000
BOMB = gzip.compress(bytes(8 * 2**20))


def test_a_crawl_of_a_site_that_faults_a_fifth_of_its_replies(site):
    expected = site.add_tree(PAGES, fan_out=12)
    healthy, site.routes = site.routes, {"/robots.txt": reply(status=404)}
    transient = [stall, drip, reply(status=429), *[reset, truncate, reply(status=500)] * 12]
    leaves = random.Random(1).sample(range(PAGES // 2, PAGES), 100)
    permanent = {f"/{n}": redirect(f"/{n}") for n in leaves[:50]}
    permanent |= {f"/{n}": reply(BOMB, Content_Encoding="gzip") for n in leaves[50:]}
    attempts, faults = Counter(), []

    def respond(handler):
        path = handler.path
        attempts[path] += 1
        # Seeded by URL and attempt, so that the order of requests does not matter.
        draw = random.Random(f"{path} {attempts[path]}")
        fault = permanent.get(path) or (draw.random() < 0.18 and draw.choice(transient))
        faults.append(bool(fault))
        handler.follow(fault or healthy[path])

    site.fallback = respond
    options = {"depth": 9, "timeout": 2, "max_size": "1MB", "concurrency": 48}
    pages = list(noxa.crawl(site.url(), **options))
    assert sum(faults) / len(faults) > 0.2
    assert sorted(page.url for page in pages) == sorted(expected)
    failed = {page.url.removeprefix(site.origin): page for page in pages if not page.ok}
    assert failed.keys() == permanent.keys()
    assert Counter(page.outcome for page in failed.values()) == {"failed": 50, "too_large": 50}
    assert all(page.content.plain_text.endswith(".") for page in pages if page.ok)
