// One column at one node: its rate by value, on which a cut is dragged or categories are grouped.

const BRANCH_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#7a5c3e"];
const MOST_TICKS = 7;
const branchColour = (number) => BRANCH_COLOURS[(number - 1) % BRANCH_COLOURS.length];
const branchTag = (number) => coloured(element("span", "branch-tag", String(number)), branchColour(number));
const summaryOf = ({ text, support, rate }) => [text, support, rate].join(" · ");
const showProblem = (text) => byId("preview").replaceChildren(element("p", "problem", text));

class Chart {
  /** The node and the column that are drawn; null while others are being fetched. */
  #subject = null;
  #profile = null;
  #isBest = false;

  constructor(onSplit, onRefusal) {
    const refused = (error) => {
      byId("proposal").ariaBusy = false;
      if (error.isStale) onRefusal(error);
      else showProblem(error.message);
    };
    this.profiles = new Inquiry("profile", refused);
    this.previews = new Inquiry("preview", refused);
    byId("proposal").onsubmit = (event) => {
      event.preventDefault();
      onSplit();
    };
    byId("slider").oninput = () => {
      byId("cut").value = this.#profile.cuts[byId("slider").value];
      this.#markCut();
      this.#changed();
    };
    byId("cut").oninput = () => this.#changed();
    byId("cut").onchange = () => this.#subject && this.#fetch(this.#proposal());
    byId("missing").onchange = () => this.#preview();
    byId("best").onclick = () => this.#subject && this.#fetch({ ...this.#subject, best: true });
  }

  clear() {
    this.profiles.drop();
    this.previews.drop();
    this.#subject = null;
    byId("proposal").ariaBusy = true;
  }

  show(node, column) {
    this.clear();
    byId("proposal").hidden = column === undefined;
    byId("proposal").ariaBusy = column !== undefined;
    if (column !== undefined) this.#fetch({ node, column });
  }

  get isDrawn() {
    return Boolean(this.#subject);
  }

  /** Keep what is drawn and typed, for the same rows in a tree that has changed around them. */
  renumber(node) {
    this.#subject.node = node;
    this.#preview();
  }

  /** The split that the fields show. Null if none is drawn, and refused if they show none. */
  async prepared() {
    await this.profiles.answered;
    if (this.#fault) throw new Refusal(this.#fault);
    return this.#subject && this.#proposal();
  }

  get #fault() {
    const hasBadBranch = this.#subject && !this.#profile.cuts && byId("categories").querySelector(":invalid");
    return hasBadBranch ? _("Give every category a branch number: a whole number, 1 or more.") : null;
  }

  #fetch(asked) {
    this.profiles.put(asked, (profile) => {
      this.#subject = { node: asked.node, column: asked.column };
      this.#profile = profile;
      this.#isBest = profile.isBest;
      byId("chart-title").textContent = say(_("{rate}, by {column}"), { rate: profile.heading, column: profile.name });
      byId("plot").hidden = byId("cut-field").hidden = !profile.cuts;
      byId("categories").hidden = Boolean(profile.cuts);
      byId("best").disabled = !profile.hasBest;
      if (profile.cuts) this.#drawRanges();
      else this.#drawCategories();
      this.#offerMissing(asked.at ? (asked.missing ?? "") : (profile.missing ?? ""));
      byId("proposal").ariaBusy = false;
      this.#preview();
    });
  }

