"""Tells a bot challenge from an ordinary error, before the error is retried."""

from __future__ import annotations

from scrapy import Request
from scrapy.http import HtmlResponse, Response

from noxa.core.source import Source, challenge_message
from noxa.download.headers import header, media_type, names_in
from noxa.download.hop import FetchError, hop_of
from noxa.middlewares.base import Middleware
from noxa.workers.pool import WorkerError
from noxa.workers.tasks import FindLinks

# Headers with which a service announces its own challenge.
_ANNOUNCEMENTS = {
    b"Cf-Mitigated": "Cloudflare",
    b"X-Vercel-Mitigated": "Vercel",
    b"X-Amzn-Waf-Action": "AWS WAF",
}
_MAX_CHALLENGE_BYTES = 1024 * 1024


class ChallengeMiddleware(Middleware):
    """A challenge with a success status is found by extraction, which parses it anyway."""

    async def process_response(self, request: Request, response: Response) -> Response:
        announcements = _ANNOUNCEMENTS.keys() & names_in(response.headers)
        if (not announcements and response.status < 400) or hop_of(request).is_service:
            return response
        if announcements:
            reason = challenge_message(_ANNOUNCEMENTS[min(announcements)])
        elif not (reason := await self._challenge_in(response) or ""):
            return response
        self.count("challenged")
        content_type = media_type(response.headers)
        raise FetchError(reason, "blocked", http_status=response.status, content_type=content_type)

    async def _challenge_in(self, response: Response) -> str | None:
        is_html = isinstance(response, HtmlResponse)
        if not is_html or not 0 < len(response.body) <= _MAX_CHALLENGE_BYTES:
            return None
        source = Source(response.body, response.url, header(response.headers, b"Content-Type"))
        try:
            page = (await self.context.services.pool.run(FindLinks(source))).page
        except WorkerError:
            return None
        return page.error if page.outcome == "blocked" else None
