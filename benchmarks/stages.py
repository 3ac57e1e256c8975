"""Where the time of extraction goes, on heavy and on light pages.

uv run python -m benchmarks.stages
"""

import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from benchmarks.measure import print_table
from benchmarks.sites import POSTGRESQL_MANUAL, heavy_site
from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction import extract
from noxa.extraction.selection import choose
from noxa.extraction.selection.model import Model

STAGES = {
    "Parsing": (extract, "parse_for_reading"),
    "Metadata: gathering": (extract, "Declared"),
    "Metadata: choosing": (extract, "choose_metadata"),
    "Links": (extract, "document_links"),
    "Choosing: outline": (choose, "read_outline"),
    "Choosing: features": (choose, "describe"),
    "Choosing: model": (Model, "predict"),
    "Choosing: rules": (choose, "apply_rules"),
    "Reading the chosen blocks": (extract, "read_blocks"),
    "Writing markdown and text": (extract, "write_content"),
    "All": (extract, "extract"),
}
ROUNDS = 3


def microseconds_per_page(site: Path) -> Counter[str]:
    paths = sorted(site.glob("*.html"))
    sources = [Source(path.read_bytes(), f"http://127.0.0.1/{path.name}") for path in paths]
    spent: Counter[str] = Counter()

    def timed(stage, function):
        def run(*arguments, **options):
            start = time.perf_counter()
            result = function(*arguments, **options)
            spent[stage] += (time.perf_counter() - start) * 1e6 / len(sources)
            return result

        return run

    with ExitStack() as patches:
        for stage, (owner, name) in STAGES.items():
            patches.enter_context(mock.patch.object(owner, name, timed(stage, vars(owner)[name])))
        for source in sources:
            extract.extract(source, ContentOptions(), with_links=True)
    return spent


def main() -> None:
    best = [
        min((microseconds_per_page(site) for _ in range(ROUNDS)), key=lambda spent: spent["All"])
        for site in (heavy_site(), POSTGRESQL_MANUAL)
    ]
    rows = [(stage, *(f"{spent[stage]:,.0f}" for spent in best)) for stage in STAGES]
    print_table(("Microseconds per page", "Heavy", "Light"), rows)


if __name__ == "__main__":
    main()
