"""Word's equations to TeX, by way of MathML."""

from __future__ import annotations

import re

from lxml.builder import E

from noxa.extraction.documents.word.markup import M, W
from noxa.extraction.html.parsing import Element
from noxa.extraction.structure.mathml import mathml_to_tex

# Structures whose parts MathML takes in this order.
_COUNTERPARTS = {
    "f": ("mfrac", "num", "den"),
    "sSub": ("msub", "e", "sub"),
    "sSup": ("msup", "e", "sup"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
}
_COMBINING_ACCENTS = dict(zip("\u0302\u0303\u0304\u0305\u0307\u0308", "^~¯¯˙¨", strict=True))
_TOKEN = re.compile(r"(?:sin|cos|tan)h?|cot|log|ln|exp|lim|max|min|det|\d+|\S")


def equation_tex(equation: Element) -> str:
    return mathml_to_tex(_mathml(equation))


def _mathml(element: Element | None) -> Element:
    if element is None:
        return E.mrow()
    name = str(element.tag).removeprefix(M)

    def part(tag: str) -> Element:
        return _mathml(element.find(M + tag))

    def setting(tag: str, default: str) -> str:
        found = element.find(f"{M}{name}Pr/{M}{tag}")
        return default if found is None else found.get(f"{M}val", default)

    match name:
        case "r":
            text = "".join(element.itertext(f"{M}t", f"{W}t", with_tail=False))
            if element.find(f"{M}rPr/{M}nor") is not None:
                return E.mtext(text)
            return E.mrow(*map(E.mo, _TOKEN.findall(text)))
        case "f" if setting("type", "bar") == "noBar":
            return E.mfrac(part("num"), part("den"), linethickness="0")
        case _ if name in _COUNTERPARTS:
            tag, *parts = _COUNTERPARTS[name]
            return E(tag, *map(part, parts))
        case "rad":
            return E.mroot(part("e"), degree) if len(degree := part("deg")) else E.msqrt(part("e"))
        case "nary":
            return E.mrow(_scripted(E.mo(setting("chr", "∫")), part("sub"), part("sup")), part("e"))
        case "sPre":
            return E.mrow(_scripted(E.mrow(), part("sub"), part("sup")), part("e"))
        case "d":
            inner = [n for e in element.iterchildren(f"{M}e") for n in (None, _mathml(e))][1:]
            parted = (E.mo(setting("sepChr", "|")) if n is None else n for n in inner)
            return E.mrow(E.mo(setting("begChr", "(")), *parted, E.mo(setting("endChr", ")")))
        case "acc" | "bar":
            accent = setting("chr", "^" if name == "acc" else "¯")
            return E.mover(part("e"), E.mo(_COMBINING_ACCENTS.get(accent, accent)))
        case "m":
            rows = element.iterchildren(f"{M}mr")
            return E.mtable(*(E.mtr(*map(_mathml, row.iterchildren(f"{M}e"))) for row in rows))
        case "eqArr":
            return E.mtable(*(E.mtr(_mathml(row)) for row in element.iterchildren(f"{M}e")))
    kept = (child for child in element if not str(child.tag).endswith(("Pr", "}del")))
    return E.mrow(*map(_mathml, kept))


def _scripted(base: Element, below: Element, above: Element) -> Element:
    if len(below) and len(above):
        return E.msubsup(base, below, above)
    if len(below):
        return E.msub(base, below)
    return E.msup(base, above) if len(above) else base
