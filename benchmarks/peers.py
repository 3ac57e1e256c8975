"""Where the benchmarks find their data and install the tools that they compare with."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
CACHE = ROOT / ".cache"
CORPORA = Path(os.environ.get("NOXA_CORPORA") or ROOT.parent / "shared" / "corpora")


def peer_python(name: str, *requirements: str, python: str = "3.11") -> Path:
    """The interpreter of an environment of its own that holds `requirements`, compiled."""
    folder = CACHE / "peers" / name
    interpreter = folder / "bin" / "python"
    if not interpreter.exists():
        subprocess.run(["uv", "venv", "-q", "--no-project", "--python", python, folder], check=True)
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", interpreter]
    subprocess.run([*install, *requirements], check=True)
    return interpreter
