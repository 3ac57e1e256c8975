"""The characters that the Symbol font draws for its codes."""

from __future__ import annotations

# From 0x20 and from 0xA0. Pieces of tall brackets, which mean nothing alone, are spaces.
_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?"
    "≅ΑΒΧ\u2206ΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥς\u2126ΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…  ↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑           ⟩∫⌠ ⌡"
_CHARACTERS = dict(enumerate(_LOW, 0x20)) | dict(enumerate(_HIGH, 0xA0))


def symbol_character(code: int) -> str:
    return _CHARACTERS.get(code, " ")
