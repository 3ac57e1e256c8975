"""Sites of static files: manuals, a blog and a directory listing."""

import json
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmarks.generators.hosting import ORIGIN, apache, built, nginx, run
from benchmarks.generators.site import Site, Wanted, html, markdown, prose, title, wanted
from benchmarks.peers import CACHE, peer_python

MKDOCS_MATERIAL = "9.8.3"
SPHINX = "9.0.4"
DOCUSAURUS = "3.10.2"
MDBOOK = "0.5.2"


def _in_folder(name: str, folder: str) -> Wanted:
    return wanted(name, folder, f"{folder}index.html")


def mkdocs() -> Site:
    sections = {
        "guide": "index installation configuration first-run deployment upgrading troubleshooting",
        "reference": "index commands settings events errors limits formats hooks",
        "tutorials": "index heating cooling metering alarms",
        "about": "index licence contributing releases",
    }
    names = ["index", *(f"{s}/{page}" for s, pages in sections.items() for page in pages.split())]
    sources = {f"docs/{name}.md": markdown(name) for name in names}
    sources["mkdocs.yml"] = f"site_name: Plant\nsite_url: {ORIGIN}/docs/\ntheme:\n  name: material"

    def build(folder: Path) -> None:
        python = peer_python("mkdocs", f"mkdocs-material=={MKDOCS_MATERIAL}")
        run([python, "-m", "mkdocs", "build"], folder)

    guide = [name for name in names if name.startswith("guide/")]
    return Site(
        partial(nginx, built("mkdocs", sources, build) / "site", under="docs"),
        "/docs/guide/",
        [_in_folder(name, f"/docs/{name.removesuffix('/index')}/") for name in guide],
        scope="path",
    )


def docusaurus() -> Site:
    """Half of the pages have changed since version 1.0, and half are translated."""
    names = """intro faq start/installation start/configuration start/first-run guides/heating
    guides/cooling guides/advanced/metering guides/advanced/alarms guides/advanced/tuning/pumps
    guides/advanced/tuning/valves reference/commands reference/api/events reference/api/errors
    """.split()
    config = {
        "title": "Plant",
        "url": ORIGIN,
        "baseUrl": "/",
        "i18n": {"defaultLocale": "en", "locales": ["en", "fr"]},
        "presets": [
            [
                "classic",
                {"docs": {"lastVersion": "current", "versions": {"current": {"label": "2.0"}}}},
            ]
        ],
        "themeConfig": {
            "navbar": {
                "title": "Plant",
                "items": [
                    {"type": "doc", "docId": "intro", "label": "Docs"},
                    {"to": "/blog", "label": "Blog"},
                    {"type": "docsVersionDropdown", "position": "right"},
                    {"type": "localeDropdown", "position": "right"},
                ],
            }
        },
    }
    sources = {
        "package.json": "{}",
        "docusaurus.config.js": f"module.exports = {json.dumps(config)};",
        "versions.json": '["1.0"]',
        "src/pages/index.md": markdown("home"),
    }
    for number, name in enumerate(names):
        front = f"---\nsidebar_position: {number}\n---\n\n"
        sources[f"docs/{name}.md"] = front + markdown(name)
        sources[f"versioned_docs/version-1.0/{name}.md"] = front + markdown(name, (number + 1) % 2)
        if number < len(names) / 2:
            french = f"# {title(name)}\n\nCette page décrit l'étape {number} de l'entretien.\n"
            sources[f"i18n/fr/docusaurus-plugin-content-docs/current/{name}.md"] = front + french
    for month in range(1, 4):
        front = "---\ntags: [news]\n---\n\n"
        sources[f"blog/2025-0{month}-01-news-{month}.md"] = front + markdown(f"news-{month}")

    def build(folder: Path) -> None:
        peer = CACHE / "peers" / "docusaurus"
        packages = [f"@docusaurus/{part}@{DOCUSAURUS}" for part in ("core", "preset-classic")]
        run(["npm", "install", "--prefix", peer, *packages, "react@19", "react-dom@19"], folder)
        (folder / "node_modules").symlink_to(peer / "node_modules")
        run(["node_modules/.bin/docusaurus", "build"], folder, NO_UPDATE_NOTIFIER="1")

    return Site(
        partial(
            nginx,
            built("docusaurus", sources, build) / "build",
            rules="try_files $uri $uri/index.html =404; error_page 404 /404.html;",
        ),
        "/docs/intro",
        [
            wanted(name, *(f"/docs/{name}{end}" for end in ("", "/", "/index.html")))
            for name in names
        ],
        scope="path",
    )


