// The editor's page: what can be done to the chosen node, and the tree after each edit.

const chart = new Chart(() => occupy(split), refused);
const candidates = new Inquiry("candidates", refused);
let [shownCard, leafLimit, keepsChart] = [null, "", false];
const tree = new TreeView(showNode, () => {});

function tell(...lines) {
  byId("message").replaceChildren(...lines.map((line) => element("span", "", line)));
}

async function refused(error, ...consequences) {
  if (!(error instanceof Refusal)) throw error;
  if (!error.isStale) return tell(error.message);
  showTree(await answerTo("state"), { isFromElsewhere: true });
  tell(error.message, ...consequences);
}

async function send(action, details = {}) {
  chart.previews.drop();
  isEditing = true;
  const view = await answerTo("edit", { action, ...details }).finally(() => (isEditing = false));
  showTree(view);
  tell(...view.notices);
}

const edit = (action, details) => occupy(() => send(action, details));

async function split() {
  const { version } = report; // another tab's tree may arrive during the wait
  await candidates.answered;
  const proposal = await chart.prepared();
  if (proposal) await send("split", { ...proposal, version });
}

function showTree(view, { isFromElsewhere = false } = {}) {
  const staysPut = document.activeElement.closest(isFromElsewhere ? "header, #proposal, #candidates" : "header");
  keepsChart = isFromElsewhere && chart.isDrawn;
  tree.replace(() => takeCards(Object.assign(report, view).cards));
  keepsChart = false;
  showSummary();
  if (!staysPut || document.activeElement.disabled) tree.chosen.box.focus({ preventScroll: true });
}

function showSummary() {
  byId("score-table").replaceChildren(gridTable(report.scores));
  byId("size").textContent = report.size;
  byId("remarks").textContent = report.remarks;
  byId("cautions").replaceChildren(...report.cautions.map((text) => element("li", "", text)));
  document.querySelector(".legend").replaceChildren(...report.legend.map(([colour, label]) => element("span", "", swatch(colour), label)));
  byId("undo").disabled = !report.canUndo;
  byId("redo").disabled = !report.canRedo;
}

const grow = ({ id }) => edit("grow", { node: id, max_leaves: leafLimit.trim() || null });
const prune = ({ id, children }) => children.length && edit("prune", { node: id });

function showNode(card) {
  if (card === shownCard) return;
  card.premise = testsOf(card).join();
  const hasSameRows = card.premise === shownCard?.premise;
  shownCard = card;
  const [title, size, ...rest] = nodeParts(card);
  const heldOut = card.heldOut ? [remark(say(_("Held out: {rate}"), { rate: card.heldOut }))] : [];
  showDetails([title, size, ...heldOut, actions(card), ...rest]);
  if (keepsChart && hasSameRows) return chart.renumber(card.id);
  chart.clear();
  byId("candidates").ariaBusy = true;
  candidates.put({ node: card.id }, (found) => showCandidates(card, found));
}

function actions(card) {
  const button = (id, text, onclick) => Object.assign(element("button", "", text), { id, onclick });
  const limit = Object.assign(element("input"), { id: "leaves", inputMode: "numeric", value: leafLimit, placeholder: _("any") });
  limit.oninput = () => (leafLimit = limit.value);
  const growing = element("div", "buttons", button("grow", _("Grow"), () => grow(card)), element("label", "", _("Max leaves"), limit));
  const other = card.children.length ? button("prune", _("Prune"), () => prune(card)) : answerForm(card);
  return element("div", "actions buttons", growing, other);
}

function answerForm({ id, setAnswer }) {
  const [unset, hasClasses] = [_("Automatic"), report.classes.length > 0];
  const field = Object.assign(element(hasClasses ? "select" : "input"), { id: "answer", placeholder: unset });
  if (hasClasses) field.append(new Option(unset, ""), ...report.classes.map(([name], code) => new Option(name, code)));
  field.value = setAnswer ?? "";
  const form = element("form", "buttons", element("label", "", _("Prediction"), field), element("button", "", _("Set")));
  form.onsubmit = (event) => {
    event.preventDefault();
    const typed = field.value.trim();
    edit("answer", { node: id, answer: typed === "" ? null : hasClasses ? Number(typed) : typed });
  };
  return form;
}

function showCandidates(card, { candidates: found, figures }) {
  const first = card.column >= 0 ? card.column : (found.find(({ isChosen }) => isChosen) ?? found[0])?.column;
  const choice = ({ text, column }) => {
    const radio = Object.assign(element("input"), { type: "radio", name: "column", checked: column === first });
    radio.onchange = () => chart.show(shownCard.id, column);
    return element("label", "", radio, text);
  };
  const table = found.length ? candidateTable(found, figures, _("the learner's choice"), choice) : remark(_("No training row reaches this node."));
  byId("candidates").replaceChildren(element("h4", "", _("CANDIDATE SPLITS")), table);
  byId("candidates").ariaBusy = false;
  const line = table.querySelector("tr:has(:checked)");
  byId("candidates").scrollTop = line ? line.offsetTop - byId("candidates").clientHeight / 2 : 0;
  chart.show(card.id, found.length ? first : undefined);
}

async function download({ kind, file }) {
  const response = await ask("download", { kind, dialect: byId("dialect").value });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(element("a"), { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

for (const button of document.querySelectorAll("[data-kind]")) button.onclick = () => download(button.dataset).catch(refused);
for (const action of ["undo", "redo"]) byId(action).onclick = () => inTurn(() => byId(action).disabled || edit(action));
byId("message").onclick = () => tell();
// The workbench fills the window below the header, whose height depends on its cautions.
new ResizeObserver(() => {
  document.body.style.setProperty("--above", `${document.querySelector(".workbench").offsetTop}px`);
}).observe(document.querySelector("header"));
showSummary();
setUpPrint();
tree.chosen.box.focus({ preventScroll: true });
