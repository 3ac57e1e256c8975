"""Gemini CLI. It is an agent, so each call gets an empty folder, a home of its own and no tools."""

from __future__ import annotations

import asyncio
import json
import os
import re
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from noxa.llm.errors import ProviderError, cut_off, refusal
from noxa.llm.providers.base import Prompt, Provider, error_message, failure
from noxa.llm.settings import variable

DEFAULT_MODEL = "gemini-2.5-pro"

_SYSTEM_PROMPT = "You work on the text of web pages. You have no tools. Read \\@ as @."
_DENY_ALL_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_SETTINGS: dict[str, Any] = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 2},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"maxSessionTurns": 3, "skipNextSpeakerCheck": True},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    # The policy file is ignored where an administrator has installed policies; this is not.
    "tools": {"core": [], "useRipgrep": False},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
}
# All that the call sees of the user's home.
_SIGN_IN_FILES = (
    ".env",
    ".gemini/.env",
    ".gemini/oauth_creds.json",
    ".gemini/google_accounts.json",
    ".gemini/gemini-credentials.json",
)
# The settings file may hold comments, which no JSON parser accepts.
_SIGN_IN_METHOD = re.compile(
    r'^(?:(?!//).)*?"selected(?:Auth)?Type"\s*:\s*"([\w-]+)"', re.MULTILINE
)
_STOP_REASON = re.compile(r'"(?:finish|block)Reason":\s*"(\w+)"')
_ESCAPED_AT = re.compile(r"\\{1,2}@")
_RESPONSES = "responses.jsonl"


class GeminiProvider(Provider):
    name = "gemini"

    default_timeout = 180.0
    default_context = 500_000

    def __init__(self, model: str | None, base_url: str | None) -> None:
        super().__init__(model or variable("GEMINI_MODEL") or DEFAULT_MODEL, base_url)
        self._takes_schemas = False

    async def _send(self, prompt: Prompt) -> str:
        # The CLI would replace `@name` with the file of that name.
        text = f"{prompt.system}\n\n{prompt.user}".replace("@", "\\@")
        try:
            with tempfile.TemporaryDirectory(prefix="noxa-", ignore_cleanup_errors=True) as folder:
                home = Path(folder)
                self._furnish(home)
                output, errors = await self._run(home, text)
                _check_finished(home / _RESPONSES)
        except OSError as error:
            raise ProviderError(f"`gemini` could not be run: {error}") from None
        return _ESCAPED_AT.sub("@", _response(output, errors))

    def _furnish(self, home: Path) -> None:
        user_home = Path(variable("GEMINI_CLI_HOME") or Path.home())
        (home / "work").mkdir()
        (home / ".gemini").mkdir()
        for name in _SIGN_IN_FILES:
            if (user_home / name).is_file():
                (home / name).symlink_to((user_home / name).absolute())
        # Without one here, the CLI would load any .env of the shared temporary folder.
        if not (home / ".env").exists():
            (home / ".env").touch()
        method = self._sign_in_method(user_home)
        settings = _SETTINGS | {"security": {"auth": {"selectedType": method} if method else {}}}
        (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        (home / "system.md").write_text(_SYSTEM_PROMPT)
        (home / "policy.toml").write_text(_DENY_ALL_TOOLS)

    def _sign_in_method(self, user_home: Path) -> str | None:
        if (self.base_url or variable("GOOGLE_GEMINI_BASE_URL")) and variable("GEMINI_API_KEY"):
            return "gemini-api-key"
        with suppress(OSError):
            settings = (user_home / ".gemini" / "settings.json").read_text("utf-8", "replace")
            if found := _SIGN_IN_METHOD.search(settings):
                return found[1]
        return None

    def _environment(self, home: Path) -> dict[str, str]:
        return {
            **os.environ,
            **({"GOOGLE_GEMINI_BASE_URL": self.base_url} if self.base_url else {}),
            "GEMINI_CLI_HOME": str(home),
            "GEMINI_SYSTEM_MD": str(home / "system.md"),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",
            "NO_COLOR": "1",
            # It writes a failed prompt to a report in the temporary folder.
            "TMPDIR": str(home),
        }

    async def _run(self, home: Path, text: str) -> tuple[str, str]:
        # A file, since the CLI gives up on a pipe that stays silent for a second.
        (home / "prompt.txt").write_text(text, "utf-8", "replace")
        with (home / "prompt.txt").open("rb") as prompt_file:
            process = await asyncio.create_subprocess_exec(
                *("gemini", "-m", self.model, "-o", "json"),
                *("-p", "Do what the instructions after the document ask."),
                *("--admin-policy", home / "policy.toml"),
                *("-e", "none", "--allowed-mcp-server-names", "none"),
                *("--record-responses", home / _RESPONSES),
                stdin=prompt_file,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                cwd=home / "work",
                env=self._environment(home),
                start_new_session=True,
            )
        try:
            output, errors = await process.communicate()
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            raise
        return output.decode(errors="replace"), errors.decode(errors="replace")


def _check_finished(responses: Path) -> None:
    """The CLI reports a partial answer as a success; its record of the API's replies does not."""
    reasons = _STOP_REASON.findall(responses.read_text("utf-8")) if responses.exists() else []
    match reasons[-1:]:
        case ["MAX_TOKENS"]:
            raise cut_off()
        case [reason] if reason not in ("STOP", "FINISH_REASON_UNSPECIFIED"):
            raise refusal(reason)


def _response(output: str, errors: str) -> str:
    result = _last_object(output) or _last_object(errors)
    if result is None:
        raise failure(errors.strip()[-300:] or "`gemini` printed no JSON")
    if result.get("error"):
        raise failure(error_message(result))
    if warnings := result.get("warnings"):
        raise failure(f"`gemini` stopped early: {warnings[0]}")
    return str(result.get("response") or "")


def _last_object(text: str) -> dict[str, Any] | None:
    """The JSON object that follows whatever else the CLI printed."""
    with suppress(ValueError):
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, f"\n{text}".rindex("\n{"))[0]
        return found
    return None
