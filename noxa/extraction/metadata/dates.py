"""Dates as people and programs write them, in many languages, to ISO 8601."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime
from functools import cache

from noxa.core.patterns import lazy_pattern

_EARLIEST_YEAR = 1000
_LATEST_YEAR = 2099
_MAX_FIELD_LENGTH = 200

# One line for each month. A name also matches by its first three or four letters, unless another
# month starts with them too.
_MONTH_NAMES = """
january januar jänner janvier enero gennaio janeiro januari gener ianuarie styczeń stycznia leden
 ledna tammikuuta január ocak январь января січня януари ιανουαρίου يناير जनवरी ינואר
february februar février fevrier febrero febbraio fevereiro februari febrer februarie luty lutego
 únor února helmikuuta február şubat февраль февраля лютого февруари φεβρουαρίου فبراير फ़रवरी
 फरवरी פברואר
march märz maerz mrz mars marzo março maart mrt marts març martie marzec marca březen března
 maaliskuuta március mart maret март марта березня μαρτίου مارس मार्च מרץ
april avril abril aprile aprilie kwiecień kwietnia duben dubna huhtikuuta április nisan апрель
 апреля квітня април απριλίου أبريل अप्रैल אפריל
may mai mayo maggio maio mei maj maig maja květen května toukokuuta május mayıs май мая травня
 μαΐου مايو मई מאי
june juni juin junio giugno junho juny iunie czerwiec czerwca červen června kesäkuuta június
 haziran июнь июня червня юни ιουνίου يونيو जून יוני
july juli juillet julio luglio julho juliol iulie lipiec lipca červenec července heinäkuuta július
 temmuz июль июля липня юли ιουλίου يوليو जुलाई יולי
august août aout agosto augustus augusti agost sierpień sierpnia srpen srpna elokuuta augusztus
 ağustos agustus август августа серпня αυγούστου أغسطس अगस्त אוגוסט
september septembre septiembre setiembre settembre setembro setembre septembrie wrzesień września
 září syyskuuta szeptember eylül сентябрь сентября вересня септември σεπτεμβρίου سبتمبر सितंबर
 ספטמבר
october oktober octobre octubre ottobre outubro octombrie październik października říjen října
 lokakuuta október ekim октябрь октября жовтня октомври οκτωβρίου أكتوبر अक्टूबर אוקטובר
november novembre noviembre novembro noiembrie listopad listopada listopadu marraskuuta kasım
 ноябрь ноября листопада ноември νοεμβρίου نوفمبر नवंबर נובמבר
december dezember décembre decembre diciembre dicembre dezembro desember desembre decembrie
 grudzień grudnia prosinec prosince joulukuuta aralık декабрь декабря грудня декември δεκεμβρίου
 ديسمبر दिसंबर דצמבר
"""

_MONTH = r"(?P<month>[^\W\d_][^\s\d.,/-]{1,12})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|°)?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_ISO = lazy_pattern(r"(\d{4})-(\d\d)-(\d\d)(?!\d)")
_WRITTEN = (
    r"(?<!\d)(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
    rf"(?<![\d:]){_DAY}[. /-]{{0,2}}(?:de |of |d['’]|ב)?{_MONTH}[.,/ -]{{0,3}}(?:del? )?{_YEAR}",
    rf"\b{_MONTH}[. -]{{1,2}}{_DAY}(?: ?,? |,|-)(?:\d\d:\d\d:\d\d (?:\S{{1,6}} )?)?{_YEAR}",
    rf"(?<!\d){_YEAR}[. -]{{1,2}}{_MONTH}[. -]{{1,2}}{_DAY}(?![\d:])",
    rf"(?<!\d){_DAY} tháng (?P<month>\d\d?),? (?:năm )?{_YEAR}",
    rf"(?<![\d.v])(?P<day>\d\d?)(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",
    r"(?<![\w.])(?P<day>\d\d)(?P<mark>[./])(?P<month>\d\d)(?P=mark)(?P<year>[0-3]\d)(?![\w/]|\.\d)",
)
_FORMS = [lazy_pattern(form, re.I) for form in _WRITTEN]
DATE_HINT = lazy_pattern(r"\d\d(?:\d\d|[./]\d\d[./]\d\d)")
_COMPACT = lazy_pattern(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?\d{4,6}\S*)?")
_EPOCH = lazy_pattern(r"(1\d{9})(?:\d{3})?")
_IN_PATH = lazy_pattern(
    r"(?<![^/_-])((?:19|20)\d\d)([/-]?)(\d\d|[a-z]{3}|(?<=/)\d)\2(\d\d(?![^/_.-])|(?<=/)\d(?=/))"
)
_MONTH_FIRST_LANGUAGES = (None, "en", "en-US", "en-PH")


def machine_date(value: str, language: str | None = None) -> str | None:
    """The date in a field that is meant to hold one, where bare digits are a date too."""
    if match := _ISO.match(value) or _COMPACT.fullmatch(value):
        return _iso(int(match[1]), int(match[2]), int(match[3]))
    if match := _EPOCH.fullmatch(value):
        return datetime.fromtimestamp(int(match[1]), UTC).date().isoformat()
    found = find_date(value[:_MAX_FIELD_LENGTH], language)
    return found[0] if found else None


def find_date(text: str, language: str | None = None) -> tuple[str, int, int] | None:
    """The first whole date in the text, and its span. The language decides what 03/04/2024 is."""
    if not DATE_HINT.search(text):
        return None
    found = [
        (day, *match.span())
        for form in _FORMS
        for match in form.finditer(text)
        if (day := _read(match, language))
    ]
    return min(found, key=lambda item: item[1], default=None)


def path_date(path: str) -> str | None:
    """The date in a URL's path, such as /2024/03/15/slug."""
    if ("20" in path or "19" in path) and (match := _IN_PATH.search(path)):
        return _iso(int(match[1]), _month(match[3]), int(match[4]))
    return None


def _read(match: re.Match[str], language: str | None) -> str | None:
    year, month, day = int(match["year"]), _month(match["month"]), int(match["day"])
    if mark := match.groupdict().get("mark"):
        month_first = mark != "." and language in _MONTH_FIRST_LANGUAGES
        if month > 12 or (month_first and day <= 12):
            month, day = day, month
    return _iso(year + 2000 if len(match["year"]) == 2 else year, month, day)


def _iso(year: int, month: int, day: int) -> str | None:
    # Programs write the first day of 1970, or of the year 1, when they know no date.
    if not _EARLIEST_YEAR <= year <= _LATEST_YEAR or (year, month, day) == (1970, 1, 1):
        return None
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


def _month(name: str) -> int:
    return int(name) if name.isdecimal() else _months().get(name.lower(), 0)


@cache
def _months() -> dict[str, int]:
    lines = _MONTH_NAMES.strip().replace("\n ", " ").split("\n")
    names = {name: number for number, line in enumerate(lines, 1) for name in line.split()}
    starts: dict[str, set[int]] = {}
    for name, number in names.items():
        for start in (name[:3], name[:4]):
            starts.setdefault(start, set()).add(number)
    clear = {start: min(numbers) for start, numbers in starts.items() if len(numbers) == 1}
    return clear | {"mar": 3} | names
