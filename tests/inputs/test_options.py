from pathlib import Path

import pytest

import noxa
from noxa.inputs.options import check_options


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"headers": {"X-Token": 123456}}, "`headers`: expected a dict of strings"),
        ({"include": 3}, "`include`: expected a string or a list of strings"),
        ({"mode": 3}, "`mode`: choose from auto"),
        ({"job": 3}, "`job`: expected a path"),
        ({"job": ""}, "`job` needs a folder"),
        ({"timeout": "30s"}, "a number of seconds, not '30s'"),
        ({"maxpages": 3}, "Did you mean `max_pages`"),
    ],
)
def test_a_wrong_option_says_what_is_expected(given, words):
    with pytest.raises(noxa.UsageError, match=words) as error:
        check_options("crawl", given)
    assert "123456" not in str(error.value)


def test_a_base_url_is_a_string():
    with pytest.raises(noxa.UsageError, match="base URL"):
        noxa.extract("<p>Tea", url=Path("page.html"))
