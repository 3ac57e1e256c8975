import pytest

import noxa
from tests.servers import html


def test_a_snapshot_may_be_parsed_json_and_other_types_are_refused(site):
    site["/"] = html()
    assert noxa.diff(site.url(), noxa.scrape(site.url()).to_dict()).status == "Same"
    for call in (lambda: noxa.diff(site.url(), None), lambda: noxa.batch(None)):
        with pytest.raises(noxa.UsageError):
            call()
