// The panel beside the tree: the chosen node's rule, its rows and the splits that it could make.

function showDetails(card) {
  const parts = [element("h3", "", card.children.length ? card.title : answerOf(card))];
  parts.push(element("p", "quiet", say(words.support, { ...card, share: percent(card.share) })));
  parts.push(element("h4", "", words.rule), ...ruleParts(card));
  if (card.mix) {
    const total = card.mix.reduce((sum, [, weight]) => sum + weight, 0);
    const shares = card.mix.map(([code, weight]) => [code, weight / total, weight]);
    parts.push(element("h4", "", words.mix), classTable(shares));
  }
  if (card.candidates?.length) {
    parts.push(element("h4", "", words.candidates), candidateTable(card.candidates));
  } else if (card.children.length && !report.isRuleList) {
    parts.push(element("p", "quiet", words.no_candidates));
  }
  byId("details").replaceChildren(...parts);
}

const answerOf = (card) => element("span", "", swatch(card.colour), card.answer);

function ruleParts(card) {
  if (!card.parent) return [element("p", "", words.all_rows)];
  const tests = testsOf(card);
  if (report.isRuleList && card.id > 1) tests.unshift(words.no_earlier_rule);
  const line = (word, ...rest) => [element("dt", "", word), element("dd", "", ...rest)];
  const lines = tests.flatMap((test, place) => line(place ? words.and : words.if, test));
  const last = line(card.children.length ? words.so_far : words.then, element("b", "", card.answer));
  return [element("dl", "rule", ...lines, ...last)];
}

function candidateTable(candidates) {
  const best = Math.max(...candidates.map(({ score }) => score)) || 1;
  const rows = candidates.map(({ text, score, figures, isChosen }) => {
    const share = Math.max(0, score / best);
    const name = element("td", "", text, isChosen ? element("span", "tag", words.chosen) : "");
    name.append(bar([[isChosen ? "var(--accent)" : "var(--line)", share], ["none", 1 - share]]));
    return element("tr", "", name, ...figures.map((figure) => element("td", "number", figure)));
  });
  const titles = report.candidateFigures.map((title) => element("th", "number", title));
  const head = element("tr", "", element("th", "", words.split), ...titles);
  return element("table", "plain candidates", head, ...rows);
}
