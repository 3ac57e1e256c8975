"""Where the models of the cross-validation are kept."""

import hashlib
from pathlib import Path

from benchmarks.peers import CACHE, ROOT

_FITTED_FROM = {
    "noxa/extraction": "tags",
    "noxa/extraction/selection": "features hints marks menus model outline tree words",
    "training": "batches corpora examples fit labels manuals network variants",
}


def fold_path(fold: int) -> Path:
    """The model that has seen no site of this fold. The path changes with the code that fits it."""
    digest = hashlib.sha256()
    for folder, modules in _FITTED_FROM.items():
        for module in modules.split():
            digest.update((ROOT / folder / f"{module}.py").read_bytes())
    return CACHE / "training" / digest.hexdigest()[:12] / f"fold-{fold}.npz"
