"""The exceptions that noxa raises. A page that fails is a Page with an outcome instead."""


class NoxaError(Exception):
    """The root of every noxa exception."""


class UsageError(NoxaError, ValueError):
    """An option or argument is invalid, or contradicts another."""


class EngineError(NoxaError):
    """The crawler process stopped, or could not go on with a run."""
