"""The built site, in a browser."""

import json
import re

from by_hand_programs import FLAT, changed
from pages import IN_THE_BROWSER
from playwright.sync_api import expect
from site_visits import (
    FOLDER,
    OWN,
    OWN_CLASS,
    Host,
    choose,
    drop,
    fetched,
    not_in_firefox,
    press_run,
    run,
    shown,
    type_,
)


def test_the_graph_follows_the_formula_and_outlasts_a_mistake(visit):
    page = visit()
    expect(shown(page).locator("#graph")).to_contain_text("0.7064")  # tanh(0.88)
    shown(page).locator("#previous").click()
    shown(page).locator("#previous").click()
    expect(shown(page).locator("#counter")).to_have_text("7 / 9")

    type_(page, "n = w*x + b\no = relu(n)")
    expect(shown(page).locator("#graph")).to_contain_text("relu")
    expect(shown(page).locator("#counter")).to_have_text("7 / 9")

    page.keyboard.type(" * k")
    page.get_by_label("k", exact=True).fill("100")
    expect(shown(page).locator("#graph")).to_contain_text("88")

    type_(page, "relu(w*x + b) +* k")
    expect(page.locator(".cm-lintRange-error")).to_have_text("*")
    expect(shown(page).locator("#graph")).to_contain_text("88")
    assert not fetched("numpy")


def test_a_formula_with_matrices_gets_the_array_view_and_its_fields_follow_an_edit(visit):
    page = visit()
    type_(page, "L = sum(A @ B)")
    expect(shown(page).locator("#step-title")).to_contain_text("dB = A.T @ ")
    shown(page).get_by_role("button", name="A: its entries").first.click(position={"x": 5, "y": 5})
    page.keyboard.type("7")
    expect(page.get_by_label("A", exact=True)).to_have_value("[[7, 2], [3, 4]]")
    page.get_by_label("B", exact=True).fill("[1, 2, 3]")
    expect(page.locator("#status")).to_contain_text("cannot multiply the shapes")


def test_a_quiz_and_its_progress_survive_a_reload(visit):
    page = visit()
    page.check("#quiz")
    expect(shown(page).locator("#progress")).to_contain_text("Question 1 of")
    type_(page, "y = x*x + w")
    expect(shown(page).locator("#graph")).to_contain_text("x·x")
    expect(page.locator(".cm-content")).to_be_focused()
    shown(page).locator("#answer").fill("1")
    shown(page).locator("#check").click()
    expect(shown(page).locator("#progress")).to_contain_text("Question 2 of")
    page.reload()
    expect(page.locator(".cm-content")).to_have_text("y = x*x + w")
    expect(shown(page).locator("#progress")).to_contain_text("Question 2 of")


@not_in_firefox
def test_a_download_is_the_usual_offline_page(visit, tmp_path):
    page = visit()
    run(page, OWN)
    expect(shown(page).locator("#moment")).to_contain_text("step 20")
    assert page.text_content("#output").count("\n") == 20
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "run.html")
    offline = page.context.browser.new_page(offline=True)
    offline.goto((tmp_path / "run.html").as_uri())
    expect(offline.locator("#moment")).to_contain_text("step 20")
    offline.close()


def test_fit_fetches_numpy_and_learns(visit):
    page = visit()
    page.click("#examples")
    page.get_by_role("button", name="Two moons").click()
    expect(page.locator("#status")).to_have_text("No problems found.")
    expect(page.locator("#output")).to_contain_text(re.compile(r"loss 0\.0\d+"))
    assert fetched("numpy") and not fetched("ipython")


def test_a_dropped_notebook_runs_and_its_error_has_a_line(visit):
    page = visit()
    sources = ["%matplotlib inline\nimport csv\nprint('<b>hi</b>')", "1 / 0", OWN]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": each} for each in sources]})
    drop(page, "my net.ipynb", notebook)
    expect(page.locator("#status")).to_have_text("Opened my net.ipynb.")
    press_run(page)
    expect(page.locator("#output")).to_contain_text("<b>hi</b>")
    expect(page.locator("#output")).to_contain_text("skipped %matplotlib inline")
    expect(page.locator(".cm-lintRange-error")).to_have_text("1 / 0")
    expect(shown(page).locator("#moment")).to_be_visible()
    assert fetched("ipython")


def test_check_marks_a_fault_in_the_editor(visit):
    page = visit()
    run(page, OWN_CLASS.replace("other.grad += out.grad", "other.grad -= out.grad"), "check")
    expect(page.locator("#report h2")).to_have_text("Value has 1 fault.")
    expect(page.locator(".cm-lintRange-error")).to_have_text("other.grad -= out.grad")
    run(page, OWN_CLASS, "check")
    expect(page.locator("#report h2")).to_have_text("Value is right.")


def test_check_marks_the_wrong_line_of_a_backward_pass_by_hand(visit):
    page = visit()
    run(page, changed(FLAT, "A1**2", "Z1**2")[0], "check")
    expect(page.locator("#report h2")).to_have_text("The backward pass in program.py has 1 fault.")
    expect(page.locator("#report tr").nth(4)).to_contain_text("dZ1should be ∂L/∂Z1✗ wrong")
    expect(page.locator(".cm-lintRange-error")).to_contain_text("dZ1 = ")


