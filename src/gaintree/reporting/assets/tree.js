// The tree, from left to right. Only unfolded cards are laid out or put in the page.

const CARD = { bend: 44, gap: 8, indent: 28 }; // TreeView measures the width and the height
const LEGIBLE = 0.72;
const FAINT = 0.55;
const MOST_CARDS_AROUND_A_PATH = 40;
const MOST_NEW_LEAVES_SHOWN = 8;

function inReadingOrder(isOpen) {
  const found = [];
  for (const todo = [cards[0]]; todo.length; ) {
    const card = todo.pop();
    found.push(card);
    if (isOpen(card)) for (const child of card.children.toReversed()) todo.push(child);
  }
  return found;
}

/** A rule list runs down from its first card, with each rule's conditions beside its answer. */
function layOutList(shown) {
  shown.forEach((card, place) => {
    card.x = place ? CARD.indent + card.wordsWidth : 0;
    card.y = place * (CARD.height + CARD.gap);
  });
}

function layOutTree(shown) {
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
    card.outline = [[-card.wordsHeight, CARD.height], ...below];
  }
  for (const card of shown) {
    card.x = card.depth * (CARD.width + CARD.bend);
    card.y = card.parent ? card.parent.y + card.y : 0;
  }
}

const areaOfCard = ({ x, y, wordsWidth, wordsHeight }) => ({
  left: x - wordsWidth,
  top: y - wordsHeight,
  right: x + CARD.width + 22,
  bottom: y + CARD.height,
});
const textOf = ({ branch, title, lines }) => [branch, title, ...lines].filter(Boolean).join("\n");
const areaOf = (some) => around([...some].map(areaOfCard));

class TreeView {
  #lit = new Set();

