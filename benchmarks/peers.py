"""Where the benchmarks find their data and install the tools that they compare with."""

import os
import shutil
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
        base = _from_pyenv(python) or python
        subprocess.run(["uv", "venv", "-q", "--no-project", "--python", base, folder], check=True)
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", interpreter]
    subprocess.run([*install, *requirements], check=True)
    return interpreter


def _from_pyenv(version: str) -> str:
    """uv does not see pyenv's inactive versions, and cannot download its own everywhere."""
    if not shutil.which("pyenv"):
        return ""
    environment = {**os.environ, "PYENV_VERSION": version}
    found = subprocess.run(["pyenv", "which", "python"], env=environment, capture_output=True)
    return found.stdout.decode().strip()
