"""Build a site once, and serve a fresh copy of it for each crawl."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import Command
from benchmarks.peers import CACHE
from benchmarks.sites import served
from tests.servers import free_port, wait_for_port, wait_until

# Generators write the origin into canonical links and sitemaps, before the port is known.
ORIGIN = "http://site.invalid"

_TEXT_SUFFIXES = {".html", ".xml", ".js", ".json", ".txt", ".php"}
_PHP_RULES = r"""
index index.php;
location ~ \.php$ {{
    try_files $uri =404;
    include /etc/nginx/fastcgi.conf;
    fastcgi_max_temp_file_size 0;
    fastcgi_pass unix:{socket};
}}
"""
_APACHE_CONFIG = """
ServerName 127.0.0.1
Listen 127.0.0.1:{port}
User nobody
Group nogroup
PidFile {folder}/pid
ErrorLog /dev/null
TransferLog {log}
DocumentRoot {folder}/root
Include /etc/apache2/mods-available/mpm_event.load
Include /etc/apache2/mods-available/authz_core.load
Include /etc/apache2/mods-available/dir.load
Include /etc/apache2/mods-available/mime.load
Include /etc/apache2/mods-available/autoindex.load
Include /etc/apache2/mods-available/autoindex.conf
TypesConfig /etc/mime.types
<Directory {folder}/root>
    Options Indexes
</Directory>
"""


def built(name: str, sources: dict[str, str], build: Callable[[Path], None] | None = None) -> Path:
    """The folder of `sources` after `build` has run in it. It is kept until they change."""
    checksum = zlib.crc32(json.dumps(sources).encode())
    folder = CACHE / "sites" / "generated" / f"{name}-{checksum:08x}"
    if not (folder / ".built").exists():
        shutil.rmtree(folder, ignore_errors=True)
        for path, text in sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        if build:
            build(folder)
        (folder / ".built").touch()
    return folder


def run(command: Command, folder: Path, stdin: str = "", **environment: str) -> None:
    """Shows the command's output only if it fails."""
    done = subprocess.run(
        command,
        cwd=folder,
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


@contextmanager
def nginx(source: Path, log: Path, *, under: str = "", rules: str = "") -> Iterator[str]:
    """Serves static files, in the folder `under` of the site."""
    with tempfile.TemporaryDirectory() as root, _nginx(Path(root), log, rules) as origin:
        _copy(source, Path(root, under), origin)
        yield origin


@contextmanager
def php(source: Path, log: Path, *, rules: str = "") -> Iterator[str]:
    """Serves `source`/public through nginx and FastCGI. $SITE names the copy of `source`."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "php.socket")
        command = ["php-cgi", "-d", f"session.save_path={folder}", "-b", socket]
        settings = Path(folder, "LocalSettings.php")
        environment = {"PHP_FCGI_CHILDREN": "4", "SITE": folder, "MW_CONFIG_FILE": str(settings)}
        rules += _PHP_RULES.format(socket=socket)
        with _nginx(Path(folder, "public"), log, rules) as origin:
            _copy(source, Path(folder), origin)
            with _running(command, **environment):
                wait_until(socket.exists)
                yield origin


@contextmanager
def apache(source: Path, log: Path) -> Iterator[str]:
    """Serves files with Debian's settings for directory listings."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        # Apache does not stay root.
        Path(folder).chmod(0o755)
        shutil.copytree(source, Path(folder, "root"))
        config = Path(folder, "apache.conf")
        config.write_text(_APACHE_CONFIG.format(port=port, folder=folder, log=log))
        with _running(["apache2", "-d", folder, "-f", config, "-X"]):
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}"


@contextmanager
def _nginx(root: Path, log: Path, rules: str) -> Iterator[str]:
    with served(root, rules=f"access_log {log}; include /etc/nginx/mime.types; {rules}") as origins:
        yield origins[0]


@contextmanager
def _running(command: Command, **environment: str) -> Iterator[None]:
    server = subprocess.Popen(command, env=os.environ | environment, start_new_session=True)
    try:
        yield
    finally:
        # After SIGTERM, PHP's workers outlive their parent and write to the folder being removed.
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _copy(source: Path, target: Path, origin: str) -> None:
    def copy_file(old: str, new: str) -> None:
        shutil.copy2(old, new)
        opener = gzip.open if new.endswith(".gz") else open
        if Path(new.removesuffix(".gz")).suffix in _TEXT_SUFFIXES:
            with opener(old, "rb") as file:
                data = file.read()
            if ORIGIN.encode() in data:
                with opener(new, "wb") as file:
                    file.write(data.replace(ORIGIN.encode(), origin.encode()))

    shutil.copytree(source, target, symlinks=True, copy_function=copy_file, dirs_exist_ok=True)
