"""The labelled pages, read into one shape, and how an extraction of each is scored."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

from benchmarks.peers import CORPORA
from noxa.core.decoding import decode
from noxa.extraction.html.parsing import Element, parse_html
from noxa.extraction.html.tags import BLOCK_TAGS

FOLDS = 5
WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Sample:
    corpus: str
    name: str
    path: Path
    url: str | None
    # Pages of one site always share a fold.
    site: str
    page_type: str = "article"
    # The whole content, or else snippets that must and must not be in it.
    content: str | None = None
    wanted: tuple[str, ...] = ()
    unwanted: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.corpus}/{self.name}"

    @property
    def fold(self) -> int:
        return zlib.crc32(self.site.encode()) % FOLDS

    def body(self) -> bytes:
        return _read(self.path)


def samples() -> list[Sample]:
    return [*wcxb(), *multilingual(), *readability(), *markdown()]


def wcxb() -> Iterator[Sample]:
    folder = CORPORA / "wcxb" / "dev"
    for path in sorted((folder / "ground-truth").glob("*.json")):
        record = json.loads(path.read_bytes())
        page_type = record["_internal"]["page_type"]["primary"]
        yield Sample(
            "wcxb",
            path.stem,
            _stored(folder / "html" / f"{path.stem}.html"),
            record["url"],
            _site(record["url"]),
            "collection" if page_type == "category" else page_type,
            record["ground_truth"].get("main_content") or "",
        )


def multilingual() -> Iterator[Sample]:
    folder = CORPORA / "multilingual" / "tests"
    for url, record in json.loads((folder / "evaldata.json").read_bytes()).items():
        yield Sample(
            "multilingual",
            record["file"],
            _stored(folder / "eval" / record["file"]),
            url,
            _site(url),
            wanted=tuple(record["with"]),
            unwanted=tuple(record["without"]),
        )


def readability() -> Iterator[Sample]:
    for folder in sorted((CORPORA / "readability" / "test" / "test-pages").iterdir()):
        content = lines_of(parse_html(decode(_read(_stored(folder / "expected.html")))))
        source = _stored(folder / "source.html")
        site = folder.name.split("-")[0]
        yield Sample("readability", folder.name, source, None, site, content=content)


def markdown() -> Iterator[Sample]:
    reader = MarkdownIt("commonmark").enable("table")
    for path in sorted((CORPORA / "markdown").glob("*.md")):
        after_metadata = path.read_text(encoding="utf-8").split("```\n", 1)[-1]
        content = lines_of(parse_html(reader.render(after_metadata)))
        source = _stored(path.with_name(f"{path.stem}.html"))
        site = next((name for name in ("wikipedia", "x.com") if name in path.stem), path.stem)
        yield Sample("markdown", path.stem, source, None, _site(f"//{site}"), content=content)


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def word_scores(text: str, content: str) -> tuple[float, float, float]:
    """Precision, recall and F1 on bags of words."""
    found, expected = Counter(words(text)), Counter(words(content))
    if not found and not expected:
        return 1.0, 1.0, 1.0
    shared = (found & expected).total()
    if not shared:
        return 0.0, 0.0, 0.0
    both = found.total() + expected.total()
    return shared / found.total(), shared / expected.total(), 2 * shared / both


def snippet_counts(text: str, sample: Sample) -> tuple[int, int, int]:
    """How many snippets are rightly there, wrongly there and wrongly missing."""
    text = fold_spaces(text)
    right = sum(fold_spaces(snippet) in text for snippet in sample.wanted)
    wrong = sum(fold_spaces(snippet) in text for snippet in sample.unwanted)
    return right, wrong, len(sample.wanted) - right


def fold_spaces(text: str) -> str:
    return " ".join(text.split())


def _site(url: str) -> str:
    """The name a site is registered under, so that bbc.com and news.bbc.co.uk are one."""
    labels = (urlsplit(url).hostname or url).split(".")
    if len(labels) > 1:
        labels.pop()
    if len(labels) > 1 and labels[-1] in {"ac", "co", "com", "edu", "gov", "net", "org"}:
        labels.pop()
    return labels[-1]


def lines_of(root: Element) -> str:
    """The element's text with a line for each block. The element is changed."""
    for element in root.iter("br", *BLOCK_TAGS):
        element.text = f"\n{element.text or ''}"
        element.tail = f"\n{element.tail or ''}"
    return "".join(root.itertext())


def _stored(path: Path) -> Path:
    packed = Path(f"{path}.gz")
    return packed if packed.exists() else path


def _read(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
