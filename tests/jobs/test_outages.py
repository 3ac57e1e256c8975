"""A sync during a bad minute on the site keeps what it has, and says so."""

import itertools

import pytest

import noxa
from tests.processes import run_noxa
from tests.servers import html, redirect, reply

PATHS = [f"/page-{number}" for number in range(20)]
TOPICS = """anchors berths cranes docks engines ferries gulls harbours islands jetties keels locks
masts nets oars piers quays ropes sails tides""".split()
MAINTENANCE = "<title>Maintenance</title><h1>Maintenance</h1><p>We will be back shortly.</p>"
SIGN_IN = html("Please sign in to go on.", ["/", "/forgot"], "Sign in")


def article(topic, links=("/",), title=None):
    text = " ".join(f"The {topic} need care, says note {n} on {topic}." for n in range(8))
    return html(text, links, title or topic.title())


class Synced:
    def __init__(self, site, job):
        self.site, self.job = site, job
        site["/"] = article("boats", PATHS)
        site.routes |= {path: article(topic) for path, topic in zip(PATHS, TOPICS, strict=True)}
        self.healthy = dict(site.routes), site.fallback
        assert len(self()) == 21
        self.first = self.stored()

    def __call__(self, **options):
        self.run = noxa.crawl(self.site.url(), job=self.job, sync=True, **options)
        return {p.metadata.url.removeprefix(self.site.origin): p.change for p in self.run}

    def stored(self):
        pages = noxa.crawl(self.site.url(), job=self.job)
        return {page.url: page.content.markdown for page in pages if page.ok}

    def answer(self, paths, route):
        self.site.routes |= dict.fromkeys(paths, route)

    def heal(self):
        self.site.routes, self.site.fallback = dict(self.healthy[0]), self.healthy[1]


@pytest.fixture
def sync(site, tmp_path):
    return Synced(site, tmp_path / "job")


def numbered_error():
    numbers = itertools.count(48213)
    return lambda h: h.follow(html(f"Database error {next(numbers)}.", PATHS, "Error"))


def echoing_404(handler):
    handler.follow(html(f"Sorry, {handler.path} was not found. " * 10, PATHS, "Harbour"))


def to_sign_in(status):
    return lambda handler: handler.follow(redirect(f"/login?next={handler.path}", status))


def paywall(handler):
    title = TOPICS[PATHS.index(handler.path)].title()
    handler.follow(html("Subscribe to read this. " * 20, ["/"], title))


REFRESH = '<meta http-equiv="refresh" content="0;url=/notice">'
OUTAGES = {
    "maintenance everywhere": (["/", *PATHS], MAINTENANCE),
    "maintenance at home": (["/"], MAINTENANCE),
    "maintenance under the site's name": (["/"], "<title>Boats</title><p>Back soon.</p>"),
    "sign-in at home": (["/"], SIGN_IN),
    "an error on one page": (PATHS[:1], html("Error establishing a connection.", ["/"], "Error")),
    "numbered errors": (PATHS, numbered_error()),
    "soft 404s": (PATHS, echoing_404),
    "a paywall under each title": (PATHS, paywall),
    "temporary redirects to sign in": (PATHS, to_sign_in(302)),
    "permanent redirects to sign in": (PATHS[:5], to_sign_in(301)),
    "one redirect to sign in": (PATHS[:1], to_sign_in(302)),
    "home redirects to a notice": (["/"], redirect("/notice")),
    "home redirects for good to a notice": (["/"], redirect("/notice", 301)),
    "home refreshes to a notice": (["/"], REFRESH),
    "all refresh to a notice": (["/", *PATHS], REFRESH),
    "all lead home": (PATHS, redirect("/", 301)),
    "some lead to one missing page": (PATHS[:5], redirect("/missing")),
    "some lead to one other site": (PATHS[:5], redirect("http://127.0.0.9:9/parked", 301)),
}


@pytest.mark.parametrize("name", OUTAGES)
def test_an_outage_changes_nothing_and_is_told(site, sync, name):
    paths, route = OUTAGES[name]
    site["/notice"], site["/forgot"] = MAINTENANCE, article("passwords")
    site.routes |= {f"/login?next={path}": SIGN_IN for path in PATHS}
    sync.answer(paths, route)
    assert sync() == {}
    assert "--accept-replaced" in " ".join(sync.run.notices)
    assert sync.run.sync.kept == len(paths)
    assert sync.stored() == sync.first
    sync.heal()
    assert sync() == {}
    assert (sync.run.sync.kept, sync.run.notices) == (0, [])


