// The editor's keys. Those that are pressed during a request wait for its answer, in order.

const backlog = [];
const isOccupied = () => document.body.ariaBusy === "true";
const inTurn = (action) => (isOccupied() ? backlog.push(action) : action());

/** One task at a time, since an edit renumbers the nodes that a second would name. */
async function occupy(task) {
  if (isOccupied()) return;
  document.body.ariaBusy = true;
  try {
    await task();
  } catch (error) {
    await refused(error, _("Your edit was not made."));
    backlog.length = 0; // those keys were meant for a tree that did not come about
  } finally {
    document.body.ariaBusy = false;
  }
  while (backlog.length && !isOccupied()) backlog.shift()();
}

function holdBack(event) {
  const ours = event.ctrlKey || event.metaKey ? /^[zy]$/i : /^(.|Arrow.+|Home|Enter|Escape|Delete|Backspace)$/;
  const pressesButton = event.target.matches("button") && ["Enter", " "].includes(event.key);
  if (!isOccupied() || event.altKey || pressesButton || !ours.test(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
  // A key that is held down would go on long after its release.
  if (!event.repeat) backlog.push(() => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", event)));
}

async function goToCandidates() {
  await candidates.answered;
  document.querySelector("#candidates :checked")?.focus();
}

/** As the browser would do, but it ignores a key that was held back. */
function chooseCandidate(step) {
  const radios = [...document.querySelectorAll("#candidates input")];
  const next = radios.at((radios.indexOf(document.activeElement) + step) % radios.length);
  next.focus();
  next.click();
}

function backToTree() {
  tell();
  tree.chosen.box.focus();
}

function actionFor({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  const name = key.toLowerCase();
  const isTyping = target.matches("input:not([type=radio], [type=range])");
  const click = (id) => () => byId(id).click();
  if (name === "escape") return backToTree;
  if (ctrlKey || metaKey) return !isTyping && { z: click(shiftKey ? "redo" : "undo"), y: click("redo") }[name];
  if (altKey) return null;
  if (target.closest("#cards")) return { g: grow, delete: prune, backspace: prune, s: () => occupy(goToCandidates) }[name];
  if (target.matches("#slider")) return { enter: click("split") }[name];
  if (!target.closest("#candidates")) return null;
  return { enter: click("split"), arrowdown: () => chooseCandidate(1), arrowup: () => chooseCandidate(-1) }[name];
}

document.addEventListener("keydown", holdBack, true);
document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action(tree.chosen);
});
