"""Why a document gives no article."""

from noxa.core.errors import NoxaError


class ReadabilityError(NoxaError):
    """The root of the exceptions of `noxa.readability`."""


class NoContentError(ReadabilityError):
    """The document has no text that could be an article."""


class InvalidUrlError(ReadabilityError, ValueError):
    """The document's URL is not an absolute URL."""


class TooManyElementsError(ReadabilityError):
    """The document has more elements than `max_elems_to_parse`."""
