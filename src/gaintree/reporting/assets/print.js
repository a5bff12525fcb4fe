// On paper nothing folds or scrolls, so the tree becomes an outline that runs over the pages.

function outlineRows() {
  const deepest = cards.reduce((most, { depth }) => Math.max(most, depth), 1);
  byId("outline").style.setProperty("--step", `${Math.min(14, 240 / deepest)}px`);
  const rows = document.createDocumentFragment();
  for (const card of inReadingOrder(() => true)) {
    const isLeaf = !card.children.length;
    const branch = element("td", "twig", card.parent ? (card.test ?? card.branch) : _("All rows"));
    branch.style.setProperty("--depth", card.depth);
    if (!report.isRuleList) branch.append(element("span", "quiet", " · ", say(_("node {node}"), { node: card.id })));
    const cells = [isLeaf ? answerOf(card) : "", bar(card.bar), card.lines.join(" · ")];
    rows.append(element("tr", isLeaf ? "end" : "", branch, ...cells.map((cell) => element("td", "", cell))));
  }
  return rows;
}

function setUpPrint(showEveryRule = () => {}) {
  let folded = null;

  function prepare() {
    if (folded) return;
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const details of folded) details.open = true;
    byId("outline").replaceChildren(outlineRows());
    showEveryRule(true);
  }

  function restore() {
    if (!folded) return;
    for (const details of folded) details.open = false;
    folded = null;
    byId("outline").replaceChildren();
    showEveryRule(false);
  }

  window.addEventListener("beforeprint", prepare);
  window.addEventListener("afterprint", restore);
  // Some browsers announce a print only in this way.
  const paper = matchMedia("print");
  paper.addEventListener("change", () => (paper.matches ? prepare() : restore()));
  if (paper.matches) prepare();
}
