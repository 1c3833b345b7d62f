// What the report of an ensemble adds: choosing a tree, and what each column adds to the row's score.
const MOST_AMOUNTS = 20;
const signed = (amount) => `${amount < 0 ? "−" : "+"}${Number(Math.abs(amount).toPrecision(4))}`;
let hasRow = !fields.length;

function describeTree() {
  byId("tree-title").textContent = shownTree.title;
  byId("legend").replaceChildren(...shownTree.legend.map(([colour, name]) => {
    const item = element("li"), swatch = element("i");
    swatch.style.background = colour;
    item.append(swatch, name);
    return item;
  }));
}

function chooseTree() {
  const chosen = data.trees[byId("tree-number").valueAsNumber - 1], frame = byId("tree").cloneNode();
  if (!chosen) return;
  frame.append(byId("links").cloneNode());
  byId("tree").replaceWith(frame);
  shownTree = chosen;
  tree = new TreeView(frame, chosen.nodes, chosen.depth);
  describeTree();
  if (hasRow) {
    answer();
    explain();
  }
}

/** Each step of a path changes the node's value, and that is put down to the column that the step tests. */
function contributions(row, score) {
  const amounts = data.columns.map(() => 0);
  globalThis.treegenLeaves(row).forEach((leaf, position) => {
    const { nodes, columns, values, score: first } = data.trees[position], place = score - first;
    if (place < 0 || place >= values[0].length) return;
    for (let node = leaf; node > 0; node = nodes[node][0]) {
      const parent = nodes[node][0];
      amounts[columns[parent]] += (values[node][place] - values[parent][place]) * data.unit;
    }
  });
  return amounts;
}

function amountRow(name, amount, largest) {
  const line = element("tr"), room = element("td");
  if (largest) {
    const width = 50 * Math.abs(amount) / largest, bar = room.appendChild(element("i", amount < 0 ? "negative" : ""));
    Object.assign(bar.style, { width: `${width}%`, marginLeft: `${amount < 0 ? 50 - width : 50}%` });
  }
  line.append(Object.assign(element("th", "", name), { scope: "row" }), element("td", "", signed(amount)), room);
  return line;
}

function clearAmounts() {
  byId("contributions-note").textContent = "Fill in a field under Try a row to see how its answer comes about.";
  byId("amounts").replaceChildren();
}

function explain() {
  if (fields.some(({ input }) => input.ariaInvalid === "true")) return clearAmounts();
  const row = Object.fromEntries(fields.map((field) => [field.key, understand(field, field.input.value).value]));
  const scores = data.isNumber ? [globalThis.treegenAnswer(row)] : globalThis.treegenScores(row);
  const noun = data.isNumber ? "answer" : "score", score = scores.indexOf(Math.max(...scores));
  const probabilities = globalThis.treegenProbabilities?.(row), label = data.classes[scores.length > 1 ? score : 1];
  byId("basis").textContent = probabilities ? `probability ${Math.max(...probabilities).toPrecision(4)}` : "";
  byId("result").style.removeProperty("--colour");

  const moved = contributions(row, score).map((amount, column) => [data.columns[column], amount])
    .filter(([, amount]) => amount).sort(([, one], [, other]) => Math.abs(other) - Math.abs(one));
  const total = (entries) => entries.reduce((sum, [, amount]) => sum + amount, 0), others = moved.slice(MOST_AMOUNTS);
  byId("contributions-note").textContent = `To the ${noun}${label === undefined ? "" : ` of class ${label}`}, for the row that you typed.`;
  byId("amounts").replaceChildren(
    ...moved.slice(0, MOST_AMOUNTS).map(([name, amount]) => amountRow(name, amount, Math.abs(moved[0][1]))),
    ...(others.length ? [amountRow(`${others.length} more`, total(others))] : []),
    amountRow("before any test", scores[score] - total(moved)),
    amountRow(noun, scores[score]),
  );
}

for (const event of ["input", "submit"]) {
  byId("form").addEventListener(event, () => {
    hasRow = true;
    explain();
  });
}
byId("form").addEventListener("reset", () => {
  hasRow = !fields.length;
  clearAmounts();
});
byId("tree-number").value = data.shown + 1;
byId("tree-number").addEventListener("input", chooseTree);
describeTree();
if (hasRow) explain();
else clearAmounts();
