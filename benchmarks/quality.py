"""How well and how quickly noxa, trafilatura and rs-trafilatura extract the labelled pages.

Each of noxa's pages is extracted with a model that has seen no page of that site.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from statistics import fmean
from unittest import mock

from benchmarks.measure import print_table
from benchmarks.peers import ROOT
from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract
from noxa.extraction.selection import choose
from noxa.extraction.selection.model import PAGE_TYPES, Model
from training.corpora import FOLDS, Sample, multilingual, samples, snippet_counts, word_scores
from training.folds import fold_path
from training.peer_output import PEERS, peer_seconds, peer_texts

ROWS = (
    "wcxb",
    *(f"wcxb: {page_type}" for page_type in PAGE_TYPES),
    "multilingual",
    "readability",
    "markdown",
)
TIMING_ROUNDS = 7


def plain_text(page: Sample) -> str:
    content = extract(Source(page.body(), page.url), ContentOptions()).page.content
    return content.plain_text if content else ""


def cross_validated_texts(pages: list[Sample]) -> dict[str, str]:
    if not all(fold_path(fold).exists() for fold in range(FOLDS)):
        subprocess.run([sys.executable, "-m", "training", "--only", "folds"], check=True, cwd=ROOT)
    texts = {}
    for fold in range(FOLDS):
        model = Model.load(fold_path(fold))
        with mock.patch.object(choose, "shipped_model", return_value=model):
            texts |= {page.key: plain_text(page) for page in pages if page.fold == fold}
    return texts


def scores(pages: list[Sample], texts: dict[str, str]) -> dict[str, float]:
    """F1 for each corpus, and for each type of page in wcxb."""
    per_page = defaultdict(list)
    snippets = []
    for page in pages:
        if page.content is None:
            snippets.append(snippet_counts(texts[page.key], page))
        else:
            f1 = word_scores(texts[page.key], page.content)[2]
            per_page[page.corpus].append(f1)
            per_page[f"{page.corpus}: {page.page_type}"].append(f1)
    result = {row: fmean(values) for row, values in per_page.items()}
    if snippets:
        right, wrong, missing = map(sum, zip(*snippets, strict=True))
        result["multilingual"] = 2 * right / (2 * right + wrong + missing)
    return result


def report_quality() -> None:
    pages = samples()
    columns = {"noxa": scores(pages, cross_validated_texts(pages))}
    columns |= {peer: scores(pages, peer_texts(peer, pages)) for peer in PEERS}
    print(f"| F1 | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for row in ROWS:
        print(f"| {row} | {' | '.join(f'{column[row]:.3f}' for column in columns.values())} |")


def report_speed() -> None:
    """The tools take turns, and each page counts with its best time."""
    pages = list(multilingual())
    rounds = defaultdict(list)
    for _ in range(TIMING_ROUNDS):
        rounds["noxa"].append([_own_seconds(page) for page in pages])
        for peer in PEERS:
            rounds[peer].append(peer_seconds(peer, pages))
    size = fmean(len(page.body()) for page in pages) / 1000
    print(f"\nProcessor time on {len(pages)} raw pages of {size:.0f} KB on average\n")
    times = {name: fmean(map(min, zip(*each, strict=True))) for name, each in rounds.items()}
    rows = [(name, f"{1000 * t:.1f}", f"{t / times['noxa']:.2f}×") for name, t in times.items()]
    print_table(("Extractor", "ms per page", "noxa's lead"), rows)


def _own_seconds(page: Sample) -> float:
    body = page.body()
    start = time.process_time()
    extract(Source(body, page.url), ContentOptions())
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("--only", choices=["quality", "speed"])
    only = parser.parse_args().only
    if only != "speed":
        report_quality()
    if only != "quality":
        report_speed()


if __name__ == "__main__":
    main()
