// Trying a row. The answer comes from the JavaScript export, not from logic of the page's own.

function setUpForm(model, onTrace) {
  const mostPaths = 12;
  const form = byId("try");
  const controls = report.fields.map((field, place) => byId(`field-${place}`));

  function cellOf(field, control) {
    if (control.validity.badInput) throw new TypeError(say(_("{label} needs a number."), field));
    if (control.value === "") return [field.name, null];
    return [field.name, field.values ? field.values[control.value] : control.value];
  }

  function show(parts, ends) {
    byId("result").replaceChildren(...parts);
    onTrace(ends.slice(0, mostPaths));
  }

  function answer(event) {
    event.preventDefault();
    let traced;
    try {
      const cells = report.fields.map((field, place) => cellOf(field, controls[place]));
      traced = model.trace(Object.fromEntries(cells));
    } catch (error) {
      return show([element("p", "problem", error.message)], []);
    }
    const heaviestFirst = traced.nodes.toSorted((a, b) => b[1] - a[1]);
    const ends = heaviestFirst.map(([node]) => cards[node + Number(report.isRuleList)]);
    const [name, colour] = traced.probabilities
      ? report.classes[model.classes.indexOf(traced.label)]
      : [ends[0].answer, ends[0].colour];
    const parts = [element("h4", "", _("PREDICTION")), element("h3", "", swatch(colour), name)];
    if (traced.probabilities) parts.push(classTable([...traced.probabilities.entries()]));
    const remark = (text) => parts.push(element("p", "quiet", text));
    if (ends.length > 1) remark(say(_("Where a value is missing or unseen the row goes down every branch, so this blends {count} nodes."), { count: ends.length }));
    else if (ends[0].children.length) remark(_("No branch takes this row further, so the split itself answers."));
    if (ends.length > mostPaths) remark(say(_("The {count} heaviest paths are lit."), { count: mostPaths }));
    show(parts, ends);
  }

  const invite = () => show([element("p", "quiet", _("Fill in any fields to see the answer and its path. An empty field is a missing value."))], []);
  form.addEventListener("input", answer);
  form.addEventListener("submit", answer);
  form.addEventListener("reset", invite);
  invite();
}
