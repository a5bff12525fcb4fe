// What the page's other scripts share. Text from the table only ever enters as a text node.

const report = JSON.parse(document.getElementById("report-data").textContent);
const translations = new Map(Object.entries(report.translations));
const _ = (message) => translations.get(message) ?? message;
const byId = (id) => document.getElementById(id);

let cards;

function takeCards(records) {
  cards = records;
  cards.forEach((card, id) => {
    const parent = cards[card.parent];
    Object.assign(card, { id, parent, children: [], depth: parent ? parent.depth + 1 : 0 });
    parent?.children.push(card);
  });
}

takeCards(report.cards);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function coloured(made, colour) {
  if (colour) made.style.setProperty("--colour", colour);
  return made;
}

function say(phrase, values) {
  return phrase.replace(/\{(\w+)\}/g, (placeholder, name) => values[name]);
}

const amount = (number) => number.toLocaleString("en", { maximumFractionDigits: 2 });
const swatch = (colour) => coloured(element("i", "swatch"), colour);
const testsOf = (card) => card.rule.map((place) => report.tests[place]);

/** Says 0% or 100% only when it is so. */
function percent(share) {
  if (share > 1e-9 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1 - 1e-9) return ">99.9%";
  const points = 100 * share;
  const isTie = points % 1 === 0.25; // Python rounds it down, to the even digit
  return `${Number((isTie ? points - 0.05 : points).toFixed(1))}%`;
}

function bar(segments) {
  const made = element("span", "bar");
  for (const [colour, share] of segments) {
    if (share <= 0) continue;
    made.appendChild(coloured(element("i"), colour)).style.flexGrow = 1000 * share;
  }
  return made;
}

/** Per class at a card: its training rows, their share, and the share to expect on new rows. */
function classesAt({ mix }) {
  const total = mix.reduce((sum, [, rows]) => sum + rows, 0);
  return mix.map(([code, rows, expected = rows / total]) => ({ code, rows, seen: rows / total, expected }));
}

const differ = (lines) => lines.some(({ seen, expected }) => percent(seen) !== percent(expected));
const remark = (text) => element("p", "quiet", text);
const whyTheyDiffer = () =>
  remark(_("A group is chosen because its training rows stand out, which is partly chance. The figure expected on new rows corrects for that overfitting."));

/** The likeliest classes and the class of interest, with a column for each key of `headings`. */
function classTable(lines, headings) {
  const sorted = lines.toSorted((a, b) => b.expected - a.expected);
  const shown = sorted.filter(({ code }, place) => place < 8 || code === report.positive);
  const rows = shown.map((line) => {
    const [name, colour] = report.classes[line.code];
    const cells = Object.keys(headings).map((key) => element("td", "number", (key === "rows" ? amount : percent)(line[key])));
    return element("tr", "", element("td", "", swatch(colour), name), ...cells);
  });
  if (shown.length < lines.length) {
    const others = say(_("Other classes: {count}"), { count: amount(lines.length - shown.length) });
    rows.push(element("tr", "", element("td", "quiet", others)));
  }
  const titles = Object.values(headings).map((title) => element("th", "number", title));
  return element("table", "plain classes", element("tr", "", element("th"), ...titles), ...rows);
}
