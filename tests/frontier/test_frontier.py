import random

import pytest

from noxa.core.options import Options
from noxa.core.page import Page
from noxa.core.visits import Visit
from noxa.frontier.frontier import Frontier
from noxa.frontier.scheduler import HostScheduler
from noxa.frontier.scope import Scope
from noxa.frontier.tables import SCHEMA, temporary_database

SITE = "https://site.test"


def frontier_for(depth=9, max_pages=None, database=None, **options):
    scope = Scope([SITE], Options(**options))
    database = database or temporary_database(SCHEMA)
    frontier = Frontier(database, HostScheduler(8), scope, depth, max_pages)
    frontier.add_named([f"{SITE}/0"])
    return frontier


def crawl(frontier, links, redirects=None, draw=None):
    """The paths of the pages given, with replies in any order that `draw` chooses."""
    given, in_flight = [], []
    while in_flight := [*in_flight, *iter(frontier.take, None)]:
        entry = in_flight.pop(draw.randrange(len(in_flight)) if draw else 0)
        path = entry.url.removeprefix(f"{SITE}/")
        path = (redirects or {}).get(path, path)
        visit = Visit(url=f"{SITE}/{path}", page=Page.without_content(entry.url, "ok", None))
        visit.links = [f"{SITE}/{link}" for link in links.get(path, ())]
        is_first = frontier.claim(visit)
        frontier.settle(entry, visit, delivered=is_first)
        frontier.scheduler.release(entry.host)
        given += [path] if is_first else []
    return given


def random_site(draw):
    names = list(map(str, range(60)))
    redirects = {f"old-{name}": name for name in draw.sample(names, 15)}
    return {name: draw.sample(names + list(redirects), 3) for name in names}, redirects


def within(depth, links, redirects):
    reached = {"0"}
    for _ in range(depth):
        reached |= {redirects.get(link, link) for page in reached for link in links[page]}
    return sorted(reached)


@pytest.mark.parametrize("seed", range(25))
def test_the_pages_within_a_depth_come_once_in_any_order_of_replies(seed):
    draw = random.Random(seed)
    links, redirects = random_site(draw)
    assert sorted(crawl(frontier_for(3), links, redirects, draw)) == within(3, links, redirects)


@pytest.mark.parametrize("seed", range(10))
def test_a_raised_depth_gives_just_the_further_pages(seed):
    draw, database = random.Random(seed), temporary_database(SCHEMA)
    links, redirects = random_site(draw)
    first = crawl(frontier_for(1, database=database), links, redirects, draw)
    deeper = frontier_for(3, database=database)
    deeper.extend_from(1)
    assert sorted(first + crawl(deeper, links, redirects, draw)) == within(3, links, redirects)


@pytest.mark.parametrize("seed", range(10))
def test_the_budget_is_met_exactly(seed):
    draw = random.Random(seed)
    assert len(crawl(frontier_for(max_pages=12), *random_site(draw), draw)) == 12


def test_spellings_assets_and_excluded_paths_are_not_queued():
    links = {"0": ["a?x=1&y=2", "a?y=2&x=1&utm_source=m", "%62", "b", "logo.png", "admin/users"]}
    assert crawl(frontier_for(exclude_paths=("/admin",)), links) == ["0", "a?x=1&y=2", "%62"]


def test_what_was_in_flight_is_queued_again():
    database = temporary_database(SCHEMA)
    assert frontier_for(database=database).take()
    assert crawl(frontier_for(database=database), {}) == ["0"]


def test_an_unlinked_page_is_visited_but_leads_nowhere():
    frontier = frontier_for()
    frontier.add_unlinked([(f"{SITE}/orphan", False)])
    assert crawl(frontier, {"orphan": ["child"]}) == ["0", "orphan"]


def test_hosts_take_turns_and_keep_to_their_share():
    scheduler = HostScheduler(per_host=2)
    scheduler.add("slow", 5)
    scheduler.add("quick", 5)
    assert list(iter(scheduler.take, None)) == ["slow", "quick", "slow", "quick"]
    scheduler.release("quick")
    assert list(iter(scheduler.take, None)) == ["quick"]
