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

from noxa.llm.endpoints import Endpoint
from noxa.llm.errors import PromptTooLong, ProviderError, TransientError
from noxa.llm.providers.base import (
    Prompt,
    Provider,
    check_finished,
    error_message,
    failure,
    shown_reason,
)
from noxa.llm.settings import variable

_SYSTEM_PROMPT = "You work on the text of web pages. You have no tools. Read \\@ as @."
_DENY_ALL_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_SETTINGS: dict[str, Any] = {
    # noxa does the retrying, so that all calls share one pause.
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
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
# Its JSON gives only the status. The exception that it prints before has the rest.
_RETRY_DELAY = re.compile(r"^ +retryDelayMs: (\d+)", re.MULTILINE)
_QUOTA_ERROR = re.compile(r"\bTerminalQuotaError\b")
_PROXY_VARIABLES = "http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY".split()
_ESCAPED_AT = re.compile(r"\\{1,2}@")
_RESPONSES = "responses.jsonl"


class GeminiProvider(Provider):
    # An alias, which the CLI keeps pointing at a model that new keys may use.
    default_model = "flash"
    default_timeout = 180.0
    default_context = 500_000

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._takes_schemas = False

    @property
    def destination(self) -> str:
        # Without an address of the user's, the CLI's sign-in decides which of Google's it calls.
        if self.endpoint.is_default:
            return f"model {self.model} through Gemini CLI"
        return super().destination

    async def _send(self, prompt: Prompt) -> str:
        # The CLI would replace `@name` with the file of that name.
        text = f"{prompt.system}\n\n{prompt.user}".replace("@", "\\@")
        try:
            with tempfile.TemporaryDirectory(prefix="noxa-", ignore_cleanup_errors=True) as folder:
                home = Path(folder)
                self._prepare_home(home)
                output, errors = await self._run(home, text)
                _check_finished(home / _RESPONSES)
        except OSError as error:
            raise ProviderError(f"`gemini` could not be run: {error}") from None
        return _ESCAPED_AT.sub("@", self._response(output, errors))

    def _prepare_home(self, home: Path) -> None:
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
        # With any other method, the CLI would ignore the address and call Google.
        if not self.endpoint.is_default:
            return "gemini-api-key"
        with suppress(OSError):
            settings = (user_home / ".gemini" / "settings.json").read_text("utf-8", "replace")
            if found := _SIGN_IN_METHOD.search(settings):
                return found[1]
        return None

    def _environment(self, home: Path) -> dict[str, str]:
        return {
            **os.environ,
            **self._endpoint_variables(),
            "GEMINI_CLI_HOME": str(home),
            "GEMINI_SYSTEM_MD": str(home / "system.md"),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",
            "NO_COLOR": "1",
            # It writes a failed prompt to a report in the temporary folder.
            "TMPDIR": str(home),
        }

    def _endpoint_variables(self) -> dict[str, str]:
        """A variable is emptied, not removed, since the CLI would fill it from a .env file."""
        endpoint = self.endpoint
        variables = dict.fromkeys(_PROXY_VARIABLES if endpoint.is_loopback else (), "")
        if not endpoint.is_default or not endpoint.has_own_credentials:
            variables["GOOGLE_GEMINI_BASE_URL"] = endpoint.address
        headers = variable("GEMINI_CLI_CUSTOM_HEADERS")
        if not endpoint.has_own_credentials:
            variables |= {"GEMINI_API_KEY": "none", "GEMINI_CLI_CUSTOM_HEADERS": ""}
            headers = None
        if endpoint.key and endpoint.key != variable("GOOGLE_API_KEY"):
            variables["GEMINI_API_KEY"] = endpoint.key
        if endpoint.login:
            login = f"Authorization: Basic {endpoint.basic_credentials}"
            variables["GEMINI_CLI_CUSTOM_HEADERS"] = f"{headers}, {login}" if headers else login
        return variables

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

    def _response(self, output: str, errors: str) -> str:
        result = _last_object(output) or _last_object(errors)
        if result is None:
            last_words = self.endpoint.without_secrets(errors).strip()[-300:]
            raise failure(self.endpoint, last_words or "`gemini` printed no JSON")
        if result.get("error"):
            raise self._failure(result["error"], errors)
        if warnings := result.get("warnings"):
            raise failure(self.endpoint, f"`gemini` stopped early: {warnings[0]}")
        return str(result.get("response") or "")

    def _failure(self, error: dict[str, Any], errors: str) -> ProviderError | PromptTooLong:
        reason = error_message(error)
        match error.get("code"):
            case int(status) if status >= 400:
                delay = _RETRY_DELAY.search(errors)
                retry_after = int(delay[1]) / 1000 if delay else None
                is_quota = not delay and _QUOTA_ERROR.search(errors) is not None
                return failure(self.endpoint, reason, status, retry_after, is_quota=is_quota)
            # The code for whatever has no other, such as a lost connection.
            case 1:
                return TransientError(shown_reason(self.endpoint, reason))
        return failure(self.endpoint, reason)


def _check_finished(responses: Path) -> None:
    """The CLI reports a partial answer as a success; its record of the API's replies does not."""
    reasons = _STOP_REASON.findall(responses.read_text("utf-8")) if responses.exists() else []
    check_finished(reasons[-1] if reasons else None)


def _last_object(text: str) -> dict[str, Any] | None:
    """The JSON object that follows whatever else the CLI printed."""
    with suppress(ValueError):
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, f"\n{text}".rindex("\n{"))[0]
        return found
    return None
