"""How large each output format is, beside the HTML that it came from.

uv run python -m benchmarks.formats
"""

from collections import Counter
from statistics import median

from noxa.core.decoding import decode
from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract
from training.corpora import Sample, multilingual, wcxb


def sizes(sample: Sample) -> dict[str, int]:
    """Characters of the page in each form."""
    html = decode(sample.body(), url=sample.url)
    content = extract(
        Source(html, sample.url, "text/html"), ContentOptions(format="llm")
    ).page.content
    llm = content.llm_text or ""
    return {
        "raw HTML": len(html),
        "markdown": len(content.markdown),
        "llm": len(llm),
        "llm without its links": len(llm.rpartition("\n\n## Links\n")[0] or llm),
        "text": len(content.plain_text),
    }


def main() -> None:
    for name, samples in {"wcxb": wcxb(), "multilingual": multilingual()}.items():
        pages = [page for page in map(sizes, samples) if page["markdown"]]
        totals = sum(map(Counter, pages), Counter[str]())
        print(f"\n{name}, {len(pages)} pages with content\n")
        print("| Form | Mean characters | Of raw HTML | Of markdown | Of markdown, median page |")
        print("|---|---|---|---|---|")
        for form, total in totals.items():
            typical = median(page[form] / page["markdown"] for page in pages)
            shares = f"{total / totals['raw HTML']:.1%} | {total / totals['markdown']:.0%}"
            print(f"| {form} | {total // len(pages):,} | {shares} | {typical:.0%} |")


if __name__ == "__main__":
    main()
