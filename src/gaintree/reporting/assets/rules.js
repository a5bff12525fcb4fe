// The table of rules, which sorts, filters, and grows a page at a time.

/** Returns a function that shows every rule for print, or goes back. */
function setUpRules(onShow) {
  const page = 15;
  const and = " " + _("and") + " ";
  const rules = report.rules.map((rule, place) => {
    const card = cards[rule.card];
    const tests = testsOf(card);
    const text = tests.join(and) || (cards.length > 1 ? _("otherwise") : _("All rows"));
    return { ...rule, ...rule.figures, card, answer: card.answer, number: place + 1, tests, text, length: tests.length };
  });
  const headers = [...document.querySelectorAll("#rules th[data-key]")];
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  let limit = page;
  let isWhole = false;

  function rowOf(rule) {
    const link = element("button", "link", rule.number);
    link.ariaLabel = say(_("Show rule {number} in the tree"), rule);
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
    const sought = isWhole ? "" : byId("rule-filter").value.trim().toLowerCase();
    const found = rules.filter(({ text, answer }) => `${text}\n${answer}`.toLowerCase().includes(sought));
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
