const tree = new TreeView((card) => showDetails([...nodeParts(card), ...candidateParts(card)]), remember);

/** Make a step that the browser's Back button undoes. */
function remember(card) {
  history.pushState({ card: card.id }, "");
}

function goTo(card) {
  remember(card);
  byId("tree").scrollIntoView();
  tree.choose(card, { focus: true });
}

for (const link of document.querySelectorAll("a[data-node]")) {
  link.onclick = (event) => {
    event.preventDefault();
    goTo(cards[Number(link.dataset.node) + report.isRuleList]);
  };
}

history.replaceState({ card: tree.chosen.id }, "");
window.addEventListener("popstate", ({ state }) => cards[state?.card] && tree.choose(cards[state.card]));
setUpForm(window.exportedModel, (ends) => tree.light(ends));
setUpPrint(setUpRules(goTo));
setUpCutoff(byId("cutoff-slider"));
for (const figure of document.querySelectorAll("[data-survival]")) figure.append(survivalChart(cards[figure.dataset.survival]));
