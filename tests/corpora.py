"""The public test data, which lives outside the repository."""

import gzip
import os
from pathlib import Path

import pytest

CORPORA = Path(os.environ.get("NOXA_CORPORA") or Path(__file__).parents[2] / "shared" / "corpora")

needs_corpora = pytest.mark.skipif(
    not CORPORA.is_dir(), reason="the corpora are missing: set NOXA_CORPORA to their folder"
)


def read_page(path):
    """The bytes of a corpus page, which may be stored as `path` or gzipped beside it."""
    packed = Path(f"{path}.gz")
    return gzip.decompress(packed.read_bytes()) if packed.exists() else Path(path).read_bytes()
