"""Pages in real browsers. Any console message or request fails the test."""

import pytest


@pytest.fixture
def show(browser, tmp_path):
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.set_default_timeout(10_000)
    address = (tmp_path / "page.html").as_uri()
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))

    def load(made, fragment=""):
        if isinstance(made, str):
            (tmp_path / "page.html").write_text(f"<meta charset=utf-8>{made}", encoding="utf-8")
        else:
            made.save(tmp_path / "page.html")
        page.goto(address + fragment)
        return page

    yield load
    page.close()
    assert trouble == []
