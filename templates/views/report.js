const LONGEST_MENU = 100, MOST_LINES = 1500, DAY = 86400000;
const byId = (id) => document.getElementById(id);
const tree = new TreeView(byId("tree"), data.nodes, data.depth);

byId("zoom-in").addEventListener("click", () => tree.zoomBy(1.25));
byId("zoom-out").addEventListener("click", () => tree.zoomBy(0.8));
byId("fit").addEventListener("click", () => tree.fit());
byId("fold").addEventListener("click", () => tree.foldBelow(1));
byId("unfold").addEventListener("click", () => tree.foldBelow(Infinity));

const inputs = data.fields.map(({ label, kind, choices }, position) => {
  const menu = kind === "category" && choices.length <= LONGEST_MENU, id = `field-${position}`;
  const input = Object.assign(element(menu ? "select" : "input"), { id });
  const options = choices.map(([value, text]) => new Option(text, value));
  byId("form").append(Object.assign(element("label", "", label), { htmlFor: id }), input);
  if (menu) {
    input.append(new Option("", ""), ...options);
  } else if (kind === "category") {
    const list = byId("form").appendChild(Object.assign(element("datalist"), { id: `${id}-choices` }));
    list.append(...options);
    input.setAttribute("list", list.id);
  } else if (kind !== "number") {
    Object.assign(input, { type: kind === "date" ? "date" : "datetime-local", step: 1 });
  }
  return input;
});

function answer() {
  const row = Object.fromEntries(data.fields.map(({ key, kind }, position) => (
    [key, kind === "date" || kind === "time" ? inputs[position].valueAsNumber / DAY : inputs[position].value])));
  let path = [], text, basis;
  try {
    text = String(globalThis.treegenAnswer(row));
    path = tree.highlight(globalThis.treegenLeaf(row));
    basis = `leaf ${path.at(-1).leaf}: ${path.at(-1).counts}`;
  } catch (error) {
    [text, basis] = ["No answer", error.message];
    tree.highlight();
  }
  show(text, basis, path);
}

function show(text, basis, path) {
  byId("answer").textContent = text;
  byId("basis").textContent = basis;
  byId("result").style.setProperty("--colour", path.at(-1)?.colour ?? "");
  byId("path").replaceChildren(...path.slice(1).map((node) => element("li", "", `${node.parent.title}: ${node.edge}`)));
}

function clear() {
  tree.highlight();
  if (inputs.length) show("?", "Fill in a field to see the path.", []);
  else answer();
}

byId("form").addEventListener("input", answer);
byId("form").addEventListener("reset", clear);
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  answer();
});
clear();

const source = () => data.sources[byId("language").value];

function showCode() {
  const lines = source().split("\n"), cut = lines.length > MOST_LINES;
  byId("code").textContent = lines.slice(0, MOST_LINES).join("\n");
  byId("code-note").textContent = cut ? `The first ${MOST_LINES} of ${lines.length - 1} lines. Copy takes them all.` : "";
}

byId("language").addEventListener("change", showCode);
byId("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(source());
    byId("code-note").textContent = "Copied.";
  } catch {
    byId("code").textContent = source();
    getSelection().selectAllChildren(byId("code"));
    byId("code-note").textContent = "The browser does not let this page copy. The code is selected; press Ctrl+C.";
  }
});
showCode();
