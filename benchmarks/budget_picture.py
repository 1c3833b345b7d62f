"""Draws docs/budgets.svg from its table in docs/benchmarks.md: python benchmarks/budget_picture.py"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
ROW = r"^\| (\d+) KB \| ([\d.]+)% \| ([\d.]+)% \|"

rows = re.findall(ROW, (DOCS / "benchmarks.md").read_text(encoding="utf-8"), re.MULTILINE)
sizes, ours, theirs = zip(*(map(float, row) for row in rows), strict=True)
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "treegen", "font.family": "sans-serif"})
figure, axes = plt.subplots(figsize=(5.6, 3.2), layout="constrained")
for scores, name, colour in ((ours, "treegen --ensemble", "#0b6bcb"), (theirs, "emlearn's best forest", "#b3541e")):
    axes.plot(sizes, scores, "o-", color=colour, label=name)
    for size, score in zip(sizes, scores, strict=True):
        axes.annotate(f"{score:.1f}", (size, score), (0, 7), textcoords="offset points", ha="center", color=colour)
axes.set_xscale("log")
axes.set_xticks(sizes, [f"{size:.0f} KB" for size in sizes])
axes.minorticks_off()
axes.margins(0.08, 0.15)
axes.set(xlabel="flash on a Cortex-M4", ylabel="mean accuracy on 39 tables, %")
axes.spines[["top", "right"]].set_visible(False)
axes.legend(loc="lower right", frameon=False)
figure.savefig(DOCS / "budgets.svg", metadata={"Date": None})
