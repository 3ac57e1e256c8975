"""The prompts that a client offers its user. Their docstrings are shown with them."""

from typing import Annotated

from pydantic import Field

_Url = Annotated[str, Field(description="The page or site.")]
_Question = Annotated[str, Field(description="What you want to know.")]


def scrape_page(url: _Url) -> str:
    """Read a page and say what it holds."""
    return (
        f"Fetch {url} with noxa's `scrape` tool and tell me what it says. If the reply ends in an "
        "outline, use `read` for the sections that matter before you answer."
    )


def crawl_site(url: _Url) -> str:
    """Crawl a site and give an overview of it."""
    return (
        f"Crawl {url} with noxa's `crawl` tool. Give me an overview of its parts, with the URL of "
        "each, and use `read` on the main pages to get it right. Tell me if pages failed, or if "
        "the crawl stopped at a limit."
    )


def research_site(url: _Url, question: _Question = "What does it offer, and to whom?") -> str:
    """Answer a question from a site, with sources."""
    return (
        f"Answer this from {url}: {question}\n\n"
        "Use noxa's `map` to see what the site has, then `batch` or `crawl` to fetch the likely "
        "pages. Search them with `find`, in several wordings, and `read` the sections around the "
        "best passages. Cite a URL for each claim, and say what the site does not answer."
    )
