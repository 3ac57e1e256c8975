"""Other versions and languages of a manual that lie inside its folder, as /docs/1.0/ in /docs/."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from collections.abc import Callable

from noxa.core.url_variants import base_path
from noxa.frontier.scope import Scope
from noxa.frontier.tables import Facts

_VERSION = re.compile(
    r"(?:v|version[-_]?)\d[\w.-]*|\d+(?:\.(?:\d+|x))+(?:-\w+)?"
    r"|canary|dev|latest|legacy|main|master|next|nightly|stable|unreleased",
    re.I,
)
# A menu of versions has one link for each. With more, the subfolder is the start page's own.
_LINKS_OF_A_SECTION = 3


class Editions:
    def __init__(
        self, database: sqlite3.Connection, scope: Scope, has_page: Callable[[str], bool]
    ) -> None:
        self._scope = scope
        self._has_page = has_page
        self._sections = Facts(database, "section")
        self._translations = Facts(database, "translation")
        self._editions: set[str] = set()

    def read_start(self, links: list[str], translations: list[str]) -> None:
        for subfolder, count in Counter(map(self._subfolder, links)).items():
            if subfolder and count >= _LINKS_OF_A_SECTION:
                self._sections.learn(subfolder)
        for url in translations:
            if subfolder := self._subfolder(f"{base_path(url)}/"):
                self._translations.learn(subfolder)

    def edition_of(self, url: str) -> str | None:
        """The URL's subfolder, if it is named like an edition and repeats a page of the folder."""
        subfolder = self._subfolder(url)
        if subfolder is None or subfolder in self._sections:
            return None
        folder, _, name = subfolder.removesuffix("/").rpartition("/")
        is_named_so = subfolder in self._translations or _VERSION.fullmatch(name)
        # Release notes have a page for each version too, but none below it.
        is_inner_page = base_path(url).startswith(subfolder) or subfolder in self._translations
        if is_named_so and is_inner_page and self._has_page(f"{folder}/{url[len(subfolder) :]}"):
            self._editions.add(subfolder)
        return subfolder if subfolder in self._editions else None

    def _subfolder(self, url: str) -> str | None:
        if (folder := self._scope.folder_of(url)) is None:
            return None
        name, slash, _ = url.partition("?")[0][len(folder) :].partition("/")
        return f"{folder}{name}/" if slash else None
