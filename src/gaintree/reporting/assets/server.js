// Asking the editor's server, which holds the rows and words every figure.

class Refusal extends Error {}

/** The answer, unread. The address carries the token, and the body the version that is shown. */
async function ask(call, body = {}) {
  const request = { method: "POST", body: JSON.stringify({ version: report.version, ...body }) };
  const response = await fetch(`/${call}${location.search}`, request).catch(() => {
    throw new Refusal(_("The editor has stopped. The terminal that ran it shows a script that repeats your edits."));
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Refusal(error), { isStale: response.status === 409 });
}

const answerTo = async (call, body) => (await ask(call, body)).json();
let isEditing = false;

/**
 * Asks one question at a time. Of those that come meanwhile only the last is asked, and only its
 * answer is shown, so that a drag or a held key piles nothing up.
 */
class Inquiry {
  #waiting = null;
  #isBusy = false;
  #turn = 0;
  /** A promise that is kept once the last question has been answered. */
  answered = Promise.resolve();

  constructor(call, onRefusal) {
    Object.assign(this, { call, onRefusal });
  }

  drop() {
    this.#waiting = null;
    this.#turn += 1;
  }

  put(body, show) {
    this.#waiting = { body, show, turn: (this.#turn += 1) };
    if (!this.#isBusy) this.answered = this.#askAll();
  }

  async #askAll() {
    this.#isBusy = true;
    try {
      while (this.#waiting) await this.#askNext();
    } finally {
      this.#isBusy = false;
    }
  }

  async #askNext() {
    const { body, show, turn } = this.#waiting;
    this.#waiting = null;
    try {
      const answer = await answerTo(this.call, body);
      if (turn === this.#turn) show(answer);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // This page's own edit may overtake a question, which is then asked anew of the new tree.
      if (turn === this.#turn && !(error.isStale && isEditing)) this.onRefusal(error);
    }
  }
}

/** A table that the server has worded. Its first column holds the names of the lines. */
function gridTable({ header, rows }, nameOf = (name) => name) {
  const line = (tag, [name, ...figures], place) =>
    element("tr", "", element(tag, "", tag === "td" ? nameOf(name, place) : name), ...figures.map((figure) => element(tag, "number", figure)));
  return element("table", "plain", line("th", header), ...rows.map((cells, place) => line("td", cells, place)));
}