def test_one_soft_404_is_known_by_what_a_missing_url_gives(site, sync):
    site["/page-3"] = site.fallback = echoing_404
    site["/page-4"] = article("whales", title="Docks")
    assert sync() == {"/page-4": "changed"}
    assert "/page-3" in sync.run.notices[0]


def test_a_page_that_falls_back_to_the_home_page_is_a_soft_404(site, sync):
    site["/page-3"] = site.routes["/"].replace("note 7", "note 9")
    site.fallback = site.routes["/"]
    assert sync() == {}
    assert "/page-3" in sync.run.notices[0]


def test_real_changes_go_through_beside_an_outage(site, sync):
    sync.answer(PATHS[:8], SIGN_IN)
    site["/page-9"], site["/page-10"] = article("whales", ["/new"]), reply(status=404)
    site["/new"], site["/forgot"] = article("storms"), article("passwords")
    assert sync() == {"/page-9": "changed", "/new": "added", "/page-10": "removed"}


def test_a_site_that_rewrites_every_page_is_no_outage(site, sync):
    for number, path in enumerate(PATHS):
        site[path] = html(f"Second edition of part {number}.", ["/"], TOPICS[number].title())
    assert sync() == dict.fromkeys(PATHS, "changed")


def test_what_looks_like_an_outage_can_be_accepted(site, sync):
    sync.answer(PATHS[:3], MAINTENANCE)
    sync.answer(PATHS[3:6], redirect("/", 301))
    expected = dict.fromkeys(PATHS[:3], "changed") | dict.fromkeys(PATHS[3:6], "removed")
    assert sync(accept_replaced=True) == expected


def test_a_page_that_is_retired_in_favour_of_another_is_removed(site, sync):
    site["/page-1"] = redirect("/page-2", 301)
    site["/page-3"] = redirect("http://127.0.0.9:9/elsewhere", 308)
    site["/page-4"] = redirect("http://127.0.0.9:9/sign-in")
    assert sync() == {"/page-1": "removed", "/page-3": "removed"}


def test_a_whole_site_may_move(site, sync):
    for path in PATHS:
        site[f"/v2{path}"], site[path] = site.routes[path], redirect(f"/v2{path}", 301)
    assert sync() == dict.fromkeys(PATHS, "removed") | {f"/v2{path}": "added" for path in PATHS}


def test_over_half_of_a_site_goes_only_with_the_flag(site, tmp_path):
    site.add_tree(10, fan_out=10)
    command = ["crawl", site.url(), "--job", tmp_path / "job", "--output-dir", tmp_path, "--sync"]
    assert run_noxa(*command).returncode == 0
    for number in range(1, 7):
        del site.routes[f"/{number}"]
    refused = run_noxa(*command)
    assert (refused.returncode, len(list(tmp_path.rglob("*.md")))) == (1, 10)
    assert "--allow-mass-removal" in refused.stderr
    assert "0 added, 0 changed, 0 removed, 6 kept" in refused.stderr
    allowed = run_noxa(*command, "--allow-mass-removal")
    assert (allowed.returncode, len(list(tmp_path.rglob("*.md")))) == (0, 4)
    assert "10 pages" in allowed.stderr
    assert "0 added, 0 changed, 6 removed, 0 kept" in allowed.stderr


def test_half_of_a_site_may_go(sync):
    sync.answer(PATHS[:10], reply(status=410))
    assert sync() == dict.fromkeys(PATHS[:10], "removed")


def test_an_interrupted_sync_forgets_the_outage_that_it_saw(site, sync):
    sync.answer(PATHS[:4], reply(status=404))
    site["/page-4"], site["/notice"] = redirect("/notice"), MAINTENANCE
    site["/page-19"] = reply(status=501, wait=1)
    site["/page-18"] = reply(article("sails"), wait=5)
    run = noxa.crawl(site.url(), job=sync.job, sync=True)
    run.on_notice = lambda text: run.close()
    assert list(run) == []
    sync.heal()
    site.seen.clear()
    assert sync() == {}
    assert (sync.run.sync.number, "/page-10" in site.paths) == (2, False)
