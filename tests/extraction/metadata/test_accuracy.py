"""Accuracy on the labelled pages must not drop. `benchmarks/metadata.py` defines it."""

import pytest

from benchmarks.metadata import FIELDS, accuracy, labelled_pages, noxa_values
from tests.corpora import needs_corpora

FLOORS = {
    "wcxb": {"title": 0.795, "author": 0.805, "date": 0.86},
    "multilingual": {"title": 0.84, "author": 0.735, "date": 0.843},
}


@needs_corpora
@pytest.mark.parametrize("corpus", FLOORS)
def test_accuracy_holds(corpus):
    results = [(page, noxa_values(page.sample)) for page in labelled_pages(corpus)]
    scores = {field: accuracy(field, results) for field in FIELDS}
    assert all(scores[field] >= floor for field, floor in FLOORS[corpus].items()), scores
