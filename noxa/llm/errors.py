"""The ways in which a call to a model goes wrong. None leaves this package."""

from __future__ import annotations

from noxa.core.errors import NoxaError


class ProviderError(NoxaError):
    """The provider gave no answer, so the next one in the chain is asked."""

    def __init__(
        self, reason: str, *, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(reason if status is None else f"HTTP {status}: {reason}")
        self.reason = reason
        self.status = status
        self.retry_after = retry_after


class TransientError(ProviderError):
    """The same call may well succeed in a moment."""


class ConnectionFailed(TransientError):
    def __init__(self, address: str) -> None:
        super().__init__(f"the connection to {address} failed")


class RateLimited(ProviderError):
    def __init__(
        self, reason: str, *, retry_after: float | None = None, is_quota: bool = False
    ) -> None:
        super().__init__(reason, status=429, retry_after=retry_after)
        # The allowance is used up, so a short wait will not help.
        self.is_quota = is_quota


class EmptyReply(ProviderError):
    def __init__(self) -> None:
        super().__init__("the reply is empty")


class AnswerError(NoxaError):
    """The model answered, but not usably. That fails this page and says nothing of the next."""


class PromptTooLong(NoxaError):
    """The prompt did not fit the model's context."""

    def __init__(self) -> None:
        super().__init__("the model's context is too small for this task, even in parts")


def refusal(reason: str | None = None) -> AnswerError:
    return AnswerError(f"the model refused to answer{f': {reason}' if reason else ''}")


def cut_off() -> AnswerError:
    return AnswerError("the answer was cut off at the model's output limit; ask for less")
