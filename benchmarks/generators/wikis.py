"""Wikis from Debian's packages, whose articles have old revisions."""

import secrets
import shutil
import time
from functools import partial
from pathlib import Path

from benchmarks.generators.hosting import ORIGIN, built, php, run
from benchmarks.generators.site import Site, prose, wanted

MEDIAWIKI = Path("/usr/share/mediawiki")
DOKUWIKI = Path("/usr/share/dokuwiki")

_ARTICLES = ["Boiler", "Turbine", "Condenser", "Chimney"]
_AGES = (2, 1, 0)

_MEDIAWIKI_SETTINGS = """
$wgPingback = false;
$wgUseInstantCommons = false;
$wgEnableEmail = false;
$wgCacheDirectory = __DIR__ . "/cache";
$wgDBerrorLog = false;
$wgDebugLogGroups = [];
"""
_DOKUWIKI_SETTINGS = """<?php
$conf['title'] = 'Plant';
$conf['savedir'] = getenv('SITE') . '/data';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
"""


def _link_files(source: Path, target: Path) -> None:
    target.mkdir()
    for path in source.iterdir():
        (target / path.name).symlink_to(path)


def mediawiki(*, short_urls: bool = False) -> Site:
    links = "".join(f"* [[{name}]]\n" for name in _ARTICLES)
    edits = [
        ("Main_Page", prose("Main_Page") + links),
        ("Category:Equipment", prose("Category:Equipment")),
        ("Furnace", "#REDIRECT [[Boiler]]"),
    ]
    ending = "\n== See also ==\nThe [[Furnace]] and the [[Cooling tower]].\n[[Category:Equipment]]"
    edits += [(name, prose(name, age) + ending) for age in _AGES for name in _ARTICLES]
    sources = {f"edits/{number}-{name}": text for number, (name, text) in enumerate(edits)}
    sources["extra.php"] = f"<?php{_MEDIAWIKI_SETTINGS}"
    if short_urls:
        sources["extra.php"] += '$wgArticlePath = "/wiki/$1";\n'

    def build(folder: Path) -> None:
        settings = folder / "LocalSettings.php"

        def maintain(script: str, *arguments: str, stdin: str = "") -> None:
            command = ["php", MEDIAWIKI / "maintenance" / script, *arguments]
            run(command, folder, stdin, MW_CONFIG_FILE=str(settings))

        maintain(
            "install.php",
            *("--dbtype=sqlite", f"--dbpath={folder}/data", f"--confpath={folder}"),
            *(f"--server={ORIGIN}", "--scriptpath=", f"--pass={secrets.token_hex()}"),
            *("Plant", "Admin"),
        )
        movable = settings.read_text().replace(f'"{folder}', '__DIR__ . "')
        settings.write_text(f'{movable}\nrequire __DIR__ . "/extra.php";\n')
        for name, text in edits:
            maintain("edit.php", "--user=Admin", "--summary=Update", name, stdin=text)
        maintain("runJobs.php")
        _link_files(MEDIAWIKI, folder / "public")

    prefix = "/wiki/" if short_urls else "/index.php?title="
    pages = [
        wanted("Main_Page", f"{prefix}Main_Page"),
        wanted("Category:Equipment", f"{prefix}Category:Equipment"),
        wanted("Boiler", f"{prefix}Boiler", f"{prefix}Furnace"),
        *(wanted(name, prefix + name) for name in _ARTICLES[1:]),
    ]
    rules = "location /wiki/ { rewrite ^ /index.php; }" if short_urls else ""
    return Site(partial(php, built("mediawiki", sources, build), rules=rules), "/", pages)


def dokuwiki(*, is_new: bool = False) -> Site:
    """For five days after an edit, a page says noindex. In a new wiki the start page does too."""
    names = [f"equipment:{name.lower()}" for name in _ARTICLES]
    ending = "\nSee also the [[cooling tower]].\n"
    edits = [("start", prose("start") + "".join(f"  * [[{name}]]\n" for name in names))]
    edits += [
        (name, f"====== {heading} ======\n{prose(name, age)}{ending}")
        for age in _AGES
        for name, heading in zip(names, _ARTICLES, strict=True)
    ]
    sources = {f"edits/{number}": text for number, (_, text) in enumerate(edits)}
    sources |= {
        "conf/local.php": _DOKUWIKI_SETTINGS + ("" if is_new else "$conf['indexdelay'] = 0;\n"),
        # The installer's "open wiki": everyone may read and edit.
        "conf/acl.auth.php": "* @ALL 8\n",
        "conf/users.auth.php": "",
        "start.php": "<?php define('DOKU_CONF', getenv('SITE') . '/conf/');",
    }

    def build(folder: Path) -> None:
        for (
            part
        ) in "attic cache index locks log media media_attic media_meta meta pages tmp".split():
            (folder / "data" / part).mkdir(parents=True)
        commit = ["php", "-d", "auto_prepend_file=start.php", DOKUWIKI / "bin" / "dwpage.php"]
        for number, (name, _) in enumerate(edits):
            arguments = ["commit", "-m", "Update", f"edits/{number}", name]
            run([*commit, *arguments], folder, SITE=str(folder))
            # A revision is named by its second.
            time.sleep(0.3)
        shutil.rmtree(folder / "data" / "cache")
        (folder / "data" / "cache").mkdir()
        _link_files(DOKUWIKI, folder / "public")
        (folder / "public" / ".user.ini").write_text("auto_prepend_file = ${SITE}/start.php\n")

    return Site(
        partial(php, built("dokuwiki", sources, build)),
        "/",
        [
            wanted("start", "/", "/doku.php", "/doku.php?id=start"),
            *(wanted(name, f"/doku.php?id={name}") for name in names),
        ],
    )
