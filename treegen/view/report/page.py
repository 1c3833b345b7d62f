"""The HTML report: one file that works offline and holds no training rows."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.errors import OutputError, counted
from treegen.codegen.language import Request
from treegen.codegen.layout import environment
from treegen.data.text import label_text
from treegen.formats import FORMATS, languages
from treegen.model.describe import amount, printable
from treegen.model.importance import importances, ranked_columns
from treegen.model.metrics import ClassScores, Scores, ratio, score_leaves
from treegen.model.model_data import ModelData
from treegen.model.record import HELD_OUT
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import NodeView, Room, deck, fitting_depth, size_text
from treegen.view.diagram.text_fit import shortened, text_width
from treegen.view.report.chart import chart
from treegen.view.report.form import form_data
from treegen.view.text.scores import LARGEST_MATRIX, MOST_COLUMNS, baseline_text, score_texts

_AT_FIRST, _DEEPEST_AT_FIRST = Room(16, 12), 7
_ALL_LANGUAGES_UP_TO = 2_000
_WIDEST_TITLE = 210
_BASES = {
    "cross_validation": ("Cross-validation", "each scored by a tree that was made in the same way without it."),
    "search": ("Held-out", "which trees of this size did not learn from. They also chose the size."),
    "validation": ("Validation", "which also chose the pruning, so these scores flatter the tree."),
    "training": ("Training", "which the tree learned from. This is no measure of how it does on new rows."),
}


class Section(NamedTuple):
    """One set of scores. A row of `matrix` is a class, each cell's text and share, its recall and its precision."""

    title: str
    caveat: str
    figures: dict[str, str]
    matrix: list[tuple[str, list[tuple[str, float]], float, float]]


def report_html(subject: RenderContext) -> str:
    saved, tree = subject.saved, subject.saved.tree
    cards = deck(saved)
    shares = saved.record.importances or importances(tree).tolist()
    ranked = sorted(ranked_columns(tree), key=lambda column: -shares[column])
    sources = dict(_sources(subject.code))
    positive = None if saved.positive is None else printable(tree.schema.class_names[saved.positive])
    first_depth = min(fitting_depth(tree, _AT_FIRST), _DEEPEST_AT_FIRST)
    data = {
        "nodes": [
            [
                *card[1:5],
                tree.leaves_below[card.node].item(),
                *card[6:10],
                [[fill, round(share, 3)] for fill, share in card.bar],
            ]
            for card in cards.cards
        ],
        "card": _card_width(cards.cards),
        "short": {
            title: short
            for title in dict.fromkeys(card.title for card in cards.cards)
            if (short := shortened(title, _WIDEST_TITLE, 12.5)) != title
        },
        "depth": first_depth if subject.depth is None else subject.depth,
        "form": form_data(tree, ranked),
        "sources": sources,
    }
    numbered = replace(tree, schema=replace(tree.schema, classes=())).with_outputs(
        np.arange(len(tree), dtype=np.float64)
    )
    return (
        environment()
        .get_template("views/report.html.jinja")
        .render(
            deck=cards,
            data=data,
            answer_code=sources["javascript"],
            leaf_code=_emit("javascript", Request(numbered, saved.name)),
            languages=list(sources),
            more_languages=tree.n_leaves > _ALL_LANGUAGES_UP_TO,
            positive=positive,
            headline=_headline(saved),
            held_out_importances=saved.record.importances is not None,
            sections=list(_sections(saved)),
            importances=[(printable(tree.schema.columns[each].name), shares[each]) for each in ranked[:MOST_COLUMNS]],
            more_columns=len(ranked) - MOST_COLUMNS,
            untested=len(tree.schema.columns) - len(ranked),
            regression=tree.schema.regression,
            pruned=saved.record.validation is not None,
            chart=saved.record.curve and chart(saved.record.curve, positive),
        )
    )


def _headline(saved: ModelData) -> str:
    """The best evidence of how the tree does on new rows."""
    found = saved.record.scores()
    basis = next((name for name in HELD_OUT if name in found), None)
    if basis is None:
        return "There is no score on new rows. For a table of examples, treegen build --cv 5 measures one."
    name, value = next(iter(score_texts(found[basis], saved.positive).items()))
    text = f"On new rows: {name} {value}"
    if basis == "validation":
        text += ", or somewhat worse, since these rows chose the pruning"
    return f"{text}. Baseline: {baseline_text(found['baseline'])}." if "baseline" in found else f"{text}."


def _card_width(cards: list[NodeView]) -> int:
    longest = [
        heapq.nlargest(50, sorted({getattr(card, part) for card in cards}), key=len) for part in ("title", "detail")
    ]
    titles = (min(text_width(text, 12.5, bold=True), _WIDEST_TITLE) for text in longest[0])
    return round(max(96, *titles, *(text_width(text, 11) for text in longest[1]))) + 20


def _emit(language: str, request: Request) -> str:
    return str(FORMATS[language].load()(request).render())


def _sources(request: Request) -> Iterator[tuple[str, str]]:
    few = request.tree.n_leaves > _ALL_LANGUAGES_UP_TO
    for language in ("c", "python", "javascript") if few else (name for name in languages() if name != "h"):
        try:
            yield language, _emit(language, request)
        except OutputError as error:
            yield language, f"There is no code in this language: {error}."


def _sections(saved: ModelData) -> Iterator[Section]:
    tree, found = saved.tree, saved.record.scores()
    if not tree.schema.regression and saved.examples[tree.is_leaf].any():
        found["training"] = score_leaves(
            tree.schema.classes, saved.examples[tree.is_leaf], tree.output[tree.is_leaf], 0
        )
    for basis, (title, caveat) in _BASES.items():
        if scores := found.get(basis):
            rows = counted(scores.rows, "row") if scores.rows else size_text(tree, float(saved.examples[0].sum()))
            rows = rows.replace("weight", "rows of total weight")
            yield Section(title, f"On {rows}, {caveat}", score_texts(scores, saved.positive), _matrix(scores))


def _matrix(scores: Scores) -> list[tuple[str, list[tuple[str, float]], float, float]]:
    if not isinstance(scores, ClassScores) or len(scores.classes) > LARGEST_MATRIX:
        return []
    shares = ratio(scores.confusion, scores.support[:, None]).tolist()
    return [
        (printable(label_text(label)), list(zip(map(amount, row), own, strict=True)), recall, precision)
        for label, row, own, recall, precision in zip(
            scores.classes, scores.confusion.tolist(), shares, scores.recalls, scores.precisions, strict=True
        )
    ]
