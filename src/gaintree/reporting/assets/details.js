// The panel beside the tree: the chosen node's rule, its rows and the splits that it could make.

function showDetails(parts) {
  byId("details").replaceChildren(...parts);
  byId("details").scrollTop = 0;
}

function nodeParts(card) {
  const title = element("h3", "", card.children.length ? card.title : answerOf(card));
  const size = say(_("{support} · {share} of the whole"), { ...card, share: percent(card.share) });
  const facts = remark(report.isRuleList ? size : [size, say(_("node {node}"), { node: card.id })].join(" · "));
  return [title, facts, element("h4", "", _("RULE")), ...ruleParts(card), ...(card.mix ? classParts(card) : meanParts(card))];
}

const answerOf = (card) => element("span", "", swatch(card.colour), card.answer);

function classParts(card) {
  const lines = classesAt(card);
  if (!lines.length) return [];
  const headings = { rows: report.hasRowWeights ? _("Weight") : _("Rows"), seen: _("In training") };
  if (differ(lines)) headings.expected = _("To expect");
  const parts = [element("h4", "", _("CLASSES")), classTable(lines, headings)];
  return differ(lines) && card.parent ? [...parts, whyTheyDiffer()] : parts;
}

function meanParts({ means: [seen, expected] }) {
  if (!expected) return [];
  return [element("p", "means", say(_("The mean in training was {seen}; expect {expected} on new rows."), { seen, expected }))];
}

function ruleParts(card) {
  if (!card.parent) return [element("p", "", _("All rows"))];
  const tests = testsOf(card);
  if (report.isRuleList && card.id > 1) tests.unshift(_("no earlier rule holds"));
  const line = (word, ...rest) => [element("dt", "", word), element("dd", "", ...rest)];
  const lines = tests.flatMap((test, place) => line(place ? _("and") : _("if"), test));
  const last = line(card.children.length ? _("so far") : _("then"), element("b", "", card.answer));
  return [element("dl", "rule", ...lines, ...last)];
}

function candidateParts({ candidates, children }) {
  if (!candidates?.length) {
    const lacksThem = children.length && !report.isRuleList;
    return lacksThem ? [remark(_("In a tree this large, candidate splits are kept only for the splits with the most rows."))] : [];
  }
  const ranked = candidates.toSorted((a, b) => b.merit - a.merit || b.isChosen - a.isChosen);
  const parts = [element("h4", "", _("CANDIDATE SPLITS")), candidateTable(ranked, report.candidateFigures, _("chosen"))];
  if (!ranked[0].isChosen) parts.push(remark(report.choiceRemark));
  if (ranked.some(({ hidesValues }) => hidesValues)) {
    parts.push(remark(_("… stands for a value that the model does not test. This page leaves those out, so that it can be shared.")));
  }
  return parts;
}

function candidateTable(ranked, headings, tag, nameOf = ({ text }) => text) {
  const rows = ranked.map((candidate) => {
    const { merit, figures, isChosen } = candidate;
    const share = merit / (ranked[0].merit || 1);
    const name = element("td", "", nameOf(candidate), isChosen ? element("span", "tag", tag) : "");
    name.append(bar([[isChosen ? "var(--accent)" : "var(--line)", share], ["none", 1 - share]]));
    return element("tr", "", name, ...figures.map((figure) => element("td", "number", figure)));
  });
  const titles = headings.map((title) => element("th", "number", title));
  return element("table", "plain candidates", element("tr", "", element("th", "", _("Split")), ...titles), ...rows);
}
