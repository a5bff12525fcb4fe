// Trying a row. The answer comes from the JavaScript export, not from logic of the page's own.

function setUpForm(model, onTrace) {
  const mostPaths = 12;
  const form = byId("try");
  const controls = report.fields.map((_, place) => byId(`field-${place}`));

  function cellOf(field, control) {
    if (control.validity.badInput) throw new TypeError(say(words.needs_number, field));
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
    const parts = [element("h4", "", words.prediction), element("h3", "", swatch(colour), name)];
    if (traced.probabilities) parts.push(classTable([...traced.probabilities.entries()]));
    const remark = (text) => parts.push(element("p", "quiet", text));
    if (ends.length > 1) remark(say(words.blended, { count: ends.length }));
    else if (ends[0].children.length) remark(words.stopped);
    if (ends.length > mostPaths) remark(say(words.heaviest_lit, { count: mostPaths }));
    show(parts, ends);
  }

  const invite = () => show([element("p", "quiet", words.invitation)], []);
  form.addEventListener("input", answer);
  form.addEventListener("submit", answer);
  form.addEventListener("reset", invite);
  invite();
}
