const data = JSON.parse(document.getElementById("data").textContent);
const CARD = data.card, WIDTH = CARD + 92, COLUMN = WIDTH + 30, ROW = 66, HEIGHT = 56, TAG = 84, MARGIN = 16;
const shortTitles = new Map(Object.entries(data.short));
const LEAST_ZOOM = 0.04, READABLE = 0.45, MOST_ZOOM = 3, MANY_BRANCHES = 24;

function element(name, className = "", text = "") {
  return Object.assign(document.createElement(name), { className, textContent: text });
}

/** The tree, from left to right. Only the nodes that are in sight have elements, so size costs little. */
class TreeView {
  constructor(frame, cards, depth) {
    this.frame = frame;
    this.nodes = cards.map(([parent, edge, title, leaf, leaves, rows, detail, counts, colour, bar], id) => (
      { id, parent, edge, title, leaf, leaves, rows, detail, counts, colour, bar, children: [] }));
    for (const node of this.nodes) {
      node.parent = this.nodes[node.parent];
      node.depth = node.parent ? node.parent.depth + 1 : 0;
      node.place = node.parent ? node.parent.children.push(node) : 1;
    }
    this.current = this.nodes[0];
    this.path = new Set();
    this.elements = new Map();
    frame.style.setProperty("--card", `${CARD}px`);
    this.listen();
    this.foldBelow(depth);
  }

  /** Each leaf or folded node has a row of its own, and a parent is level with the middle of its children. */
  arrange() {
    this.shown = [];
    let rows = 0;
    for (const pending = [this.nodes[0]]; pending.length;) {
      const node = pending.pop();
      node.index = this.shown.push(node) - 1;
      node.x = node.depth * COLUMN;
      node.y = node.open ? 0 : rows++ * ROW;
      for (let i = node.open ? node.children.length : 0; i--;) pending.push(node.children[i]);
    }
    for (let i = this.shown.length; i--;) {
      const node = this.shown[i];
      if (node.open) node.y = (node.children[0].y + node.children.at(-1).y) / 2;
    }
    while (this.shown[this.current.index] !== this.current) this.current = this.current.parent;
  }

  draw() {
    const { clientWidth, clientHeight } = this.frame, { zoom } = this;
    const across = (x) => this.left + x * zoom, down = (y) => this.top + y * zoom;
    const inSight = (left, top, right, bottom) =>
      across(right) > 0 && across(left) < clientWidth && down(bottom) > 0 && down(top) < clientHeight;
    const stale = new Set(this.elements.keys()), links = [];
    for (const node of this.shown) {
      const { x, y, parent } = node, seen = inSight(x, y, x + WIDTH + TAG, y + HEIGHT), onPath = this.path.has(node);
      if (seen || node === this.current) {
        stale.delete(node);
        const item = this.elements.get(node) ?? this.create(node);
        item.style.transform = `translate(${across(x)}px, ${down(y)}px) scale(${zoom})`;
        item.classList.toggle("on-path", onPath);
        item.classList.toggle("current", node === this.current);
        if (!node.leaf) item.ariaExpanded = node.open;
        item.querySelector(".tag").hidden = node.open;
      }
      const crosses = parent && inSight(x - COLUMN, Math.min(y, parent.y), x + WIDTH, Math.max(y, parent.y) + HEIGHT);
      if (crosses && (seen || onPath || parent.children.length <= MANY_BRANCHES)) {
        const link = document.createElementNS(this.frame.firstChild.namespaceURI, "path");
        const start = across(parent.x + WIDTH), bend = across(x + 6), end = across(x + WIDTH - CARD);
        const from = down(parent.y + HEIGHT / 2), to = down(y + HEIGHT / 2);
        link.setAttribute("d", `M${start},${from}C${bend},${from} ${start},${to} ${bend},${to}H${end}`);
        link.style.stroke = onPath ? "var(--ink)" : `color-mix(in srgb, ${node.colour} 45%, #c3cad2)`;
        link.style.strokeWidth = Math.max(zoom * (1.4 + onPath + 7 * node.rows / (this.nodes[0].rows || 1)), 0.6);
        links.push(link);
      }
    }
    for (const node of stale) {
      this.elements.get(node).remove();
      this.elements.delete(node);
    }
    this.frame.firstChild.replaceChildren(...links);
    this.frame.setAttribute("aria-activedescendant", `node-${this.current.id}`);
  }

  create(node) {
    const item = element("div", node.leaf ? "node leaf" : "node"), edge = element("div", "edge");
    const card = element("div", "card"), bar = element("div", "bar");
    const tag = node.leaf ? `leaf ${node.leaf}` : `+ ${node.leaves.toLocaleString("en")} leaves`;
    for (const [colour, share] of node.bar) {
      Object.assign(bar.appendChild(element("i")).style, { background: colour, width: `${100 * share}%` });
    }
    if (node.parent) edge.append(element("span", "", node.edge));
    card.append(element("b", "", shortTitles.get(node.title) ?? node.title), bar, element("small", "", node.detail), element("span", "tag", tag));
    item.append(edge, card);
    item.style.setProperty("--colour", node.colour);
    const title = [node.parent && `${node.parent.title}: ${node.edge}`, node.title, node.counts].filter(Boolean).join("\n");
    Object.assign(item, { id: `node-${node.id}`, role: "treeitem", title, ariaLabel: title, ariaLevel: node.depth + 1 });
    Object.assign(item, { ariaPosInSet: node.place, ariaSetSize: node.parent?.children.length ?? 1 });
    card.addEventListener("click", () => this.toggle(node));
    this.elements.set(node, item);
    return this.frame.appendChild(item);
  }

