// The table of rules, which sorts, filters, and grows a page at a time.

/** Text as the filter compares it, so that `tenure ≤ 1` and `Tenure<=1` are alike. */
const searchable = (text) =>
  text.normalize("NFKC").toLowerCase().replaceAll("≤", "<=").replaceAll("≥", ">=").replaceAll("≠", "!=").replaceAll("−", "-").replaceAll(" ", "");

/** The lower end of a range as the tree's branch has it: `1 < tenure <= 15` gives `tenure > 1`. */
const lowerEnd = (test) => test.replace(/^(.+?) <(=?) (.+) <.*/, "$3 >$2 $1");

/** Returns a function that shows every rule for print, or goes back. */
function setUpRules(onShow) {
  const page = 15;
  const and = " " + _("and") + " ";
  const rules = report.rules.map((rule) => {
    const card = cards[rule.card];
    const tests = testsOf(card);
    const text = tests.join(and) || (cards.length > 1 ? _("otherwise") : _("All rows"));
    const words = searchable([text, ...tests.map(lowerEnd), card.answer].join("\n"));
    return { ...rule, ...rule.figures, card, answer: card.answer, number: card.id, tests, text, words, length: tests.length };
  });
  const headers = [...document.querySelectorAll("#rules th[data-key]")];
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  let limit = page;
  let isWhole = false;

  function rowOf(rule) {
    const link = element("button", "link", rule.number);
    link.ariaLabel = say(report.isRuleList ? _("Show rule {number} in the tree") : _("Show node {number} in the tree"), rule);
    link.onclick = () => onShow(rule.card);
    const joined = rule.tests.flatMap((test) => [
      element("span", "and", and),
      element("span", "test", test),
    ]);
    return element(
      "tr",
      "",
      element("td", "number", link),
      element("td", "tests", ...(joined.length ? joined.slice(1) : [rule.text])),
      element("td", "answer", answerOf(rule.card)),
      ...[amount(rule.rows), ...rule.figureTexts].map((figure) => element("td", "number", figure)),
    );
  }

  function draw() {
    const sought = isWhole ? "" : searchable(byId("rule-filter").value);
    const found = rules.filter(({ words }) => words.includes(sought));
    const rows = found.slice(0, isWhole ? Infinity : limit).map(rowOf);
    document.querySelector("#rules tbody").replaceChildren(...rows);
    const counts = { shown: amount(rows.length), count: amount(found.length) };
    byId("rule-count").textContent = say(_("Showing {shown} of {count}"), counts);
    byId("more-rules").hidden = found.length <= limit;
  }

  function sortBy(header) {
    const { key, first } = header.dataset;
    const reversed = first === "ascending" ? "descending" : "ascending";
    const order = header.ariaSort === first ? reversed : first;
    for (const other of headers) other.ariaSort = other === header ? order : null;
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
    const sign = order === "ascending" ? 1 : -1;
    rules.sort((a, b) => sign * compare(a[key], b[key]) || a.number - b.number);
    draw();
  }

  for (const header of headers) header.firstElementChild.onclick = () => sortBy(header);
  byId("rule-filter").oninput = draw;
  byId("more-rules").onclick = () => {
    limit *= 3;
    draw();
  };
  sortBy(headers.find(({ dataset }) => dataset.key === (report.isRuleList ? "number" : "rows")));
  return (whole) => {
    isWhole = whole;
    draw();
  };
}
