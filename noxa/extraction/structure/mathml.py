"""Presentation MathML to TeX, for formulas that do not carry their source."""

from __future__ import annotations

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element, text_of

_GREEK = dict(
    zip(
        "αβγδεϵζηθικλμνξπρστυφϕχψωΓΔΘΛΞΠΣΦΨΩ",
        """alpha beta gamma delta varepsilon epsilon zeta eta theta iota kappa lambda mu nu xi pi
        rho sigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi
        Omega""".split(),
        strict=True,
    )
)
_OPERATORS = {
    pair[0]: pair[1:]
    for pair in """±pm ∓mp ×times ÷div ⋅cdot ·cdot ∘circ ⋆star ≠neq ≤leq ≥geq ≈approx ≡equiv ∼sim
    ∝propto ∞infty ∂partial ∇nabla ∑sum ∏prod ∫int ∮oint ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ∪cup
    ∩cap ∅emptyset ∀forall ∃exists ¬neg ∧land ∨lor →to ←leftarrow ⇒Rightarrow ⇔Leftrightarrow
    ↦mapsto …ldots ⋯cdots ⋮vdots ⟨langle ⟩rangle ⊗otimes ⊕oplus ℏhbar ℓell ′prime
    \\backslash""".split()
}
_SYMBOLS = str.maketrans(
    {symbol: f"\\{name} " for symbol, name in (_GREEK | _OPERATORS).items()}
    | {symbol: f"\\{symbol}" for symbol in "{}%#&_$"}
    | {"−": "-", "∗": "*"}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")
)
_FUNCTIONS = frozenset(
    "sin cos tan cot sec csc sinh cosh tanh log ln exp lim max min sup inf det gcd arg".split()
)
_ACCENTS = {"^": "hat", "ˆ": "hat", "¯": "bar", "‾": "bar", "→": "vec", "\u20d7": "vec"}
_ACCENTS |= {"~": "tilde", "˜": "tilde", "˙": "dot", "¨": "ddot", "⏞": "overbrace"}
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_TEMPLATES = {
    "mfrac": (2, "\\frac{{{0}}}{{{1}}}"),
    "mroot": (2, "\\sqrt[{1}]{{{0}}}"),
    "msub": (2, "{0}_{{{1}}}"),
    "munder": (2, "{0}_{{{1}}}"),
    "msup": (2, "{0}^{{{1}}}"),
    "mover": (2, "{0}^{{{1}}}"),
    "msubsup": (3, "{0}_{{{1}}}^{{{2}}}"),
    "munderover": (3, "{0}_{{{1}}}^{{{2}}}"),
}
_ONE_ATOM = lazy_pattern(r"\\[A-Za-z]+ ?|\\[a-z]+\{[^{}]*\}|\d+|.|\(.*\)")


def mathml_to_tex(formula: Element) -> str:
    return _tex(formula).strip()


def _tex(element: Element) -> str:
    tag = str(element.tag)
    if tag in ("mi", "mn", "mo", "mtext", "ms"):
        return _token(element)
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_tex(child) for child in element]
    if tag == "mover" and len(parts) == 2 and (accent := _ACCENTS.get(text_of(element[1]).strip())):
        return f"\\{accent}{{{parts[0]}}}"
    if tag == "mfrac" and element.get("linethickness") in ("0", "0px", "0em"):
        return "{" + " \\atop ".join(parts) + "}"
    if tag in _TEMPLATES and len(parts) == _TEMPLATES[tag][0]:
        needs_group = tag not in ("mfrac", "mroot") and not _ONE_ATOM.fullmatch(parts[0])
        base = f"{{{parts[0]}}}" if needs_group else parts[0]
        return _TEMPLATES[tag][1].format(base.strip(), *map(str.strip, parts[1:]))
    return _arranged(element, parts)


def _arranged(element: Element, parts: list[str]) -> str:
    match element.tag:
        case "msqrt":
            return f"\\sqrt{{{''.join(parts).strip()}}}"
        case "mfenced":
            ends = [element.get("open", "("), element.get("close", ")")]
            return ",".join(parts).join(end.translate(_SYMBOLS) for end in ends)
        case "mtable" if len(parts) > 1:
            return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
        case "mtr":
            return " & ".join(parts)
        case "mlabeledtr" if parts:
            return f"{' & '.join(parts[1:])} \\qquad {parts[0]}"
        case "mspace":
            return "\\, " + "".join(parts)
    return one_line(element.text or "").translate(_SYMBOLS) + "".join(parts)


def _token(element: Element) -> str:
    text = one_line(text_of(element))
    if text in _FUNCTIONS:
        return f"\\{text} "
    tex = text.translate(_SYMBOLS)
    if element.tag in ("mtext", "ms") and any(map(str.isalpha, text)):
        return f"\\text{{{tex}}}"
    if font := _FONTS.get(element.get("mathvariant", "")):
        return f"\\{font}{{{tex.strip()}}}"
    return f"\\mathrm{{{tex}}}" if element.tag == "mi" and len(text) > 1 else tex
