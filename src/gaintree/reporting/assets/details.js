// The panel beside the tree: the chosen node's rule, its rows and the splits that it could make.

function showDetails(card) {
  const parts = [element("h3", "", card.children.length ? card.title : answerOf(card))];
  const node = card.id - report.isRuleList;
  const size = say(_("{support} · {share} of the whole"), { ...card, share: percent(card.share) });
  parts.push(remark(node < 0 ? size : [size, say(_("node {node}"), { node })].join(" · ")));
  parts.push(element("h4", "", _("RULE")), ...ruleParts(card), ...(card.mix ? classParts(card) : meanParts(card)));
  if (card.candidates?.length) {
    parts.push(element("h4", "", _("CANDIDATE SPLITS")), ...candidateParts(card.candidates));
  } else if (card.children.length && !report.isRuleList) {
    parts.push(element("p", "quiet", _("In a tree this large, candidate splits are kept only for the splits with the most rows.")));
  }
  byId("details").replaceChildren(...parts);
  byId("details").scrollTop = 0;
}

const answerOf = (card) => element("span", "", swatch(card.colour), card.answer);

function classParts(card) {
  const lines = classesAt(card);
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

function candidateParts(candidates) {
  const ranked = candidates.toSorted((a, b) => b.merit - a.merit || b.isChosen - a.isChosen);
  const rows = ranked.map(({ text, merit, figures, isChosen }) => {
    const share = merit / (ranked[0].merit || 1);
    const name = element("td", "", text, isChosen ? element("span", "tag", _("chosen")) : "");
    name.append(bar([[isChosen ? "var(--accent)" : "var(--line)", share], ["none", 1 - share]]));
    return element("tr", "", name, ...figures.map((figure) => element("td", "number", figure)));
  });
  const titles = report.candidateFigures.map((title) => element("th", "number", title));
  const head = element("tr", "", element("th", "", _("Split")), ...titles);
  const table = element("table", "plain candidates", head, ...rows);
  return ranked[0].isChosen ? [table] : [table, element("p", "quiet", report.choiceRemark)];
}
