// The panel beside the tree: the chosen node's rule, its rows and the splits that it could make.

function showDetails(card) {
  const parts = [element("h3", "", card.children.length ? card.title : answerOf(card))];
  parts.push(element("p", "quiet", say(_("{support} · {share} of the whole"), { ...card, share: percent(card.share) })));
  parts.push(element("h4", "", _("RULE")), ...ruleParts(card));
  if (card.mix) {
    const total = card.mix.reduce((sum, [, weight]) => sum + weight, 0);
    const shares = card.mix.map(([code, weight]) => [code, weight / total, weight]);
    parts.push(element("h4", "", _("CLASSES")), classTable(shares));
  }
  if (card.candidates?.length) {
    parts.push(element("h4", "", _("CANDIDATE SPLITS")), candidateTable(card.candidates));
  } else if (card.children.length && !report.isRuleList) {
    parts.push(element("p", "quiet", _("In a tree this large, candidate splits are kept only for the splits with the most rows.")));
  }
  byId("details").replaceChildren(...parts);
}

const answerOf = (card) => element("span", "", swatch(card.colour), card.answer);

function ruleParts(card) {
  if (!card.parent) return [element("p", "", _("All rows"))];
  const tests = testsOf(card);
  if (report.isRuleList && card.id > 1) tests.unshift(_("no earlier rule holds"));
  const line = (word, ...rest) => [element("dt", "", word), element("dd", "", ...rest)];
  const lines = tests.flatMap((test, place) => line(place ? _("and") : _("if"), test));
  const last = line(card.children.length ? _("so far") : _("then"), element("b", "", card.answer));
  return [element("dl", "rule", ...lines, ...last)];
}

function candidateTable(candidates) {
  const best = Math.max(...candidates.map(({ score }) => score)) || 1;
  const rows = candidates.map(({ text, score, figures, isChosen }) => {
    const share = Math.max(0, score / best);
    const name = element("td", "", text, isChosen ? element("span", "tag", _("chosen")) : "");
    name.append(bar([[isChosen ? "var(--accent)" : "var(--line)", share], ["none", 1 - share]]));
    return element("tr", "", name, ...figures.map((figure) => element("td", "number", figure)));
  });
  const titles = report.candidateFigures.map((title) => element("th", "number", title));
  const head = element("tr", "", element("th", "", _("Split")), ...titles);
  return element("table", "plain candidates", head, ...rows);
}
