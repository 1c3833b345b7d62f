"""The report in a real browser."""

import re

import numpy as np
import pytest

import treegen
from tests.codegen.cases import CASES
from tests.support import GOLF, MARKUP, PENGUINS, marked_up, mixed


def lit(page):
    return sorted(int(name[5:]) for name in page.eval_on_selector_all(".on-path", "all => all.map(each => each.id)"))


def fill(page, row):
    for label in page.locator("#form label").all():
        field, value = page.locator("#" + label.get_attribute("for")), row[label.text_content()]
        text = "" if str(value) in ("None", "nan") else str(value)
        (field.select_option if field.evaluate("field => field.tagName") == "SELECT" else field.fill)(text)


@pytest.mark.parametrize(("classes", "options"), [(3, {}), (0, {}), (2, {"multiway": True, "ignore": "many"})])
def test_the_form_gives_the_answer_and_path_of_the_model(show, classes, options):
    model, rows = treegen.build(mixed(300, classes=classes), max_depth=4, **options), mixed(8, seed=1)
    rows["many"] = np.where(np.isin(rows["many"], mixed(300)["many"]), rows["many"], None)
    page = show(model.emit("html"))
    for row, (answer, path) in enumerate(zip(model.predict(rows), model.paths(rows), strict=True)):
        fill(page, {name: values[row] for name, values in rows.items()})
        assert float(page.inner_text("#answer")) == answer
        assert page.inner_text("#basis").startswith(f"leaf {model.tree.leaf_number[path[-1]]}:")
        assert path[-1] in lit(page)
        assert set(lit(page)) <= set(path)
        assert page.locator("#path li").count() == len(path) - 1
    page.get_by_role("button", name="Clear").click()
    assert lit(page) == []


def test_dates_and_a_word_in_place_of_a_number(show):
    page = show(treegen.build(CASES["dates"][0]).emit("html"))
    for moment, label in (("2024-03-01T12:30", "b"), ("2024-03-01T12:31", "e"), ("1969-12-31T00:00", "a")):
        page.get_by_label("when", exact=True).fill(moment)
        assert page.inner_text("#answer") == label
    page = show(treegen.build({"x": [1, 2], "y": ["a", "b"]}).emit("html"))
    page.get_by_label("x", exact=True).fill("many")
    assert (page.inner_text("#basis"), lit(page)) == ("x: many is not a number", [])


def test_the_mouse_folds_pans_and_zooms(show):
    page = show(treegen.build(GOLF).emit("html"))
    nodes, card = page.get_by_role("treeitem"), page.locator("#node-2 .card")
    assert nodes.count() == 13
    before = card.bounding_box()
    card.click()
    assert (nodes.count(), card.bounding_box()) == (3, pytest.approx(before))
    assert "+ 6 leaves" in card.inner_text()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 60, before["y"] + before["height"] / 2, steps=3)
    page.mouse.up()
    assert (nodes.count(), card.bounding_box()["x"]) == (3, pytest.approx(before["x"] + 60, abs=1))
    page.get_by_role("button", name="Zoom in").click()
    assert card.bounding_box()["width"] == pytest.approx(1.25 * before["width"], abs=0.1)
    page.get_by_role("button", name="Unfold all").click()
    assert nodes.count() == 13


def test_fit_shows_a_whole_tree_and_cards_their_whole_text(show):
    page = show(treegen.build(mixed(3000, classes=0), max_leaves=60).emit("html"))
    page.get_by_role("button", name="Unfold all").click()
    assert page.get_by_role("treeitem").count() == 119
    assert page.eval_on_selector_all(".card > *", "all => all.every(each => each.scrollWidth <= each.clientWidth)")


def test_the_keyboard_does_the_same(show):
    page = show(treegen.build(GOLF).emit("html"))
    for _ in range(6):
        page.keyboard.press("Tab")
    for key, node, shown in (
        ("ArrowRight", 1, 13),
        ("ArrowDown", 2, 13),
        ("ArrowLeft", 2, 3),
        ("Enter", 2, 13),
        ("End", 12, 13),
        ("ArrowLeft", 8, 13),
        ("Home", 0, 13),
        ("Space", 0, 1),
    ):
        page.keyboard.press(key)
        assert page.get_attribute(":focus", "aria-activedescendant") == f"node-{node}"
        page.keyboard.press("0")
        assert page.get_by_role("treeitem").count() == shown


