import pytest

import noxa

PROSE = "This sentence stands for a paragraph of ordinary prose, and is fairly long. " * 3
SECRET = f"Marker. {PROSE}"


def shows_marker(markup):
    return "Marker" in noxa.extract(f"<p>{PROSE}</p>{markup}", mode="full").content.plain_text


@pytest.mark.parametrize(
    "markup",
    [
        f"<h3>Is it free?</h3><div hidden>{SECRET}</div>",
        f"<button>Is it free? +</button><div><div style='visibility:hidden'>{SECRET}</div></div>",
        f"<div class='hide'><p>{SECRET}</p><p>{PROSE}</p></div>",
        f"<div style='display:none'><h1>A product</h1><div>{SECRET}{PROSE}</div></div>",
    ],
)
def test_what_a_click_or_a_script_reveals_is_content(markup):
    assert shows_marker(markup)


@pytest.mark.parametrize(
    "markup",
    [
        f"<div hidden><p>{SECRET}{PROSE}</p></div>",
        f"<p style='display:none'>{SECRET}{PROSE}</p>",
        f"<div hidden role='dialog'><p>{SECRET}</p><p>{PROSE}</p></div>",
        f"<div hidden id='cookie-details'><p>{SECRET}</p><p>{PROSE}</p></div>",
        f"<h3>Lost your password?</h3><div hidden>{SECRET}<input></div>",
    ],
)
def test_other_hidden_text_stays_out(markup):
    assert not shows_marker(markup)
