// One open case: its edit, undo, numbers and saving. Every result comes from the server.

import { byId, html, request } from "./page.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const painted = () => new Promise((done) => {
  requestAnimationFrame(() => setTimeout(done));
  setTimeout(done, 100); // a hidden tab paints nothing
});

export class Session {
  past = [];
  future = [];
  jobs = [];
  busy = false;
  look = {};

  constructor(path, opened) {
    Object.assign(this, { path, opened, state: opened.state, revision: opened.revision });
    this.saved = { ...opened.review, edit: opened.state.edit };
  }

  async start(View) {
    byId("warnings").append(...this.opened.warnings.map((text) => html("p", { className: "warning" }, text)));
    for (const name of ["comment", "patient"]) {
      Object.assign(byId(name), { value: this.saved[name], oninput: () => this.showStatus() });
    }
    byId("undo").onclick = () => this.travel(this.past, this.future);
    byId("redo").onclick = () => this.travel(this.future, this.past);
    byId("reset").onclick = () => this.change(() => ({ edit: this.opened.baseline }));
    byId("accept").onclick = () => this.save("accepted");
    byId("reject").onclick = () => this.save("rejected");
    byId("save").onclick = () => this.save();
    this.view = new View(this);
    await this.view.start();
    this.show();
    this.view.show();
    onkeydown = (event) => this.press(event);
    onbeforeunload = (event) => void (this.unsaved && event.preventDefault());
  }

  // Runs jobs one by one. A job with the key of one that still waits takes its place.
  async enqueue(run, key = {}) {
    this.jobs = [...this.jobs.filter((job) => job.key !== key), { run, key }];
    if (this.busy) return;
    byId("case").ariaBusy = this.busy = true;
    while (this.jobs.length) {
      await this.jobs.shift().run().catch((error) => {
        byId("error").textContent = error.message;
        this.refused = true;
      });
      this.show();
      await painted(); // the numbers first, since 3-D is slow without a GPU
      this.view.show();
    }
    byId("case").ariaBusy = this.busy = false;
  }

  async send(body) {
    this.state = await request(`${this.path}/edit`, { edit: this.state.edit, ...body, look: this.look });
  }

  // `make` gets a copy of the edit, and returns the request. All changes of one gesture, such as
  // a drag, start from the same edit and are one step of undo.
  change(make, gesture = {}) {
    this.enqueue(async () => {
      const from = (gesture.from ??= this.state.edit);
      await this.send({ edit: from, ...make(structuredClone(from)) });
      this.clearError();
      if (same(from, this.state.edit) || this.past.at(-1) === from) return;
      this.past.push(from);
      this.future.length = 0;
    }, gesture);
  }

  act(action, parameters, gesture) {
    this.change(() => ({ action, arguments: parameters }), gesture);
  }

  set(alter) {
    this.change((edit) => (alter(edit), { edit }));
  }

  lookAt(look) {
    this.look = look;
    this.enqueue(() => this.send({}), "look");
  }

  travel(from, to) {
    this.enqueue(async () => {
      if (!from.length) return;
      const left = this.state.edit;
      await this.send({ edit: from.at(-1) });
      from.pop();
      to.push(left);
      this.clearError();
    });
  }

  clearError() {
    byId("error").textContent = "";
    this.refused = false;
  }

  // A verdict holds only for the edit on which it was given.
  get review() {
    const { edit } = this.state;
    const verdict = same(edit, this.saved.edit) ? this.saved.verdict : null;
    return { verdict, comment: byId("comment").value, patient: byId("patient").value, edit };
  }

  get unsaved() {
    return !same(this.review, this.saved);
  }

  save(verdict) {
    this.enqueue(async () => {
      if (this.refused) {
        this.refused = false;
        byId("error").append(" Nothing was saved. Press again to save the plan as it is shown.");
        return;
      }
      if (verdict === "accepted" && this.view.unseen) {
        byId("error").textContent = `Nothing was saved. Look at the ${this.view.unseen} side too before you accept.`;
        return;
      }
      const review = { ...this.review, ...(verdict && { verdict }) };
      byId("status").textContent = "Saving…";
      try {
        ({ revision: this.revision } = await request(`${this.path}/save`, { review, revision: this.revision }));
        this.saved = review;
        this.hasSaved = true;
        this.clearError();
      } catch (error) {
        byId("error").textContent = error.message;
      }
    });
  }

  press(event) {
    const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
    const control = event.ctrlKey || event.metaKey;
    const history = typing && event.target.closest("footer") ? {} : { z: event.shiftKey ? "redo" : "undo", y: "redo" };
    const button = control && !event.altKey ? { s: "save", ...history }[event.key.toLowerCase()]
      : event.altKey && !control && !typing && { KeyA: "accept", KeyR: "reject", KeyN: "next" }[event.code];
    if (button) {
      event.target.blur(); // which enters a number that is being typed
      if (!byId(button).hidden) byId(button).click();
    } else if (event.key === "Escape") {
      event.target.blur();
    } else if (typing || control || event.altKey) {
      return;
    } else if (!(event.repeat && this.busy) && !this.view.press(event)) {
      return;
    }
    event.preventDefault();
  }

  show() {
    const rows = Object.entries(this.state.numbers).flatMap(([heading, numbers]) => [
      html("tr", {}, html("th", { colSpan: 2 }, heading),
        html("th", { className: "was" }, same(numbers, this.opened.automatic[heading]) ? "" : "automatic")),
      ...Object.entries(numbers).map(([name, value]) => {
        const was = this.opened.automatic[heading]?.[name] ?? "–";
        return html("tr", {}, html("td", {}, name),
          html("td", { className: value === was ? "" : "changed" }, value),
          html("td", { className: "was" }, value === was ? "" : was));
      }),
    ]);
    byId("numbers").replaceChildren(...rows);
    byId("notes").replaceChildren(...this.state.notes.map((note) => html("li", {}, note)));
    byId("undo").disabled = !this.past.length;
    byId("redo").disabled = !this.future.length;
    byId("reset").disabled = !this.state.corrected;
    this.showStatus();
  }

  showStatus() {
    const { verdict } = this.review;
    const saving = this.unsaved ? "not saved" : (this.hasSaved || verdict) && "saved";
    const words = [this.state.corrected ? "Corrected" : "Automatic", verdict, saving];
    Object.assign(byId("status"), { textContent: words.filter(Boolean).join(", "), className: verdict ?? "muted" });
  }
}
