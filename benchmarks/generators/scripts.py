"""Small PHP sites with session ids in their links, or an endless calendar."""

from functools import partial

from benchmarks.generators.hosting import built, php
from benchmarks.generators.site import Site, Wanted, html, title, wanted

# For each kind of id: the code that starts a page, the end of each link, and the id's pattern.
# PHP adds its own id to links until the cookie comes back. The others are new in every response.
_SESSIONS = {
    "php": ("session_start();", "", r"\?PHPSESSID=\w+"),
    "sid": ("$id = bin2hex(random_bytes(16));", "?sid=<?= $id ?>", r"\?sid=\w+"),
    "jsessionid": (
        "$id = strtoupper(bin2hex(random_bytes(16)));",
        ";jsessionid=<?= $id ?>",
        r";jsessionid=\w+",
    ),
}
_CALENDAR = """<?php
$view = $_GET['view'] ?? 'month';
$date = new DateTimeImmutable($_GET['date'] ?? '2025-06-01');
$formats = ['day' => 'l, j F Y', 'month' => 'F Y', 'year' => 'Y'];
function to($view, $date, $text) {
    return "<a href='/calendar.php?view=$view&amp;date={$date->format('Y-m-d')}'>$text</a> ";
}
function events($day) {
    $name = EVENTS[$day->format('Y-m-d')] ?? '';
    return $name ? "<a href='/events/$name.php'>$name</a>" : '';
}
$month = $date->modify('first day of this month');
$year = $date->modify('first day of January');
echo "<h1>Events: {$date->format($formats[$view])}</h1><p>";
echo to($view, $date->modify("-1 $view"), 'Previous'), to($view, $date->modify("+1 $view"), 'Next');
echo to('day', $date, 'Day'), to('month', $month, 'Month'), to('year', $year, 'Year'), '</p>';
if ($view == 'day') {
    echo '<p>', events($date) ?: 'There are no events on this day.', '</p>';
} elseif ($view == 'month') {
    echo '<table><tr>';
    for ($n = 0; $n < $month->format('t'); $n++) {
        $day = $month->modify("+$n day");
        echo $n && $n % 7 == 0 ? '<tr>' : '', '<td>', to('day', $day, $n + 1), events($day);
    }
    echo '</table>';
} else {
    for ($n = 0; $n < 12; $n++) {
        $each = $year->modify("+$n month");
        echo to('month', $each, $each->format('F'));
    }
}
?>"""


def _page(name: str, links: list[str], body: str, link_end: str = "") -> str:
    menu = "".join(f'<a href="/{link}.php{link_end}">{title(link)}</a> ' for link in links)
    head = f'<!doctype html><html lang="en"><head><title>{title(name)}</title></head>'
    return f"{head}<body><nav>{menu}</nav><main>{body}</main></body></html>"


def _wanted(names: list[str]) -> list[Wanted]:
    """The first is the home page."""
    home, *rest = names
    return [wanted(home, "/", f"/{home}.php"), *(wanted(name, f"/{name}.php") for name in rest)]


def sessions(kind: str) -> Site:
    start, link_end, pattern = _SESSIONS[kind]
    names = ["index", *(f"product-{number}" for number in range(1, 31))]
    sources = {
        f"public/{name}.php": f"<?php {start} ?>{_page(name, names, html(name), link_end)}"
        for name in names
    }
    sources["public/.user.ini"] = "session.use_trans_sid = 1\nsession.use_only_cookies = 0\n"
    return Site(
        partial(php, built(f"sessions-{kind}", sources), rules='rewrite "^(.*);jsessionid=" $1;'),
        "/",
        _wanted(names),
        session_id=pattern,
    )


def calendar() -> Site:
    """Only the calendar links to the events. Its views that show none are unwanted."""
    names = "index about visit tickets shop history contact press volunteers".split()
    events = {
        "2025-04-12": "spring-fair",
        "2025-06-07": "open-day",
        "2025-06-21": "night-tour",
        "2025-07-19": "steam-rally",
        "2025-09-06": "autumn-lecture",
    }
    menu = [*names, "calendar"]
    pages = [*names, *(f"events/{name}" for name in events.values())]
    sources = {f"public/{name}.php": _page(name, menu, html(name)) for name in pages}
    table = ", ".join(f"'{day}' => '{name}'" for day, name in events.items())
    sources["public/calendar.php"] = f"<?php const EVENTS = [{table}]; ?>" + _page(
        "calendar", menu, _CALENDAR
    )
    views = [f"view=day&date={day}" for day in events]
    views += [f"view=month&date={day[:7]}-01" for day in events]
    return Site(
        partial(php, built("calendar", sources)),
        "/",
        _wanted(pages),
        listings=["/calendar.php", *(f"/calendar.php?{view}" for view in views)],
        command="map",
    )
