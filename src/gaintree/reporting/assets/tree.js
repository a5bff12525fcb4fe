// The tree, from left to right. Only unfolded cards are laid out or put in the page.

const CARD = { width: 164, height: 60, bend: 48, line: 15, gap: 8 };
const LEGIBLE = 0.72;
const MOST_CARDS_AROUND_A_PATH = 40;

function layOut(shown, branchWidth) {
  // Subtrees are pushed together until their outlines touch; a parent is centred on its children.
  for (const card of shown.toReversed()) {
    const family = card.isOpen ? card.children : [];
    const outline = [];
    for (const child of family) {
      const gaps = child.outline.slice(0, outline.length).map(([top], i) => outline[i][1] - top);
      child.y = gaps.reduce((a, b) => Math.max(a, b), gaps[0] ?? 0) + CARD.gap;
      child.outline.forEach(([top, bottom], i) => {
        outline[i] = [outline[i]?.[0] ?? top + child.y, bottom + child.y];
      });
      child.outline = null;
    }
    const middle = family.length ? (family[0].y + family.at(-1).y) / 2 : 0;
    for (const child of family) child.y -= middle;
    const below = outline.map(([top, bottom]) => [top - middle, bottom - middle]);
    card.outline = [[branchWidth ? 0 : -card.wordsHeight, CARD.height], ...below];
  }
  for (const card of shown) {
    card.x = card.depth * (CARD.width + CARD.bend + branchWidth);
    card.y = card.parent ? card.parent.y + card.y : 0;
  }
}

function areaOf(some) {
  const area = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const { x, y, wordsHeight } of some) {
    area.left = Math.min(area.left, x);
    area.right = Math.max(area.right, x + CARD.width + 22);
    area.top = Math.min(area.top, y - wordsHeight);
    area.bottom = Math.max(area.bottom, y + CARD.height);
  }
  return area;
}

class TreeView {
  #lit = new Set();

