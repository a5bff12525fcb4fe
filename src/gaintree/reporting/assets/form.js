// Trying a row. The answer comes from the JavaScript export, not from logic of the page's own.

/** A date with the year first, as ISO writes it; null if it is no such date. */
function dateText(text) {
  const marked = text.replace(/^(\d+)年(\d+)月(\d+)日/, "$1-$2-$3");
  const pattern = /^([1-9]\d{3})([-/.])(\d\d?)\2(\d\d?)(?:[T ]([01]?\d|2[0-3])(:[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:\d\d)?))?$/;
  const [, year, , month, day, hour = "0", rest = ":00"] = pattern.exec(marked) ?? [];
  const exists = new Date(Date.UTC(year, month - 1, day)).getUTCMonth() === month - 1;
  const padded = (part) => part.padStart(2, "0");
  return exists ? `${year}-${padded(month)}-${padded(day)}T${padded(hour)}${rest}` : null;
}

function needOf(field) {
  if (field.kind === "date") return say(_("{label} needs a valid date, such as 2024-03-05."), field);
  if (field.kind === "time") return say(_("{label} needs a time, such as 17:30."), field);
  const example = field.hasDecimalComma ? "1234,5" : "1234.5";
  return say(_("{label} needs a plain number, such as {example}."), { ...field, example });
}

/** What to expect of a row, beside its leaf's training rows and the model's weighted figures. */
function chanceParts(probabilities, ends) {
  const free = probabilities.map((chance, code) => chance / (report.classFactors?.[code] || 1));
  const total = free.reduce((sum, chance) => sum + chance);
  const own = new Map(ends.length > 1 ? [] : classesAt(ends[0]).map((line) => [line.code, line]));
  const lines = probabilities
    .map((weighted, code) => ({ code, weighted, expected: free[code] / total, seen: 0, ...own.get(code) }))
    .filter(({ code, weighted }) => weighted > 0 || code === report.positive);
  const showsSeen = ends.length === 1 && differ(lines);
  const headings = { ...(showsSeen && { seen: _("In training") }), expected: _("Expected") };
  const remarks = showsSeen ? [whyTheyDiffer()] : [];
  if (report.classFactors) {
    headings.weighted = _("Weighted");
    remarks.push(remark(_("The prediction follows the weighted figures, which include the class weights and are not shares of rows.")));
  }
  return [classTable(lines, headings), ...remarks];
}

function setUpForm(model, onTrace) {
  const mostPaths = 12;
  const form = byId("try");
  const controls = report.fields.map((field, place) => byId(`field-${place}`));

  /** Null for a missing value, and undefined for one that is refused. */
  function cellOf(field, control) {
    const text = control.value.trim();
    if (text === "") return null;
    if (field.values) return field.values[text];
    // The export reads the training table's own spellings. Failing those, it gets a plain one.
    const plain = text.normalize("NFKC").replace("−", "-");
    return [text, plain, field.kind === "date" && dateText(plain)].find((cell) => cell && isReadable(field, cell));
  }

  function isReadable({ name }, cell) {
    try {
      model.trace({ [name]: cell });
      return true;
    } catch {
      return false;
    }
  }

  function show(parts, ends) {
    byId("result").replaceChildren(...parts);
    onTrace(ends.slice(0, mostPaths));
  }

  function answer(event) {
    event.preventDefault();
    const cells = report.fields.map((field, place) => cellOf(field, controls[place]));
    controls.forEach((control, place) => (control.ariaInvalid = cells[place] === undefined));
    const refused = report.fields.filter((field, place) => cells[place] === undefined);
    if (refused.length) return show(refused.map((field) => element("p", "problem", needOf(field))), []);
    const traced = model.trace(Object.fromEntries(report.fields.map(({ name }, place) => [name, cells[place]])));
    const heaviestFirst = traced.nodes.toSorted((a, b) => b[1] - a[1]);
    const ends = heaviestFirst.map(([node]) => cards[node + Number(report.isRuleList)]);
    const [name, colour] = traced.probabilities
      ? report.classes[model.classes.indexOf(traced.label)]
      : [ends[0].answer, ends[0].colour];
    const parts = [element("h4", "", _("PREDICTION")), element("h3", "", swatch(colour), name)];
    parts.push(...(traced.probabilities ? chanceParts(traced.probabilities, ends) : meanParts(ends[0])));
    const add = (text) => parts.push(remark(text));
    if (ends.length > 1) add(say(_("Where a value is missing or unseen, the row goes down every branch, so this prediction blends {count} nodes."), { count: ends.length }));
    else if (ends[0].children.length) add(_("No branch matches this row, so the node where it stops makes the prediction."));
    if (ends.length > mostPaths) add(say(_("The {count} paths with the most weight are highlighted."), { count: mostPaths }));
    show(parts, ends);
  }

  function invite() {
    for (const control of controls) control.ariaInvalid = false;
    show([element("p", "quiet", _("Fill in any fields to see the prediction and its path. An empty field is a missing value."))], []);
  }

  form.addEventListener("input", answer);
  form.addEventListener("submit", answer);
  form.addEventListener("reset", invite);
  invite();
}