def mdbook() -> Site:
    names = """introduction basics basics/installation basics/first-run basics/configuration
    systems systems/heating systems/cooling systems/metering systems/alarms care care/cleaning
    care/repairs care/spares troubleshooting glossary credits""".split()
    sources = {f"src/{name}.md": markdown(name) for name in names}
    sources["book.toml"] = '[book]\ntitle = "Plant"\n'
    sources["src/SUMMARY.md"] = "# Summary\n\n" + "".join(
        f"{'  ' * name.count('/')}- [{title(name)}]({name}.md)\n" for name in names
    )

    def build(folder: Path) -> None:
        peer = CACHE / "peers" / "mdbook"
        if not peer.exists():
            create = ["micromamba", "create", "-y", "-c", "conda-forge", "-p", peer]
            run([*create, f"mdbook={MDBOOK}"], folder)
        run([peer / "bin" / "mdbook", "build"], folder)

    first, *rest = names
    return Site(
        partial(nginx, built("mdbook", sources, build) / "book"),
        "/",
        [
            wanted(first, "/", "/index.html", f"/{first}.html"),
            *(wanted(name, f"/{name}.html") for name in rest),
        ],
    )


def sphinx() -> Site:
    names = """installation quickstart configuration usage/heating usage/cooling usage/metering
    usage/alarms api/commands api/events api/errors faq changes""".split()

    def page(name: str) -> str:
        return f".. index:: {title(name)}\n\n{title(name)}\n{'=' * 40}\n\n{prose(name)}"

    sources = {f"{name}.rst": page(name) for name in names}
    contents = "".join(f"   {name}\n" for name in names)
    sources["index.rst"] = (
        f"{page('plant')}\n.. toctree::\n\n{contents}\n* :ref:`genindex`\n* :ref:`search`\n"
    )
    sources["conf.py"] = 'project = "Plant"\n'

    def build(folder: Path) -> None:
        run([peer_python("sphinx", f"sphinx=={SPHINX}"), "-m", "sphinx", ".", "_build"], folder)

    return Site(
        partial(nginx, built("sphinx", sources, build) / "_build"),
        "/",
        [_in_folder("plant", "/"), *(wanted(name, f"/{name}.html") for name in names)],
        listings=["/genindex.html"],
    )


_HUGO_BASE = """<!doctype html><html lang="en"><head><meta charset="utf-8">
<title>{{ .Title }}</title><link rel="canonical" href="{{ .Permalink }}"></head><body>
<nav><a href="/">Home</a> <a href="/tags/">Tags</a> <a href="/about/">About</a></nav>
<main><h1>{{ .Title }}</h1>{{ block "main" . }}{{ end }}</main></body></html>"""
_HUGO_SINGLE = """{{ define "main" }}<article>{{ .Content }}</article>
{{ range .GetTerms "tags" }}<a href="{{ .RelPermalink }}">{{ .Title }}</a> {{ end }}{{ end }}"""
_HUGO_LIST = """{{ define "main" }}
{{ $pages := cond .IsHome (where site.RegularPages "Section" "posts") .Pages }}
{{ range (.Paginate $pages).Pages }}
<h2><a href="{{ .RelPermalink }}">{{ .Title }}</a></h2><p>{{ .Summary }}</p>{{ end }}
{{ template "_internal/pagination.html" . }}{{ end }}"""


def hugo() -> Site:
    """Hugo comes with no theme. Every fourth post has no tag, so only pagination leads to it."""
    tags = ["heating", "cooling", "repairs"]
    posts = [f"posts/week-{number}" for number in range(1, 121)]
    sources = {
        "config.toml": f'baseURL = "{ORIGIN}/"\ntitle = "Plant"\n',
        "layouts/_default/baseof.html": _HUGO_BASE,
        "layouts/_default/single.html": _HUGO_SINGLE,
        "layouts/_default/list.html": _HUGO_LIST,
        "content/about.md": f"---\ntitle: About\n---\n{prose('about')}",
    }
    for number, name in enumerate(posts):
        day = date(2022, 1, 3) + timedelta(weeks=number)
        front = f"title: {title(name)}\ndate: {day}\ntags: {tags[number % 4 :][:1]}"
        sources[f"content/{name}.md"] = f"---\n{front}\n---\n{prose(name)}"
    # Ten posts to a page. `page/1/` is a redirect to the first.
    lengths = {"/": 12, "/posts/": 12, "/tags/": 1} | {f"/tags/{tag}/": 3 for tag in tags}
    later = [f"{path}page/{n}/" for path, last in lengths.items() for n in range(2, last + 1)]
    return Site(
        partial(nginx, built("hugo", sources, partial(run, ["hugo"])) / "public"),
        "/",
        [_in_folder(name, f"/{name}/") for name in ("about", *posts)],
        listings=[*lengths, *later],
    )


def autoindex() -> Site:
    folders = ["manuals", "manuals/pumps", "manuals/valves", "reports", "reports/2024"]
    names = [f"{folder}/part-{number}" for folder in folders for number in range(1, 5)]
    sources = {f"root/{name}.html": f"<title>{title(name)}</title>{html(name)}" for name in names}
    return Site(
        partial(apache, built("autoindex", sources) / "root"),
        "/",
        [wanted(name, f"/{name}.html") for name in names],
        listings=["/", *(f"/{folder}/" for folder in folders)],
    )
