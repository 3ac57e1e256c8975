"""What the benchmark knows about a site, and the text of its pages."""

import random
import zlib
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

_NOUNS = """valve pump boiler sensor gasket manifold turbine filter bearing nozzle relay cable panel
tank gauge lever spring shaft rotor piston duct flange switch meter drain hatch burner coupling
bracket hose damper fuse clamp pulley chamber conveyor dial motor vent regulator""".split()
_VERBS = """cools drives protects feeds limits replaces supports drains checks heats seals steadies
opens closes bypasses cleans loosens starts slows lifts follows balances isolates warns""".split()
_ADJECTIVES = """upper lower spare main outer inner worn new heavy small rear front copper steel
idle noisy second manual sealed narrow portable cold warm flexible""".split()
_CONJUNCTIONS = "while because unless before after whenever although until".split()


@dataclass(frozen=True)
class Wanted:
    """A page is found if it comes from one of its `paths`, with `marker` in its text."""

    paths: tuple[str, ...]
    marker: str


@dataclass(frozen=True)
class Site:
    # Given a file for the access log, serves the site and gives its origin.
    serve: Callable[[Path], AbstractContextManager[str]]
    start: str
    wanted: Collection[Wanted]
    # The paths of pages that only list others. A user neither needs nor minds them.
    listings: Collection[str] = ()
    scope: str = "origin"
    command: str = "crawl"
    # A pattern for the part of a URL that is a session id.
    session_id: str = ""


def marker(name: str, age: int = 0) -> str:
    return f"R{zlib.crc32(f'{name} {age}'.encode()):010}"


def wanted(name: str, *paths: str) -> Wanted:
    return Wanted(paths, marker(name))


def title(name: str) -> str:
    return name.rpartition("/")[2].replace("-", " ").capitalize()


def paragraphs(name: str, age: int = 0) -> list[str]:
    """A page's own text. As it was `age` edits ago, it states another part number."""
    draw = random.Random(name)

    def clause() -> str:
        subject, target = (f"the {draw.choice(_ADJECTIVES)} {draw.choice(_NOUNS)}" for _ in "ab")
        return f"{subject} {draw.choice(_VERBS)} {target}"

    def sentence() -> str:
        return f"{clause()}, {draw.choice(_CONJUNCTIONS)} {clause()}.".capitalize()

    text = [
        " ".join(sentence() for _ in range(draw.randint(2, 5))) for _ in range(draw.randint(2, 7))
    ]
    text[1] += f" The part number to order is {marker(name, age)}."
    return text


def prose(name: str, age: int = 0) -> str:
    return "\n\n".join(paragraphs(name, age)) + "\n"


def markdown(name: str, age: int = 0) -> str:
    first, *rest = paragraphs(name, age)
    return "\n\n".join([f"# {title(name)}", first, "## Details", *rest]) + "\n"


def html(name: str) -> str:
    return f"<h1>{title(name)}</h1>" + "".join(f"<p>{text}</p>" for text in paragraphs(name))
