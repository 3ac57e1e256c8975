import pytest

import noxa
from tests.servers import html


@pytest.mark.parametrize(
    ("page", "service"),
    [
        ("<title>Attention Required! | Cloudflare</title><h1>Sorry</h1>", "Cloudflare"),
        ("<title>Un instant…</title><script>window._cf_chl_opt={}</script>", "Cloudflare"),
        ("<body><script src='https://ct.captcha-delivery.com/c.js'></script>", "DataDome"),
        ("<body><div id='px-captcha'></div>", "HUMAN"),
        ("<body><iframe src='/_Incapsula_Resource?x=1'></iframe>", "Imperva"),
        ("<script>window.gokuProps={}</script><div id='challenge-container'></div>", "AWS WAF"),
        (
            '<h1>Access Denied</h1>You don\'t have permission to access "/" on this server.'
            "<p>Reference #18.2d351ab8.1557333295.a4e16ab",
            "Akamai",
        ),
        ("<title>Making sure you're not a bot!</title><p>Loading...", "Anubis"),
    ],
)
def test_challenges_are_blocked(page, service):
    result = noxa.extract(page)
    assert result.outcome == "blocked"
    assert service in result.error


@pytest.mark.parametrize(
    "page",
    [
        html("Why does it say enable JavaScript and cookies to continue? " + "Because. " * 400),
        html("A poem about time.", title="Just a moment of your day"),
        html("Write to us.", head="<script src='/cdn-cgi/challenge-platform/main.js'></script>"),
        html("Sign in.<div class='g-recaptcha'></div>"),
    ],
)
def test_real_pages_that_resemble_challenges_are_ok(page):
    assert noxa.extract(page).ok