def test_code_from_a_link_waits_for_run(visit):
    page = visit()
    page.check("#mode-program")
    type_(page, "print('权重 & #1' * 2)")
    page.click("#share")
    expect(page.locator("#link")).to_be_visible()
    link = page.input_value("#link")

    reader = visit(link)
    expect(reader.locator("body")).to_have_attribute("data-loaded", "yes")
    expect(reader.locator(".cm-content")).to_have_text("print('权重 & #1' * 2)")
    assert reader.text_content("#output") == ""
    press_run(reader)
    assert reader.text_content("#output") == "权重 & #1权重 & #1\n"
    expect(visit(link[:-12]).locator("#damaged")).to_be_visible()


def test_an_example_does_not_cost_you_your_work(visit):
    page = visit()
    type_(page, "mine * 2")
    for title in ("Logistic loss", "mine * 2"):
        page.click("#examples")
        page.get_by_role("button", name=title).click()
    expect(page.locator(".cm-content")).to_have_text("mine * 2")


def test_stop_ends_an_endless_loop_and_a_dead_worker_comes_back(visit):
    page = visit()
    page.check("#mode-program")
    type_(page, "while True: print('again')")
    page.click("#run")
    expect(page.locator("#output")).to_contain_text("again")
    page.click("#stop")
    expect(page.locator("#status")).to_have_text("Stopped.")
    run(page, "import os\nos._exit(1)")
    expect(page.locator("#status")).to_contain_text("Python died")
    run(page, "print(6 * 7)")
    assert page.text_content("#output") == "42\n"


def test_deep_graphs_and_endless_recursion_do_not_kill_python(visit):
    page = visit()
    cells = [
        "import autograd\nw = autograd.Value(1.0)\nL = sum(w * i for i in range(20_000))\ndel L",
        f"{OWN_CLASS}L = w = Value(1.0)\nfor _ in range(50_000): L = L + w\n"
        "del L\nimport gc; gc.collect()",
        "class V:\n    def __add__(a, b): return b + a\n    __radd__ = __add__\nV() + V()",
        "a = []\nfor _ in range(50_000): a = [a]\nprint(a)",
        "bytes(2_000_000_000)",
        "del a\nprint('alive')",
    ]
    run(page, "".join(f"# %%\n{cell}\n" for cell in cells))
    assert page.locator("#notes b").all_inner_texts() == [*["RecursionError"] * 2, "MemoryError"]
    assert page.text_content("#output").endswith("alive\n")


def test_a_failure_to_load_says_what_to_do_and_the_first_graph_shows_anyway(visit):
    Host.missing.add("pyodide.asm.wasm")
    page = visit()
    expect(page.locator("#cause")).to_have_text("pyodide.asm.wasm: the server answered 404")
    expect(shown(page).locator("#graph")).to_contain_text("0.7064")
    Host.missing.clear()
    page.click("#retry")
    expect(page.locator("body")).to_have_attribute("data-loaded", "yes")


@not_in_firefox
def test_it_fits_a_dark_phone_and_works_by_keyboard(visit):
    page = visit(viewport={"width": 390, "height": 780}, color_scheme="dark")
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", colour))) < 60
    page.keyboard.press("Tab")
    expect(page.locator("#mode-formula")).to_be_focused()
    for key in ("ArrowRight", "ArrowRight", "Control+Enter"):
        page.keyboard.press(key)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(page.locator("#report h2")).to_have_text("Value has 2 faults.")
    page.focus(".cm-content")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(page.locator("#run")).to_be_focused()


def test_the_work_of_a_closed_tab_outlasts_typing_in_another(visit, address):
    first = visit()
    second = first.context.new_page()
    second.goto(address)
    type_(first, "closed * 2")
    first.close()
    type_(second, "k")
    second.keyboard.type(" + 1 + 2 + 3 + 4")  # more keystrokes than there are places in the menu
    second.reload()
    choose(second, "closed * 2")
    expect(second.locator(".cm-content")).to_have_text("closed * 2")
    second.click("#examples")
    expect(second.locator("#menu span", has_text="k +")).to_have_text(["k + 1 + 2 + 3 + 4"])


def test_the_status_gives_hints_and_keeps_names_as_typed(visit):
    page = visit()
    type_(page, "wx + b")
    expect(page.locator("#status")).to_have_text("wx is one variable. For a product, write w*x.")
    type_(page, "w(x)")
    expect(page.locator("#status")).to_contain_text("w is not a known function")


def test_a_doubled_gradient_is_not_called_no_problem(visit):
    page = visit()
    run(page, "from autograd import Value\nw = Value(3.0)\nL = w * w\nL.backward()\nL.backward()")
    expect(page.locator("#status")).to_have_text("Finished. See the notes below.")
    expect(page.locator("#notes")).to_contain_text("w.grad is already 6")


