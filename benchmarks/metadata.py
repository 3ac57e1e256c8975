"""How often noxa and trafilatura find the labelled title, author and date.

    uv run python -m benchmarks.metadata

A field counts on the pages that have a label for it. Titles must have the same words in the same
order, authors the same words, dates the same day. The rules were written without reading pages of
the held-out sites, two in five. "Unlabelled" is how often a value is given for an empty label.
"""

import json
import subprocess
from dataclasses import dataclass

from benchmarks.peers import CACHE, CORPORA, ROOT, peer_python
from noxa.core.decoding import decode
from noxa.extraction.html.parsing import parse_html
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.read import read_metadata
from training.corpora import Sample, multilingual, wcxb, words
from training.peer_output import PEERS

FIELDS = ("title", "author", "date")
Values = dict[str, str | None]


@dataclass(frozen=True)
class Labelled:
    sample: Sample
    labels: Values

    @property
    def held_out(self) -> bool:
        return self.sample.fold < 2


def labelled_pages(corpus: str) -> list[Labelled]:
    if corpus == "wcxb":
        folder = CORPORA / "wcxb" / "dev" / "ground-truth"
        pages = [(s, json.loads((folder / f"{s.name}.json").read_bytes())) for s in wcxb()]
        records = [(sample, record["ground_truth"]) for sample, record in pages]
    else:
        by_url = json.loads((CORPORA / "multilingual" / "tests" / "evaldata.json").read_bytes())
        records = [(sample, by_url[sample.url]) for sample in multilingual()]
    return [Labelled(sample, _labels(record)) for sample, record in records]


def _labels(record: dict) -> Values:
    author = record.get("author")
    return {
        "title": record.get("title"),
        "author": ", ".join(author) if isinstance(author, list) else author,
        "date": record.get("publish_date") or record.get("date"),
    }


def noxa_values(sample: Sample) -> Values:
    root = parse_html(decode(sample.body()))
    found, _ = read_metadata(root, UrlResolver.for_document(root, sample.url), sample.url)
    return {"title": found.title, "author": found.author, "date": found.published_date}


def trafilatura_values(corpus: str, pages: list[Labelled]) -> list[Values]:
    path = CACHE / "metadata" / f"trafilatura-{PEERS['trafilatura']}-{corpus}.json"
    if not path.exists():
        requirements = [f"{name}=={version}" for name, version in PEERS.items()]
        python = peer_python("extractors", *requirements, python="3.12")
        listed = json.dumps([(str(page.sample.path), page.sample.url) for page in pages])
        # -P keeps this folder's modules from standing in for the peer's own.
        command = [python, "-P", ROOT / "benchmarks" / "metadata_peer.py"]
        output = subprocess.check_output(command, input=listed.encode())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(output)
    return json.loads(path.read_bytes())


def is_right(field: str, value: str | None, label: str) -> bool:
    if field == "date":
        return value == label[:10]
    if field == "author":
        return set(words(value or "")) - {"and", "und"} == set(words(label)) - {"and", "und"}
    return words(value or "") == words(label)


def accuracy(field: str, results: list[tuple[Labelled, Values]]) -> float:
    pairs = [(values[field], page.labels[field]) for page, values in results]
    verdicts = [is_right(field, value, label) for value, label in pairs if label]
    return sum(verdicts) / len(verdicts)


def _given_unlabelled(field: str, results: list[tuple[Labelled, Values]]) -> float:
    given = [bool(values[field]) for page, values in results if not page.labels[field]]
    return sum(given) / len(given) if given else 0.0


def main() -> None:
    print("| Corpus | Field | Extractor | All sites | Held-out sites | Unlabelled |")
    print("|---|---|---|---|---|---|")
    for corpus in ("wcxb", "multilingual"):
        pages = labelled_pages(corpus)
        found = {
            "noxa": [noxa_values(page.sample) for page in pages],
            "trafilatura": trafilatura_values(corpus, pages),
        }
        for field in FIELDS:
            for name, values in found.items():
                results = list(zip(pages, values, strict=True))
                held_out = [result for result in results if result[0].held_out]
                print(
                    f"| {corpus} | {field} | {name} | {accuracy(field, results):.3f} "
                    f"| {accuracy(field, held_out):.3f} | {_given_unlabelled(field, results):.2f} |"
                )


if __name__ == "__main__":
    main()
