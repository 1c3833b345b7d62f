byId("zoom-in").addEventListener("click", () => tree.zoomBy(1.25));
byId("zoom-out").addEventListener("click", () => tree.zoomBy(0.8));
byId("fit").addEventListener("click", () => tree.fit());
byId("fold").addEventListener("click", () => tree.foldBelow(1));
byId("unfold").addEventListener("click", () => tree.foldBelow(Infinity));

const fields = data.form.fields.map((field, position) => {
  const { label, kind, choices } = field;
  const menu = kind === "category" && choices.length <= LONGEST_MENU, id = `field-${position}`;
  const input = Object.assign(element(menu ? "select" : "input"), { id });
  const understood = Object.assign(element("div", "note understood"), { id: `${id}-understood` });
  const options = choices.slice(0, MOST_CHOICES).map(([value, text]) => new Option(text, value));
  byId("form").append(Object.assign(element("label", "", label), { htmlFor: id }), input, understood);
  input.setAttribute("aria-describedby", understood.id);
  if (menu) {
    input.append(new Option("", ""), ...options);
  } else if (kind === "category") {
    const list = byId("form").appendChild(Object.assign(element("datalist"), { id: `${id}-choices` }));
    list.append(...options);
    input.setAttribute("list", list.id);
  } else if (kind === "date") {
    input.placeholder = "YYYY-MM-DD hh:mm";
  } else if (kind === "time") {
    input.placeholder = field.times === "m:s" ? "mm:ss" : "hh:mm:ss";
  }
  return { ...field, input, understood };
});

function answer() {
  const cells = [], problems = [];
  for (const field of fields) {
    const { input, understood } = field;
    try {
      const { value, shown } = understand(field, input.value);
      cells.push([field.key, value]);
      understood.textContent = `read as ${shown}`;
      input.ariaInvalid = false;
    } catch (error) {
      understood.textContent = `${input.value} ${error.message}`;
      input.ariaInvalid = true;
      problems.push(`${field.label}: ${understood.textContent}`);
    }
  }
  if (problems.length) {
    tree.highlight();
    show("No answer", problems[0], []);
    return;
  }
  const row = Object.fromEntries(cells), path = tree.highlight(globalThis.treegenLeaf(row));
  show(String(globalThis.treegenAnswer(row)), `leaf ${path.at(-1).leaf}: ${path.at(-1).counts}`, path);
}

function show(text, basis, path) {
  byId("answer").textContent = text;
  byId("basis").textContent = basis;
  byId("result").style.setProperty("--colour", path.at(-1)?.colour ?? "");
  byId("path").replaceChildren(...path.slice(1).map((node) => element("li", "", `${node.parent.title}: ${node.edge}`)));
}

function clear() {
  tree.highlight();
  for (const { input, understood } of fields) {
    understood.textContent = "";
    input.ariaInvalid = false;
  }
  if (fields.length) show("?", "Fill in a field to see the path.", []);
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
