def by_path(site, run):
    pages = list(run)
    found = {page.url.removeprefix(site.origin): page for page in pages}
    assert len(found) == len(pages)
    return found


def given(pages):
    return {path for path, page in pages.items() if page.ok}


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def serve(site, make_page):
    """Answers every path but robots.txt and the sitemaps with `make_page(path)`."""

    def respond(handler):
        is_file = handler.path.endswith((".txt", ".xml"))
        handler.follow(missing if is_file else make_page(handler.path))

    missing, site.fallback = site.fallback, respond