  foldBelow(depth) {
    for (const node of this.nodes) node.open = !node.leaf && node.depth < depth;
    this.fit();
  }

  /** Show all that is unfolded or, if that takes a zoom below `least`, the part around `focus`. */
  fit(focus = this.nodes[0], least = LEAST_ZOOM) {
    this.arrange();
    const { clientWidth, clientHeight } = this.frame;
    const width = this.shown.reduce((most, node) => Math.max(most, node.x), 0) + CARD + TAG;
    const height = this.shown.at(-1).y + HEIGHT;
    const zoom = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height, 1.15);
    this.zoom = zoom >= least ? zoom : least < READABLE ? least : 0.75;
    this.left = Math.max((clientWidth - width * this.zoom) / 2, MARGIN) - (WIDTH - CARD) * this.zoom;
    this.top = clientHeight / 2 - (zoom < least ? focus.y + HEIGHT / 2 : height / 2) * this.zoom;
    this.reveal(focus);
  }

  /** Pan no further than it takes to see `node`. */
  reveal(node) {
    const within = (start, size, room) => Math.max(MARGIN - start, 0) || Math.min(room - MARGIN - start - size, 0);
    const left = node.parent ? node.x : WIDTH - CARD, width = node.x + WIDTH + TAG - left;
    this.left += within(this.left + left * this.zoom, width * this.zoom, this.frame.clientWidth);
    this.top += within(this.top + node.y * this.zoom, HEIGHT * this.zoom, this.frame.clientHeight);
    this.draw();
  }

  /** Fold or unfold `node`, which stays where it is on the screen. */
  toggle(node) {
    const before = node.y;
    this.current = node;
    node.open = !node.leaf && !node.open;
    this.arrange();
    this.top += (before - node.y) * this.zoom;
    this.reveal(node.open ? node.children[0] : node);
  }

  select(node) {
    this.reveal(this.current = node ?? this.current);
  }

  /** Mark the path to the node with this id, or none, and return its nodes from the root. */
  highlight(id) {
    const leaf = this.nodes[id], path = [];
    for (let node = leaf; node; node = node.parent) path.push(node);
    for (const node of this.opened ?? []) node.open = false;
    this.opened = path.slice(1).filter((node) => !node.open);
    for (const node of this.opened) node.open = true;
    this.path = new Set(path);
    this.fit(leaf, READABLE);
    return path.reverse();
  }

  zoomBy(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const change = Math.min(Math.max(this.zoom * factor, LEAST_ZOOM), MOST_ZOOM) / this.zoom;
    this.zoom *= change;
    this.panBy((x - this.left) * (1 - change), (y - this.top) * (1 - change));
  }

  panBy(x, y) {
    this.left += x;
    this.top += y;
    this.draw();
  }

  listen() {
    const { frame } = this;
    let grip;
    frame.addEventListener("pointerdown", (event) => { grip = event.isPrimary && event.button === 0 && event; });
    frame.addEventListener("pointermove", (event) => {
      if (!grip || !event.buttons || !event.isPrimary) return;
      const x = event.clientX - grip.clientX, y = event.clientY - grip.clientY;
      if (!frame.hasPointerCapture(event.pointerId) && Math.hypot(x, y) < 5) return;
      frame.setPointerCapture(event.pointerId); // from here on it is a drag, and ends in no click on a card
      grip = event;
      this.panBy(x, y);
    });
    addEventListener("pointerup", () => { grip = null; });
    frame.addEventListener("wheel", (event) => {
      const { left, top } = frame.getBoundingClientRect(), turn = event.deltaY * (event.deltaMode ? 30 : 1);
      event.preventDefault();
      this.zoomBy(Math.exp(-turn / 500), event.clientX - left, event.clientY - top);
    }, { passive: false });
    frame.addEventListener("keydown", (event) => {
      const action = !(event.ctrlKey || event.metaKey || event.altKey) && this.actionFor(event);
      if (!action) return;
      event.preventDefault();
      action();
    });
    addEventListener("resize", () => this.draw());
  }

  actionFor({ key, shiftKey }) {
    const node = this.current, step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[key];
    if (step && shiftKey) return () => this.panBy(80 * step[0], 80 * step[1]);
    return {
      ArrowUp: () => this.select(this.shown[node.index - 1]),
      ArrowDown: () => this.select(this.shown[node.index + 1]),
      ArrowLeft: () => (node.open ? this.toggle(node) : this.select(node.parent)),
      ArrowRight: () => (node.open ? this.select(node.children[0]) : this.toggle(node)),
      Home: () => this.select(this.shown[0]),
      End: () => this.select(this.shown.at(-1)),
      Enter: () => this.toggle(node),
      " ": () => this.toggle(node),
      "+": () => this.zoomBy(1.25),
      "=": () => this.zoomBy(1.25),
      "-": () => this.zoomBy(0.8),
      0: () => this.fit(node),
    }[key];
  }
}