  constructor(onChoose, onClick) {
    Object.assign(this, { onChoose, onClick });
    // A press on the frame would take the focus, and with it the keys, away from the tree.
    byId("frame").addEventListener("mousedown", (event) => event.preventDefault());
    this.viewport = new Viewport(byId("frame"), byId("canvas"), () => this.chosen.box.focus({ preventScroll: true }));
    this.#measure();
    byId("cards").addEventListener("click", (event) => this.#click(event));
    byId("cards").addEventListener("keydown", (event) => this.#press(event));
    byId("zoom-in").onclick = () => this.#zoom(1.25);
    byId("zoom-out").onclick = () => this.#zoom(0.8);
    byId("fit").onclick = () => this.viewport.fit(areaOf(this.shown));
    byId("unfold").onclick = () => this.#openWhere(() => true);
    byId("fold").onclick = () => this.#openWhere((card) => !card.parent);
    this.chosen = cards[0];
    this.#openWhatFits();
  }

  /** All cards get the size that the wordiest needs, in the reader's own language and fonts. */
  #measure() {
    // Digits are equally wide, so one sample serves all the cards that differ only in theirs.
    const shapes = cards.map((card) => textOf(card).replace(/\d/g, "0"));
    const wordings = new Map(shapes.map((shape, id) => [shape, cards[id]]));
    const samples = new Map([...wordings].map(([shape, card]) => [shape, this.#boxOf(card)]));
    const holder = byId("canvas").appendChild(element("div"));
    for (const sample of samples.values()) holder.append(sample);
    const setSize = (name, size) => byId("canvas").style.setProperty(`--${name}`, `${size}px`);
    for (const [name, measure, least] of [["width", "offsetWidth", 180], ["height", "offsetHeight", 60]]) {
      holder.style.setProperty(`--${name}`, "max-content");
      CARD[name] = [...holder.children].reduce((most, box) => Math.max(most, box[measure] + 1), least);
      holder.style.removeProperty(`--${name}`);
      setSize(name, CARD[name]);
    }
    const room = (byId("frame").clientWidth - 32) / LEGIBLE - CARD.indent - CARD.width - 22;
    const wordsWidth = report.isRuleList ? Math.max(180, Math.min(480, room)) : 0;
    setSize("words", wordsWidth);
    for (const card of cards) {
      card.wordsHeight = report.isRuleList ? 0 : samples.get(shapes[card.id]).firstChild.offsetHeight + 2;
      card.wordsWidth = card.parent ? wordsWidth : 0;
    }
    holder.remove();
  }

  #zoom(factor) {
    this.viewport.zoomOn(areaOfCard(this.chosen), factor);
  }

  /** Show the cards that `change` puts in place. Each inherits from the one that had its branch. */
  replace(change) {
    const [root] = cards;
    change();
    for (const card of cards) card.isOpen = card.children.length > 0 && card.leaves <= MOST_NEW_LEAVES_SHOWN;
    const heirs = new Map([[root, cards[0]]]);
    for (const [old, heir] of heirs) {
      heir.isOpen = heir.children.length > 0 && (old.isOpen || !old.children.length || old === this.chosen);
      old.children.forEach((child, branch) => heir.children[branch] && heirs.set(child, heir.children[branch]));
    }
    let old = this.chosen;
    while (!heirs.has(old)) old = old.parent;
    this.chosen = heirs.get(old);
    this.#measure();
    this.#draw();
    const isLegible = this.viewport.scaleToFit(areaOf(this.shown)) >= LEGIBLE;
    this.viewport.fit(areaOf(isLegible ? this.shown : [this.chosen, ...this.chosen.children]), LEGIBLE);
    this.choose(this.chosen);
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
    this.shown = inReadingOrder((card) => card.isOpen);
    (report.isRuleList ? layOutList : layOutTree)(this.shown);
    return this.shown;
  }

  #draw() {
    const boxes = document.createDocumentFragment();
    const curves = document.createDocumentFragment();
    for (const card of this.#place()) {
      const box = boxes.appendChild((card.box ??= this.#boxOf(card)));
      box.style.translate = `${card.x}px ${card.y}px`;
      box.classList.toggle("lit", this.#lit.has(card));
      box.classList.remove("on-path");
      if (card.children.length) {
        box.ariaExpanded = Boolean(card.isOpen);
        box.lastChild.textContent = card.isOpen ? "−" : `+${amount(card.leaves)}`;
      }
      if (card.parent) curves.append((card.curve = this.#curveTo(card)));
    }
    for (const { curve } of this.#lit) if (curve?.parentNode === curves) curves.appendChild(curve).classList.add("lit");
    this.viewport.landmarks = this.shown.map(areaOfCard);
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
      ...card.lines.map((line) => element("small", "", line)),
    );
    if (card.children.length) box.appendChild(element("span", "toggle")).ariaHidden = true;
    Object.assign(box, { role: "treeitem", ariaLevel: card.depth + 1, tabIndex: -1, title: textOf(card) });
    box.dataset.card = card.id;
    if (card.shade) box.style.background = card.shade;
    box.classList.toggle("shaded", Boolean(card.shade));
    return coloured(box, card.colour);
  }

  #curveTo(card) {
    const curve = document.createElementNS(byId("curves").namespaceURI, "path");
    const x = card.parent.x + CARD.width;
    const [from, to] = [card.parent.y + CARD.height / 2, card.y + CARD.height / 2];
    const turn = x + CARD.bend / 2;
    const elbow = `M${CARD.indent / 2} ${CARD.height}V${to}H${CARD.indent}`;
    const bend = `M${x} ${from}C${turn} ${from} ${turn} ${to} ${x + CARD.bend} ${to}`;
    curve.setAttribute("d", report.isRuleList ? elbow : bend);
    curve.setAttribute("stroke-width", report.isRuleList ? 1.5 : 1.5 + 6 * card.share);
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
    if (card !== this.chosen) this.onClick(card);
    if (target.matches(".toggle") || detail === 2) this.#toggle(card);
    this.choose(card, { focus: true, least: 0 });
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const card = this.chosen;
    const column = this.shown.filter((other) => other.depth === card.depth);
    const go = (other) => other && this.choose(other, { focus: true, least: FAINT });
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
      "+": () => this.#zoom(1.25),
      "=": () => this.#zoom(1.25),
      "-": () => this.#zoom(0.8),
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

  /** The view zooms in on the card if its scale is below `least`. */
  choose(card, { focus = false, least = LEGIBLE } = {}) {
    if (!card.box?.isConnected) {
      this.#openTo([card]);
      this.#draw();
    }
    Object.assign(this.chosen.box, { ariaSelected: false, tabIndex: -1 });
    Object.assign(card.box, { ariaSelected: true, tabIndex: 0 });
    this.chosen = card;
    this.#markPath();
    if (this.viewport.scale < least) this.viewport.fit(areaOfCard(card));
    this.viewport.reveal(areaOfCard(card));
    if (focus) card.box.focus({ preventScroll: true });
    this.onChoose(card);
  }

  #markPath() {
    for (const marked of byId("canvas").querySelectorAll(".on-path")) marked.classList.remove("on-path");
    for (let card = this.chosen; card; card = card.parent) {
      card.box.classList.add("on-path");
      if (card.parent) byId("curves").appendChild(card.curve).classList.add("on-path");
    }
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
    if (!ends.length) return this.choose(this.chosen, { least: 0 });
    this.viewport.fit(areaOf(this.#lit), FAINT);
    this.choose(ends[0], { least: FAINT });
  }
}
