// What the page's other scripts share. Text from the table only ever enters as a text node.

const report = JSON.parse(document.getElementById("report-data").textContent);
const { cards } = report;
const translations = new Map(Object.entries(report.translations));
const _ = (message) => translations.get(message) ?? message;
const byId = (id) => document.getElementById(id);

cards.forEach((card, id) => {
  const parent = cards[card.parent];
  Object.assign(card, { id, parent, children: [], depth: parent ? parent.depth + 1 : 0 });
  parent?.children.push(card);
});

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
  return `${Number((100 * share).toFixed(1))}%`;
}

function bar(segments) {
  const made = element("span", "bar");
  for (const [colour, share] of segments) {
    if (share <= 0) continue;
    made.appendChild(coloured(element("i"), colour)).style.flexGrow = 1000 * share;
  }
  return made;
}

/** A table of class shares, largest first, from [class, share, amount if any]. */
function classTable(shares) {
  const most = 8;
  const sorted = shares.filter(([, share]) => share > 0).sort((a, b) => b[1] - a[1]);
  const rows = sorted.slice(0, most).map(([code, share, weight]) => {
    const [name, colour] = report.classes[code];
    const figures = weight === undefined ? [percent(share)] : [amount(weight), percent(share)];
    const cells = figures.map((figure) => element("td", "number", figure));
    return element("tr", "", element("td", "", swatch(colour), name), ...cells);
  });
  if (sorted.length > most) {
    const others = say(_("{count} other classes"), { count: sorted.length - most });
    rows.push(element("tr", "", element("td", "quiet", others)));
  }
  return element("table", "plain", ...rows);
}
