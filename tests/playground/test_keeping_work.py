"""Nothing that a visitor has made is lost, in a browser."""

from playwright.sync_api import expect
from site_visits import OWN, OWN_CLASS, Host, choose, drop, run, type_


def titles(page):
    page.click("#examples")
    found = page.locator("#menu span").all_inner_texts()
    page.keyboard.press("Escape")
    return found


def share(page):
    page.click("#share")
    expect(page.locator("#link")).to_be_visible()
    return page.input_value("#link")


def test_a_link_that_is_made_before_python_has_loaded_holds_the_values(visit):
    page = visit()
    type_(page, "k * k")
    page.get_by_label("k", exact=True).fill("17")
    expect(page.frame_locator("iframe:not(.coming)").last.locator("#graph")).to_contain_text("289")
    Host.missing.add("pyodide.asm.wasm")
    page.reload()
    link = share(page)
    Host.missing.clear()
    expect(visit(link).get_by_label("k", exact=True)).to_have_value("17")


def test_versions_of_one_piece_do_not_displace_other_pieces(visit):
    Host.missing.add("pyodide.asm.wasm")  # Python is not needed here, and takes time to start
    page = visit()
    type_(page, "first * 2")
    choose(page, "Logistic loss")
    page.check("#mode-program")
    type_(page, f"print('mine')\n{OWN}")
    type_(page, "print('pasted over it')")
    page.check("#mode-formula")
    for n in range(12):
        page.reload()
        type_(page, f"x + {n}")
    assert titles(page) == ["x + 10", "x + 9", "print('mine')", "first * 2"]


def test_pieces_that_start_alike_get_different_titles(visit):
    page = visit()
    page.check("#mode-program")
    drop(page, "week 1.py", OWN + "\n# one")
    expect(page.locator("#status")).to_have_text("Opened week 1.py.")
    for n in (2, 3):
        page.click(".cm-content")
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.press("Backspace")
        page.keyboard.insert_text(f"{OWN}\nrate = {n}")
    type_(page, "print()")
    assert titles(page) == ["rate = 3", "rate = 2", "week 1.py"]


def test_check_leaves_the_programs_output(visit):
    page = visit()
    run(page, "print(6 * 7)")
    run(page, OWN_CLASS + "print('checked')", "check")
    choose(page, "Logistic loss")
    page.check("#mode-program")
    expect(page.locator("#output")).to_have_text("42")


def test_a_good_link_ends_the_warning_about_a_damaged_one(visit):
    page = visit()
    link = share(page)
    page.evaluate("link => { location.href = link }", link[:-12])
    expect(page.locator("#damaged")).to_be_visible()
    page.evaluate("link => { location.href = link }", link)
    expect(page.locator("#damaged")).to_be_hidden()
