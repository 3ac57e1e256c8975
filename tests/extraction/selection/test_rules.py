"""What the rules mend where the model errs."""

from itertools import compress

import numpy as np
import pytest

from noxa.extraction.html.parsing import parse_html
from noxa.extraction.selection.draft import Draft
from noxa.extraction.selection.features import describe
from noxa.extraction.selection.hints import Hints
from noxa.extraction.selection.outline import read_outline
from noxa.extraction.selection.rules import apply_rules
from tests.extraction.selection.pages import link_list, markdown, paragraphs, prose

ENTRIES = [f"rivers.gauges.Station.reading_{number}" for number in range(400)]
STUB = "<h1>Station.level</h1><dl><dt>Station.level</dt><dd>The level in metres.</dd></dl>"


@pytest.mark.parametrize(
    "body",
    [
        f'<div class="sidebar">{link_list(ENTRIES)}</div><div>{STUB}</div>',
        f"<div><div><nav>{link_list(ENTRIES)}</nav></div><main>{STUB}</main></div>",
        f"<main>{STUB}</main><aside>{link_list(ENTRIES)}</aside>",
        f"<main>{STUB}</main><footer>{paragraphs(0, 3)}</footer>",
    ],
)
def test_a_short_page_is_not_taken_over_by_its_frame(body):
    text = markdown(f"<title>Station.level</title>{body}", "https://example.com/api/level.html")
    assert text == "# Station.level\n\n**Station.level**\n\nThe level in metres."


def verdicts(html, score_of, page_type):
    """The texts that the rules keep, given a model that errs as `score_of` does."""
    outline = read_outline(parse_html(html).find("body"))
    features = describe(outline, Hints("Station.level"))
    scores = np.zeros(features.tree.size, np.float32)
    scores[features.blocks] = [score_of(text) for text in outline.texts]
    draft = Draft(outline, features, scores, page_type)
    apply_rules(draft)
    return list(compress(outline.texts, draft.kept[features.blocks]))


@pytest.mark.parametrize(
    "body",
    [
        f"<nav>{link_list(ENTRIES)}</nav>{STUB}<div>Imprint</div>",
        STUB.replace("<dl>", f'<div class="navbar">{link_list(ENTRIES)}</div><dl>'),
    ],
)
def test_the_text_is_chosen_when_a_menu_outscores_it(body):
    def score_of(text):
        return 0.6 if "reading" in text else 0.3 if "level" in text else 0

    kept = verdicts(body, score_of, "documentation")
    assert kept == ["Station.level", "Station.level", "The level in metres."]


def test_documentation_keeps_code_that_the_model_doubts():
    code = "station.read(timeout=3)\n" * 40
    entry = f"<div><p>{prose(1)}</p><div><pre>{code}</pre><p>Try read()</p></div></div>"
    kept = verdicts(STUB + entry * 3, lambda text: 0.1 if "read(" in text else 1, "documentation")
    assert kept.count(code.strip()) == 3
