"""SVG, Graphviz, Mermaid and the plot."""

import re
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.codegen.cases import CASES, categories
from tests.codegen.programs import check, need
from tests.support import GOLF, GOLF_ZH, IRIS, MARKUP, PENGUINS, marked_up, mixed
from treegen.view.diagram.tree_layout import tidy_positions
from treegen.view.plot.plane import choose_axes, plane


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 90)), max_size=60))
def test_the_layout_keeps_order_and_distance_and_centres_parents(steps):
    parents, depths, path = [-1], [0], [0]
    for node, (back, _) in enumerate(steps, 1):
        path[max(len(path) - back, 1) :] = [node]
        parents.append(path[-2])
        depths.append(len(path) - 1)
    widths = [10, *(width for _, width in steps)]
    x = tidy_positions(parents, widths, 5)
    assert min(middle - width / 2 for middle, width in zip(x, widths, strict=True)) == pytest.approx(0)
    for depth in set(depths):
        for a, b in pairwise(node for node, own in enumerate(depths) if own == depth):
            assert x[b] - x[a] >= (widths[a] + widths[b]) / 2 + 5 - 1e-9
    for parent in set(parents[1:]):
        below = [x[node] for node, own in enumerate(parents) if own == parent]
        assert x[parent] == pytest.approx((below[0] + below[-1]) / 2)


@pytest.mark.parametrize("data", [GOLF_ZH, PENGUINS, marked_up(), mixed(900, classes=0), CASES["awkward"][0]])
def test_no_text_covers_another_or_leaves_the_page(show, data):
    page = show(treegen.build(data).emit("svg"), "tree.svg")
    boxes = page.eval_on_selector_all("text", "all => all.map(each => each.getBoundingClientRect().toJSON())")
    edge = page.evaluate("document.documentElement.getBoundingClientRect().toJSON()")
    assert all(0 <= box["left"] < box["right"] <= edge["right"] and box["bottom"] <= edge["bottom"] for box in boxes)
    for a, b in combinations(boxes, 2):
        apart = min(a["right"], b["right"]) <= max(a["left"], b["left"])
        assert apart or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"]) + 3  # lines of CJK fonts are tall


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_tree_has_every_view(case):
    model = treegen.build(CASES[case][0], **CASES[case][1])
    assert 3 < len(texts(model._repr_svg_())) < 500
    assert len(re.findall(r"\\nleaf \d+", model.emit("dot"))) == model.n_leaves
    assert len(re.findall(r"^ *\d+  ", model.emit("rules"), re.MULTILINE)) == model.n_leaves
    assert len(mermaid := model.emit("mermaid")) <= 50_000
    assert mermaid.count("-->") <= 500
    assert model.emit("html").count("</script") == 4


def test_folding_says_what_it_hides():
    model = treegen.build(mixed(3000), max_leaves=500)
    for depth in (None, 0, 2):
        words = texts(model.emit("svg", draw_depth=depth))
        hidden = sum(int(text.split()[1]) for text in words if text.startswith("+ "))
        assert hidden + sum(text.startswith("leaf ") for text in words) == 500
        assert f"{hidden} of 500 leaves are not drawn" in " ".join(words)
    assert "Folded" not in model.emit("svg", draw_depth=model.depth)
    assert "76 branches with the fewest" in treegen.build(categories(100), multiway=True).emit("svg")


def test_long_names_keep_the_end_in_which_they_differ():
    question = "How satisfied were you with the service that you received at our counter with regard to "
    words = texts(
        treegen.build({question + "speed": [0, 1, 1], question + "price": [0, 0, 1], "y": list("abc")}).emit("svg")
    )
    assert {text[-5:] for text in words if "…" in text} == {"speed", "price"}


def test_names_stay_text():
    need("dot")
    model = treegen.build(marked_up(), multiway=True)
    for svg in (model.emit("svg"), check("dot", "-Tsvg", stdin=model.emit("dot"))):
        assert set(MARKUP) <= set(texts(svg))
    labels = re.findall(r'"(.*?)"', model.emit("mermaid"))
    lines = [line for label in labels for line in re.split("</?br?>", label)]
    assert not re.search(r"[<>&`$*\\]|%%", "".join(lines))
    assert set(MARKUP) <= {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), line) for line in lines}


def test_the_regions_are_the_answers_of_the_model():
    table = treegen.read(IRIS, only=["petal_width", "sepal_width"])
    model = treegen.build(table)
    cut = plane(model.tree, table, choose_axes(model.tree, None, None))
    assert (cut.x.column.name, cut.y.column.name) == ("petal_width", "sepal_width")
    row, column = (np.searchsorted(axis.edges, axis.places) - 1 for axis in (cut.y, cut.x))
    assert (cut.leaves[row, column] == model.apply(table)).all()


def test_a_formula_of_the_axes_shapes_the_regions():
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 300))
    table = treegen.read({"a": a, "b": b, "y": a * b > 20}, derive="area=a * b")
    tree = treegen.build(table).tree
    cut = plane(tree, table, choose_axes(tree, "a", "b"))
    area = np.outer(cut.y.cell_values, cut.x.cell_values)
    assert (tree.output[cut.leaves] == (area > 20))[np.abs(area - 20) > 0.5].all()
    assert "held fixed" not in cut.caption


def test_other_columns_go_with_most_rows():
    table = treegen.read(PENGUINS, target="species")
    tree = treegen.build(table, max_depth=3).tree
    leaves = plane(tree, table, choose_axes(tree, None, None)).leaves
    assert sorted(tree.weight[np.unique(leaves)]) == [13, 59, 122, 139]


def test_plot_says_how_other_columns_are_held(run, folder):
    run("build", PENGUINS, "--target", "species", "--max-depth", "3", "-o", "m.json")
    said = run("plot", "m.json", PENGUINS, "-o", "a.svg").stderr
    assert "Other columns ('island') are held fixed" in said
    assert "Not drawn: 2 rows" in said
    assert {"flipper_length_mm", "bill_length_mm", "Gentoo"} <= set(texts((folder / "a.svg").read_bytes()))
    run("plot", "m.json", PENGUINS, "-o", "b.svg")
    assert (folder / "a.svg").read_bytes() == (folder / "b.svg").read_bytes()
    run("plot", "m.json", PENGUINS, "--x", "sex", "--y", "year", "-o", "a.png")
    assert (folder / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "did you mean 'island'" in run("plot", "m.json", PENGUINS, "--x", "iland", "-o", "c.png", status=1).stderr
    assert ".png or .svg" in run("plot", "m.json", PENGUINS, "-o", "c.jpg", status=2).stderr


@pytest.mark.parametrize(
    "data", [GOLF, marked_up(), *(CASES[name][0] for name in ("regression", "dates", "one class", "precision", "deep"))]
)
def test_plot_takes_every_kind_of_tree(data):
    from treegen.view.plot.figure import encoded

    model = treegen.build(data)
    assert model.tree.schema.target in texts(encoded(model.plot(data), "svg"))
