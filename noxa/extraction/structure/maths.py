"""Formulas as TeX, from MathML, KaTeX, MathJax, or images of formulas."""

from __future__ import annotations

from itertools import islice
from urllib.parse import unquote, unquote_plus

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.tags import BLOCK_TAGS
from noxa.extraction.nodes import InlineMath, Math
from noxa.extraction.structure.mathml import mathml_to_tex
from noxa.extraction.structure.tex import cleaned_tex, delimited_tex
from noxa.extraction.structure.walker import Handler, Walker

MATH_CLASSES = frozenset(
    """katex katex-display mwe-math-element MathJax MathJax_Display MathJax_Preview MathJax_SVG
    MathJax_SVG_Display MathJax_CHTML MJXc-display math math-inline math-display math-block
    math-container arithmatex js-inline-math js-display-math""".split()
)
_TEX_ATTRIBUTES = ("data-math", "data-latex", "data-tex", "alttext")
_TEX_COMMAND = lazy_pattern(r"\\[a-z]{2,}[{^]|[_^]\{")
_IMAGE_CLASSES = frozenset({"latex", "math", "tex"})
_WORDS = lazy_pattern(r"(?<![\\\w])[^\W\d_]{3,} [^\W\d_]{3}")
_TEX_PARAMETER = lazy_pattern(r"[?&](?:latex|chl|tex|math|formula)=([^&]+)")


def math_role(element: Element) -> Handler | None:
    """The element is one formula, or the typeset copy of the TeX script after it."""
    if "MathJax" in element.get("class", "") and not (element.tail or "").strip():
        following = islice(element.itersiblings(), 2)
        if any(sibling.get("type", "").startswith("math/tex") for sibling in following):
            return Walker.ignore
    return read_formula if _tex(element) else None


def read_formula(walker: Walker, element: Element) -> None:
    if tex := _tex(element):
        add_formula(walker, element, tex, _is_display(element))
    else:
        walker.children(element)


def read_script(walker: Walker, element: Element) -> None:
    kind = element.get("type", "")
    if kind.startswith("math/tex") and (tex := cleaned_tex(element.text or "")):
        add_formula(walker, element, tex, is_display="display" in kind)


def add_formula(walker: Walker, element: Element, tex: str, is_display: bool) -> None:
    if is_display or element.tag in BLOCK_TAGS:
        walker.replace(element, Math(tex))
    else:
        walker.line.append(InlineMath(tex))


def pictured_tex(source: str, alt: str, classes: str) -> str | None:
    """The TeX of an image that shows a formula."""
    is_named = not _IMAGE_CLASSES.isdisjoint(classes.split()) and not _WORDS.search(alt)
    if alt and (is_named or (("{" in alt or "^" in alt) and _TEX_COMMAND.search(alt))):
        return cleaned_tex(alt.strip("$"))
    if ("%5C" in source or "latex" in source) and (match := _TEX_PARAMETER.search(source)):
        return cleaned_tex(unquote_plus(match[1]))
    if "%5C" in source:
        tex = unquote(source.partition("?")[2] or source.rpartition("/")[2])
        is_file = tex[-4:].lower() in (".png", ".jpg", ".gif", ".svg", "jpeg", "webp")
        return cleaned_tex(tex) if _TEX_COMMAND.search(tex) and not is_file else None
    return None


def _tex(element: Element) -> str | None:
    formulas = list(element.iter("math"))
    if len(formulas) > 1 or (formulas and _has_prose(element, formulas[0])):
        return None
    for holder in (element, *formulas):
        for name in _TEX_ATTRIBUTES:
            if tex := holder.get(name):
                return cleaned_tex(tex)
    if formulas:
        stated = (
            a for a in formulas[0].iter("annotation") if "tex" in a.get("encoding", "").lower()
        )
        annotation = next(stated, None)
        return cleaned_tex(
            mathml_to_tex(formulas[0]) if annotation is None else text_of(annotation)
        )
    # Sphinx puts the number of an equation beside its TeX.
    numbers = [part for part in element if part.get("class") == "eqno"]
    return delimited_tex(text_of(element).replace(text_of(numbers[0]) if numbers else "", "", 1))


def _has_prose(element: Element, formula: Element) -> bool:
    """A class such as "math" may also be on a paragraph that only contains a formula."""
    if element is formula:
        return False
    texts = [element.text, *(child.tail for child in element)]
    return any(text and not text.isspace() for text in texts) or element.find(".//p") is not None


def _is_display(element: Element) -> bool:
    classes = element.get("class", "").lower()
    if "display" in classes or "block" in classes or element.get("display") in ("block", "true"):
        return True
    return any(formula.get("display") == "block" for formula in element.iter("math"))
