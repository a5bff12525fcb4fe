// The panel beside the tree: the chosen node's rule, its rows and the splits that it could make.

function showDetails(parts) {
  byId("details").replaceChildren(...parts);
  byId("details").scrollTop = 0;
}

function nodeParts(card) {
  const title = element("h3", "", card.children.length ? card.title : answerOf(card));
  const size = say(_("{support} · {share} of the total"), { ...card, share: percent(card.share) });
  const facts = remark(report.isRuleList ? size : [size, say(_("node {node}"), { node: card.id })].join(" · "));
  return [title, facts, element("h4", "", _("RULE")), ...ruleParts(card), ...(card.mix ? classParts(card) : meanParts(card))];
}

const answerOf = (card) => element("span", "", swatch(card.colour), card.answer);

function classParts(card) {
  const lines = classesAt(card);
  if (!lines.length) return [];
  const headings = { rows: report.hasRowWeights ? _("Weight") : _("Rows"), seen: _("In training") };
  if (differ(lines)) headings.expected = _("Expected");
  const parts = [element("h4", "", _("CLASSES")), classTable(lines, headings)];
  return differ(lines) && card.parent ? [...parts, whyTheyDiffer()] : parts;
}

function meanParts(card) {
  if (card.evidence) return [element("h4", "", _("IN TRAINING")), ...card.evidence.map((line) => element("p", "", line)), survivalChart(card)];
  const [seen, expected] = card.means ?? [];
  if (!expected) return [];
  return [element("p", "means", say(_("The mean in training was {seen}; expect {expected} on new rows."), { seen, expected }))];
}

/** A card's survival curve in its band, and the whole table's as a dashed line. */
function survivalChart({ survival, parent }) {
  if (!survival) return "";
  const [line, band, end] = survival;
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS(byId("curves").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  };
  const place = ([time, share]) => [40 + 236 * time, 128 - 120 * share];
  const through = (points, name) => shape("polyline", { points: points.map(place).join(" "), class: name });
  const label = (x, y, anchor, text) => shape("text", { x, y, "text-anchor": anchor }, text);
  return shape(
    "svg",
    { class: "survival", viewBox: "0 0 280 148", role: "img", "aria-label": _("Survival curve") },
    ...[0, 0.5, 1].flatMap((share) => [through([[0, share], [1, share]], "grid"), label(35, 132 - 120 * share, "end", percent(share))]),
    through(band, "band"),
    parent ? through(cards[0].survival[0], "whole") : "",
    through(line, "line"),
    label(40, 144, "start", "0"),
    label(158, 144, "middle", report.target.length > 12 ? `${report.target.slice(0, 11)}…` : report.target),
    label(276, 144, "end", end),
  );
}

function ruleParts(card) {
  if (!card.parent) return [element("p", "", _("All rows"))];
  const tests = testsOf(card);
  if (report.isRuleList && card.id > 1) tests.unshift(_("no earlier rule matches"));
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
    parts.push(remark(_("… stands for a value that the model does not use. Such values are left out so that this page can be shared.")));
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