def test_names_stay_text(show):
    model = treegen.build(marked_up(), cv=2, prune="accuracy", validation=marked_up(), name=MARKUP[0])
    page = show(model.emit("html", draw_depth=2))
    assert page.locator("img, h1 *, #legend b").count() == 0
    assert page.locator("script").count() == 4
    assert page.inner_text("h1") == MARKUP[0]
    assert page.locator("#legend li").all_text_contents() == model.classes
    row = {name: values[0] for name, values in marked_up().items()}
    fill(page, row)
    assert page.inner_text("#answer") == row[MARKUP[0]]
    assert page.locator("img").count() == 0


def test_a_large_tree_has_few_elements_and_all_of_its_code(show):
    model = treegen.build(mixed(25_000), max_leaves=5_000)
    page = show(model.emit("html"))
    page.get_by_role("button", name="Unfold all").click()
    page.press("#tree", "End")
    assert "leaf 5000" in page.inner_text(".current")
    for _ in range(12):
        page.keyboard.press("-")
    assert page.get_by_role("treeitem").count() < 1_000
    page.select_option("#language", "python")
    page.get_by_role("button", name="Copy").click()
    page.get_by_text("Copied.").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == model.emit("python")


def test_scores_say_which_rows_they_are_from(show):
    training, validation = mixed(600), mixed(300, seed=1)
    model = treegen.build(training, prune="accuracy", validation=validation, class_weight="balanced")
    page = show(model.emit("html"))
    assert page.locator(".scores h2").all_inner_texts() == ["Validation scores", "Training scores"]
    for section, rows in zip(page.locator(".scores").all(), (validation, training), strict=True):
        scores = model.evaluate(rows)
        assert section.locator("dd").first.inner_text() == f"{scores.accuracy:.4f}"
        assert (
            list(map(int, section.locator(".right, .wrong").all_inner_texts())) == np.ravel(scores.confusion).tolist()
        )
    assert f"chosen, {model.n_leaves} leaves" in page.text_content("#curve")
    importances = model.evaluate(validation).importances
    assert page.locator("#importances th").first.inner_text() == max(importances, key=importances.get)


@pytest.mark.parametrize("how", [{"cv": 5}, {"optimize": True}, {"prune": "accuracy"}])
def test_it_leads_with_the_score_on_new_rows_and_the_baseline(show, how):
    data = mixed(2000, classes=2)
    model = treegen.build(data, **how)
    page = show(model.emit("html"))
    score, baseline = map(float, re.findall(r"accuracy (\d\.\d+)", page.inner_text("#headline")))
    assert score == pytest.approx(model.evaluate(mixed(9000, 1, classes=2)).accuracy, abs=0.05)
    assert baseline == pytest.approx(np.bincount(data["y"]).max() / 2000, abs=0.002)
    assert page.locator(".scores dd").first.inner_text() == f"{score:.4f}"
    assert not model.cv or score == round(model.cv.scores.accuracy, 4)


def test_without_held_out_rows_it_says_so(show):
    page = show(treegen.build(mixed(300)).emit("html"))
    assert page.inner_text("#headline").startswith("There is no score on new rows")
    assert "the training rows" in page.inner_text("#importances .note")


@pytest.mark.parametrize("classes", [2, 0])
def test_held_out_rows_give_a_column_of_noise_no_importance(show, classes):
    data, new = (
        {"noise": np.random.default_rng(seed + 7).random(4000)} | mixed(4000, seed, classes) for seed in (0, 1)
    )
    model = treegen.build(data, cv=5)
    shown = show(model.emit("html")).locator("#importances tr", has_text="noise").locator("td").first.inner_text()
    assert model.importances["noise"] > 0.04
    assert max(float(shown[:-1]) / 100, model.evaluate(new).importances["noise"]) < 0.02
    assert model.evaluate(data).importances == pytest.approx(model.importances)


@pytest.mark.parametrize("target", ["sex", "bill_depth_mm"])
@pytest.mark.parametrize("how", [[], ["-O"], ["--prune", "accuracy", "--cv", "3"]])
def test_a_saved_model_gives_the_same_report(run, folder, target, how):
    run("build", PENGUINS, "--target", target, *how, "-o", "m.json", "-o", "m.html")
    report = run("compile", "m.json", "--emit", "html").stdout
    assert report.encode() == (folder / "m.html").read_bytes()
    assert ('id="curve"' in report) == bool(how)
    assert run("compile", "m.json", "--emit", "json").stdout_bytes == (folder / "m.json").read_bytes()


def test_it_holds_no_rows():
    data = mixed(200)
    report = treegen.build(data).emit("html")
    assert not any(f"{abs(value):.10f}"[:-1] in report for value in data["smooth"])


def test_a_tree_without_tests(show):
    assert show(treegen.build(GOLF, max_depth=0).emit("html")).inner_text("#answer") == "yes"
