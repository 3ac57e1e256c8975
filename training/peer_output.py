"""What trafilatura and rs-trafilatura make of the labelled pages."""

import json
import subprocess
from typing import Any

from benchmarks.peers import CACHE, ROOT, peer_python
from training.corpora import Sample

PEERS = {"trafilatura": "2.4.0", "rs-trafilatura": "0.1.1"}


def peer_texts(peer: str, pages: list[Sample]) -> dict[str, str]:
    """The peer's plain text by sample key. It is computed once for each version."""
    path = CACHE / "quality" / f"{peer}-{PEERS[peer]}.json"
    texts: dict[str, str] = json.loads(path.read_bytes()) if path.exists() else {}
    if missing := [page for page in pages if page.key not in texts]:
        texts.update(zip([page.key for page in missing], _run(peer, "text", missing), strict=True))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(texts))
    return texts


def peer_seconds(peer: str, pages: list[Sample]) -> list[float]:
    """The processor time that the peer takes to turn each page into markdown."""
    return _run(peer, "time", pages)


def _run(peer: str, task: str, pages: list[Sample]) -> list[Any]:
    requirements = [f"{name}=={version}" for name, version in PEERS.items()]
    python = peer_python("extractors", *requirements, python="3.12")
    finished = subprocess.run(
        # Isolated, since training puts our own libraries on PYTHONPATH.
        [python, "-I", ROOT / "benchmarks" / "quality_peer.py", peer, task],
        input=json.dumps([(str(page.path), page.url) for page in pages]).encode(),
        stdout=subprocess.PIPE,
        check=True,
    )
    results: list[Any] = json.loads(finished.stdout)
    return results