def test_other_work_takes_the_place_of_a_run(visit):
    page = visit()
    page.check("#mode-program")
    type_(page, "while True: pass")
    page.click("#run")
    page.check("#mode-formula")
    expect(page.locator("#cut-short")).to_be_visible()
    page.check("#mode-program")
    page.click("#run")
    choose(page, "One backward pass")
    expect(page.locator("#status")).to_have_text("No problems found.")
    expect(page.locator("#cut-short")).to_be_hidden()


def test_run_waits_for_a_file_that_is_being_read(visit):
    page = visit()
    page.check("#mode-program")
    drop(page, "a.py", "print(6 * 7)", then="document.getElementById('run').click();")
    expect(page.locator("#output")).to_have_text("42")


def test_descend_gives_short_numbers_and_its_ticks_outlast_typing(visit):
    page = visit()
    shown(page).get_by_title("Let Descend move x").uncheck()
    shown(page).locator("#descend").click()
    w = page.get_by_label("w", exact=True)
    expect(w).to_have_value("-3.100194")  # -3 - 0.1 * 2 * (1 - tanh(0.88)**2)
    w.fill("-2")
    expect(shown(page).get_by_label("w", exact=True)).to_have_value("-2")
    expect(shown(page).get_by_title("Let Descend move x")).not_to_be_checked()


def test_a_phone_shows_the_root_and_a_quizs_question(visit):
    page = visit(viewport={"width": 390, "height": 780})
    choose(page, "A closed gate")
    expect(shown(page).locator("#graph .title").get_by_text("L", exact=True)).to_be_in_viewport()
    page.check("#quiz")
    expect(shown(page).locator("#answer")).to_be_in_viewport()
    expect(shown(page).locator("#practice")).to_be_hidden()
    shown(page).locator("#renumber").click()
    expect(shown(page).locator("#practice")).to_be_visible()


def test_means_over_the_samples_are_called_means(visit):
    page = visit()
    run(page, OWN)
    expect(shown(page).locator("#means")).to_be_visible()
    shown(page).locator("#step-through").click()
    shown(page).locator("#sample").select_option("0")
    expect(shown(page).locator("#means")).to_be_hidden()
    choose(page, "Why does it not learn?")  # with two inputs, pictures cover the numbers
    expect(shown(page).locator(".tiles").first).to_be_visible()
    expect(shown(page).locator("#means")).to_be_hidden()


def test_released_links_open(visit, address):
    reader = visit(address + IN_THE_BROWSER["program link"])
    expect(reader.locator(".cm-content")).to_have_text("print('权重 & #1' * 2)")
    reader = visit(address + IN_THE_BROWSER["formula link"])
    expect(reader.locator(".cm-content")).to_have_text("y = x*x + k")
    expect(reader.get_by_label("k", exact=True)).to_have_value("7")
    expect(shown(reader).locator("#progress")).to_contain_text("Question 1 of")


def test_released_work_opens_with_its_quizs_progress(visit, address):
    """Progress is kept under a digest of the page's data, so a change to that needs a migration."""
    items = [{"name": key, "value": text} for key, text in IN_THE_BROWSER["saved work"].items()]
    origin = {"origin": address.removesuffix(FOLDER), "localStorage": items}
    page = visit(storage_state={"cookies": [], "origins": [origin]})
    expect(page.locator(".cm-content")).to_have_text("y = x*x + k")
    expect(shown(page).locator("#progress")).to_contain_text("Question 3 of")
    choose(page, "mine * 2")
    expect(page.locator(".cm-content")).to_have_text("mine * 2")
    page.check("#mode-program")
    expect(page.locator(".cm-content")).to_have_text("print('权重 & #1' * 2)")


def test_a_variables_field_reads_numbers_as_the_quiz_does(visit):
    page = visit()
    type_(page, "k * 1001")
    page.get_by_label("k", exact=True).fill("0,5")
    expect(shown(page).locator("#graph")).to_contain_text("500.5")
    page.reload()
    expect(page.get_by_label("k", exact=True)).to_have_value("0,5")
    page.get_by_label("k", exact=True).fill("1,500")
    expect(page.locator("#status")).to_contain_text("k: That comma could mean 1.500 or 1500")


def test_answering_in_an_older_tab_does_not_erase_a_quizs_progress(visit, address):
    def give_up(page):
        if shown(page).locator("#to-question").is_visible():
            shown(page).locator("#to-question").click()
        shown(page).locator("#reveal").click()

    older = visit()
    older.check("#quiz")
    expect(shown(older).locator("#progress")).to_contain_text("Question 1 of")
    newer = older.context.new_page()
    newer.goto(address)
    for question in (1, 2, 3):
        expect(shown(newer).locator("#progress")).to_contain_text(f"Question {question} of")
        give_up(newer)
    older.wait_for_function("Object.values(localStorage).join().match(/shown/g)?.length == 3")
    give_up(older)
    expect(shown(older).locator("#feedback")).to_contain_text("another tab")
    older.reload()
    expect(shown(older).locator("#progress")).to_contain_text("Question 4 of")