  constructor(onChoose) {
    this.onChoose = onChoose;
    this.viewport = new Viewport(byId("frame"), byId("canvas"));
    // A rule's conditions are long, so they stand beside its card and not above it.
    this.branchWidth = report.isRuleList ? 360 : 0;
    for (const card of cards) {
      const narrowWidth = card.branch.replace(/[\u2e80-\uffef]/g, "xx").length;
      card.wordsHeight = CARD.line * Math.min(2, Math.ceil(narrowWidth / 22)) + 2;
    }
    byId("cards").addEventListener("click", (event) => this.#click(event));
    byId("cards").addEventListener("keydown", (event) => this.#press(event));
    byId("zoom-in").onclick = () => this.viewport.zoom(1.25);
    byId("zoom-out").onclick = () => this.viewport.zoom(0.8);
    byId("fit").onclick = () => this.viewport.fit(areaOf(this.shown), 0.001);
    byId("unfold").onclick = () => this.#openWhere(() => true);
    byId("fold").onclick = () => this.#openWhere((card) => !card.parent);
    this.chosen = cards[0];
    this.#openWhatFits();
  }

  /** Open the heaviest splits first, for as long as the tree stays legible in its frame. */
  #openWhatFits() {
    const splits = cards.filter((card) => card.children.length).sort((a, b) => b.share - a.share);
    for (const card of splits.slice(0, 40)) {
      card.isOpen = !card.parent || card.parent.isOpen;
      if (!card.parent) continue;
      card.isOpen &&= cards.length <= 9 || this.viewport.scaleToFit(areaOf(this.#place())) >= LEGIBLE;
    }
    this.#openWhere((card) => card.isOpen);
  }

  #openWhere(isOpen) {
    for (const card of cards) card.isOpen = card.children.length > 0 && isOpen(card);
    this.#draw();
    this.viewport.fit(areaOf(this.shown), LEGIBLE);
    this.choose(this.shown.includes(this.chosen) ? this.chosen : cards[0]);
  }

  #place() {
    this.shown = [];
    for (const todo = [cards[0]]; todo.length; ) {
      const card = todo.pop();
      this.shown.push(card);
      if (card.isOpen) for (const child of card.children.toReversed()) todo.push(child);
    }
    layOut(this.shown, this.branchWidth);
    return this.shown;
  }

  #draw() {
    const boxes = document.createDocumentFragment();
    const curves = document.createDocumentFragment();
    const onTop = [];
    for (const card of this.#place()) {
      const box = boxes.appendChild((card.box ??= this.#boxOf(card)));
      box.style.translate = `${card.x}px ${card.y}px`;
      box.classList.toggle("lit", this.#lit.has(card));
      if (card.children.length) {
        box.ariaExpanded = Boolean(card.isOpen);
        box.lastChild.textContent = card.isOpen ? "−" : `+${amount(card.leaves)}`;
      }
      if (card.parent) curves.append(this.#curveTo(card));
      if (card.parent && this.#lit.has(card)) onTop.push(curves.lastChild);
    }
    for (const curve of onTop) curves.appendChild(curve).classList.add("lit");
    byId("cards").replaceChildren(boxes);
    byId("curves").replaceChildren(curves);
  }

  #boxOf(card) {
    const box = element(
      "div",
      card.children.length ? "card" : "card leaf",
      element("span", "branch", element("span", "", card.branch)),
      element("b", "", card.title),
      bar(card.bar),
      element("small", "", card.detail),
    );
    if (card.children.length) box.appendChild(element("span", "toggle")).ariaHidden = true;
    const title = [card.branch, card.title, card.detail].filter(Boolean).join("\n");
    Object.assign(box, { role: "treeitem", ariaLevel: card.depth + 1, tabIndex: -1, title });
    box.dataset.card = card.id;
    return coloured(box, card.colour);
  }

  #curveTo(card) {
    const curve = document.createElementNS(byId("curves").namespaceURI, "path");
    const x = card.parent.x + CARD.width;
    const [from, to] = [card.parent.y + CARD.height / 2, card.y + CARD.height / 2];
    const turn = x + CARD.bend / 2;
    curve.setAttribute("d", `M${x} ${from}C${turn} ${from} ${turn} ${to} ${x + CARD.bend} ${to}`);
    curve.setAttribute("stroke-width", 1.5 + 6 * card.share);
    return curve;
  }

  /** Fold or unfold a card, which stays where it is on the screen. */
  #toggle(card) {
    if (!card.children.length) return;
    const before = card.y;
    card.isOpen = !card.isOpen;
    this.#draw();
    this.viewport.pan(0, (before - card.y) * this.viewport.scale);
    if (card.isOpen) this.viewport.reveal(areaOf(card.children));
  }

  #click({ target, detail }) {
    const card = cards[target.closest(".card")?.dataset.card];
    if (!card) return;
    if (target.matches(".toggle") || detail === 2) this.#toggle(card);
    this.choose(card, { focus: true });
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const card = this.chosen;
    const column = this.shown.filter((other) => other.depth === card.depth);
    const go = (other) => other && this.choose(other, { focus: true });
    const toggle = () => {
      this.#toggle(card);
      go(card);
    };
    const action = {
      ArrowUp: () => go(column[column.indexOf(card) - 1]),
      ArrowDown: () => go(column[column.indexOf(card) + 1]),
      ArrowLeft: () => go(card.parent),
      ArrowRight: () => go(card.children[0]),
      Home: () => go(cards[0]),
      Enter: toggle,
      " ": toggle,
      "+": () => this.viewport.zoom(1.25),
      "=": () => this.viewport.zoom(1.25),
      "-": () => this.viewport.zoom(0.8),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Unfold down to some cards, and return them with all their ancestors. */
  #openTo(ends) {
    const path = new Set(ends);
    for (const { parent } of path) {
      if (!parent) continue;
      parent.isOpen = true;
      path.add(parent);
    }
    return path;
  }

  choose(card, { focus = false } = {}) {
    if (!card.box?.isConnected) {
      this.#openTo([card]);
      this.#draw();
    }
    Object.assign(this.chosen.box, { ariaSelected: false, tabIndex: -1 });
    Object.assign(card.box, { ariaSelected: true, tabIndex: 0 });
    this.chosen = card;
    this.viewport.reveal(areaOf([card]));
    if (focus) card.box.focus({ preventScroll: true });
    this.onChoose(card);
  }

  /** Light the paths to the cards at which a row ended, the heaviest first. */
  light(ends) {
    // Among many open branches a path would be too spread out to follow.
    if (ends.length && this.shown.length > MOST_CARDS_AROUND_A_PATH) {
      for (const card of cards) card.isOpen = false;
    }
    this.#lit = this.#openTo(ends);
    byId("canvas").classList.toggle("tracing", ends.length > 0);
    this.#draw();
    if (!ends.length) return;
    this.viewport.fit(areaOf(this.#lit), 0.55);
    this.choose(ends[0]);
  }
}
