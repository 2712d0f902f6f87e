"""A request to any address but the site's fails the test."""

import functools
import http.server
import os
import re
import threading

import pytest
from playwright.sync_api import expect
from site_visits import FOLDER, PATIENCE, PLAYGROUND, Host


@pytest.fixture(scope="module")
def address():
    if not (PLAYGROUND / "dist").exists():
        why = "the playground is not built: run `npm ci && npm run build` in its folder"
        (pytest.fail if os.environ.get("STEPGRAD_REQUIRE_PLAYGROUND") else pytest.skip)(why)
    handler = functools.partial(Host, directory=PLAYGROUND / "dist")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        expect.set_options(timeout=PATIENCE)
        yield f"http://127.0.0.1:{server.server_port}{FOLDER}"
        expect.set_options(timeout=None)
        server.shutdown()


@pytest.fixture
def visit(address, browser):
    """Each call is a new visitor."""
    contexts, trouble = [], []
    Host.asked.clear()
    Host.missing.clear()
    Host.is_gone = False

    def refuse(route):
        trouble.append(route.request.url)
        route.abort()

    def new_visitor(url=address, **options):
        contexts.append(context := browser.new_context(**options))
        context.route(re.compile(f"^(?!{re.escape(address)})"), refuse)
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(url)
        return page

    yield new_visitor
    for context in contexts:
        context.close()
    assert trouble == []
