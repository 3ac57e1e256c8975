"""Fit the shipped weights, and one model for each fold of the cross-validation."""

import argparse
import os
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.peers import CACHE, ROOT
from noxa.extraction.selection.model import WEIGHTS_PATH
from training.corpora import FOLDS
from training.folds import fold_path

TORCH = "torch==2.13.0"
SEED = 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--only", choices=["weights", "folds"], help="fit just one of the two")
    only = parser.parse_args().only
    if find_spec("torch") is None:
        sys.exit(_run_with_torch())

    from training.examples import examples
    from training.fit import fit

    labelled = examples()
    jobs: dict[Path, int | None] = {} if only == "folds" else {WEIGHTS_PATH: None}
    if only != "weights":
        jobs |= {fold_path(fold): fold for fold in range(FOLDS)}
    for path, held_out in jobs.items():
        network = fit([example for example in labelled if example.sample.fold != held_out], SEED)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.npz")
        np.savez(unfinished, **network.export())
        unfinished.replace(path)
        print(f"Wrote {path.relative_to(ROOT)}", file=sys.stderr)


def _run_with_torch() -> int:
    """PyTorch is large and only needed here, so it gets an environment of its own."""
    folder = CACHE / "training" / "environment"
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", TORCH], check=True)
    libraries = os.pathsep.join([str(ROOT), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": libraries}
    return subprocess.run([python, "-m", "training", *sys.argv[1:]], env=environment).returncode


if __name__ == "__main__":
    main()