  #drawRanges() {
    const { bins, cuts, cut, bestCut, missingBin, axis } = this.#profile;
    const most = Math.max(...bins.map(({ rows }) => rows), missingBin?.rows ?? 1);
    const step = Math.ceil(cuts.length / MOST_TICKS);
    const upright = (bin, tick) => {
      const rate = element("span", "rate", ...bin.parts.map(([colour, share]) => sized(coloured(element("i"), colour), share)));
      const made = element("div", "bin", rate, element("span", "size", sized(element("i"), bin.rows / most)), element("small", "tick", tick));
      made.title = summaryOf(bin);
      return made;
    };
    const drawn = bins.map((bin, place) => upright(bin, place % step === step >> 1 ? (cuts[place] ?? "") : ""));
    drawn[bestCut]?.append(element("small", "best", _("best")));
    byId("bins").replaceChildren(...drawn);
    byId("missing-bin").replaceChildren(missingBin ? upright(missingBin, missingBin.text) : "");
    byId("axis").replaceChildren(...[axis[1], axis[0], _("Rows")].map((text) => element("span", "", text)));
    byId("ranges").style.setProperty("--bins", bins.length);
    Object.assign(byId("slider"), { max: cuts.length - 1, value: cut ?? 0, hidden: cut === null });
    byId("cut").value = cuts[cut] ?? "";
    byId("chart-help").textContent = _("Drag the line, or type a threshold. A value equal to the threshold goes to the first branch.");
    this.#markCut();
  }

  #markCut() {
    const cut = Number(byId("slider").value);
    byId("slider").ariaValueText = this.#profile.cuts[cut];
    [...byId("bins").children].forEach((bin, place) => coloured(bin, branchColour(place > cut ? 2 : 1)));
  }

  #drawCategories() {
    const { bins, missingBin, heading } = this.#profile;
    const line = (bin, field) => {
      const filled = bin.parts.reduce((sum, [, share]) => sum + share, 0);
      const cells = [["name", bin.text], ["length", bar([...bin.parts, ["none", 1 - filled]])], ["number", bin.rate], ["number", amount(bin.rows)], ["number", field]];
      return element("tr", "", ...cells.map(([className, content]) => element("td", className, content)));
    };
    const lines = bins.map((bin) => {
      const field = Object.assign(element("input"), { type: "number", required: true, min: 1, value: bin.branch + 1 });
      field.ariaLabel = say(_("Branch of {category}"), { category: bin.text });
      const made = coloured(line(bin, field), branchColour(bin.branch + 1));
      const move = (number) => {
        bin.branch = number - 1;
        coloured(made, branchColour(number));
        this.#offerMissing();
        this.#changed();
      };
      field.oninput = () => (field.validity.valid ? move(Number(field.value)) : this.#preview());
      made.onclick = ({ target }) => {
        if (target === field) return;
        const numbers = [...new Set([1, 2, ...this.#branchNumbers()])];
        move((field.value = numbers.find((number) => number > bin.branch + 1) ?? 1));
      };
      return made;
    });
    const head = element("tr", "", element("th"), element("th"), ...[heading, _("Rows"), _("Branch")].map((title) => element("th", "number", title)));
    byId("categories").replaceChildren(...(bins.length ? [head, ...lines] : []), missingBin ? line(missingBin, "") : "");
    byId("chart-help").textContent = bins.length
      ? _("Click a category to send it to the next branch, or type a branch's number.")
      : _("This column has no categories here, or too many to group by hand.");
  }

  #branchNumbers() {
    if (this.#profile.cuts) return [1, 2];
    return [...new Set(this.#profile.bins.map(({ branch }) => branch + 1))].sort((a, b) => a - b);
  }

  #offerMissing(chosen = byId("missing").value) {
    const choices = [
      ["", _("Let the learner decide")],
      ...this.#branchNumbers().map((number, place) => [place, say(_("To branch {number}"), { number })]),
      ["own", _("To a branch of their own")],
      ...(report.classes.length ? [["blend", _("Down every branch")]] : []),
    ];
    byId("missing").replaceChildren(...choices.map(([value, text]) => new Option(text, value, false, String(value) === String(chosen))));
  }

  #changed() {
    if (this.#subject) this.profiles.drop(); // a late answer would overwrite what was just typed
    this.#isBest = false;
    this.#preview();
  }

  #proposal() {
    const { cuts, bins } = this.#profile;
    const { value } = byId("missing");
    const missing = /^\d/.test(value) ? Number(value) : value || null;
    const groups = () => this.#branchNumbers().map((number) => bins.filter(({ branch }) => branch + 1 === number).map(({ code }) => code));
    return { ...this.#subject, missing, at: this.#isBest ? null : cuts ? byId("cut").value : groups() };
  }

  #preview() {
    if (!this.#subject) return;
    this.previews.drop();
    if (this.#fault) return showProblem(this.#fault);
    this.previews.put(this.#proposal(), ({ branches, gain }) => {
      const numbers = this.#branchNumbers();
      const named = (test, place) => element("span", "", place < numbers.length ? branchTag(numbers[place]) : "", test);
      byId("preview").replaceChildren(gridTable(branches, named), element("p", "gain", gain));
    });
  }
}

function sized(made, share) {
  made.style.height = `${100 * share}%`;
  return made;
}
