// The spine's controls, and its landmarks over the film.

import { ARROWS, address, byId, field, follow, heading, hint, html, label, setOptions, stepper, svg } from "./page.js";

const VIEWS = [["", "Not known"], ["front", "On the image's right"], ["back", "On the image's left"]];
const RING = [0, 1, 3, 2]; // the corners, in order round a vertebra
const MARGIN = 44; // pixels round the fitted spine

export class View {
  canvas = svg("svg");
  film = svg("image", { preserveAspectRatio: "none" });
  marks = svg("g");
  chosen = null; // { vertebra, corner }, where a corner of null is the whole vertebra

  constructor(session) {
    Object.assign(this, { session, box: session.opened.setup.film });
  }

  get drawing() {
    return this.session.state.drawing;
  }

  get standing() {
    return this.drawing.poses[(this.drawing.poses.length - 1) / 2];
  }

  get pose() {
    return this.drawing.poses[this.drawing.poses.indexOf(this.standing) + Number(this.slider.value)];
  }

  async start() {
    this.addControls();
    if (this.box) this.film.setAttribute("href", address(`${this.session.path}/pictures/film`));
    this.canvas.append(this.film, this.marks);
    byId("viewer").append(this.canvas);
    this.canvas.onpointerdown = (event) => this.grab(event);
    this.canvas.onwheel = (event) => {
      const { x, y } = this.canvas.getBoundingClientRect();
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 500), [event.clientX - x, event.clientY - y]);
    };
    this.fit();
    new ResizeObserver(() => this.fit()).observe(byId("viewer"));
  }

  addControls() {
    const { session } = this;
    const reach = (this.drawing.poses.length - 1) / 2;
    const range = (min, max, value, oninput) => Object.assign(html("input", { type: "range", min, max, oninput }), { value });
    this.slider = Object.assign(range(-reach, reach, 0, () => this.draw()), { className: "wide", ariaLabel: "Bend", disabled: !reach });
    this.view = html("select", { className: "wide", ariaLabel: "Patient's left" });
    this.view.onchange = ({ target: { value } }) => session.set((edit) => (edit.view = value || null));
    this.curves = html("div");
    const shade = () => (this.film.style.filter = `brightness(${light.value}%) contrast(${contrast.value}%)`);
    const [light, contrast] = [range(30, 250, 100, shade), range(50, 350, 100, shade)];
    const add = () => this.setCurves((curves) => curves.push([this.drawing.marked[0], this.drawing.marked.at(-1)]));
    this.found = html("button", { onclick: () => session.set((edit) => (edit.end_vertebrae = null)) }, "Find again");
    byId("controls").append(
      heading("Bend"), this.slider, hint("The band holds 90% of predicted midpoints. Keys: comma and full stop."),
      heading("Patient's left"), this.view,
      heading("Levels"), stepper("Shift the names", (steps) => session.act("shift", { steps }), ["↑", "↓"]),
      heading("End vertebrae"), this.curves,
      html("div", { className: "row" }, html("button", { onclick: add }, "Add a curve"), this.found),
      heading("Picture"), stepper("Zoom", (way) => this.zoom(1.4 ** way)),
      html("button", { onclick: () => this.fit() }, "Fit"),
      ...(this.box ? [field("Brightness", light), field("Contrast", contrast), hint("The detector is unsure of red outlines.")] : []),
      hint("Drag a corner or a whole vertebra. Scroll to zoom, and drag the background to pan."),
      hint("Keys: [ and ] choose a vertebra, 1 to 4 its corner, 5 all of it; arrows move."),
    );
  }

  setCurves(alter) {
    this.session.set((edit) => alter((edit.end_vertebrae = structuredClone(this.drawing.curves))));
  }

  fit() {
    const poses = this.drawing.poses;
    const points = [poses[0], this.standing, poses.at(-1)].flatMap((pose) => [...Object.values(pose.vertebrae).flat(), ...(pose.band ?? [])]);
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    const spans = [0, 1].map((i) => [Math.min, Math.max].map((pick) => pick(...points.map((point) => point[i]))));
    this.scale = Math.min(...spans.map(([low, high], i) => (room[i] - 2 * MARGIN) / (high - low)));
    this.shift = spans.map(([low, high], i) => (room[i] - this.scale * (low + high)) / 2);
    this.draw();
  }

  zoom(factor, about = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    this.scale *= factor;
    this.shift = this.shift.map((value, i) => about[i] + (value - about[i]) * factor);
    this.draw();
  }

  move(pixels, gesture) {
    this.session.act("drag", { ...this.chosen, by: pixels.map((value) => value / this.scale) }, gesture);
  }

  grab(event) {
    const [from, gesture] = [this.shift, {}];
    const pan = (by) => {
      this.shift = from.map((value, i) => value + by[i]);
      this.draw();
    };
    document.activeElement.blur();
    const { target: { mark } } = event;
    this.chosen = mark ?? this.chosen;
    follow(event, this.canvas, mark ? (by) => this.move(by, gesture) : pan);
    this.draw();
  }

  press({ key, shiftKey }) {
    const count = this.drawing.marked.length;
    const { vertebra, corner } = this.chosen ?? { vertebra: -1, corner: null };
    if (key === "[" || key === "]") this.chosen = { vertebra: Math.min(Math.max(vertebra + (key === "]" ? 1 : -1), 0), count - 1), corner };
    else if (/^[1-5]$/.test(key) && this.chosen) this.chosen = { vertebra, corner: key === "5" ? null : key - 1 };
    else if (key in ARROWS && this.chosen && this.pose === this.standing) this.move(ARROWS[key].map((way) => way * (shiftKey ? 5 : 1)));
    else if (key === "," || key === ".") this.slider.stepUp(key === "." ? 1 : -1);
    else if (key === "+" || key === "-") this.zoom(key === "+" ? 1.4 : 1 / 1.4);
    else if (key === "0") this.fit();
    else return false;
    this.draw();
    return true;
  }

  show() {
    const { edit } = this.session.state;
    const focused = document.activeElement.ariaLabel;
    setOptions(this.view, VIEWS, edit.view ?? "");
    this.found.disabled = !edit.end_vertebrae;
    this.curves.replaceChildren(...this.drawing.curves.map((ends, n) => {
      const selects = ends.map((level, end) => {
        const select = html("select", { ariaLabel: `Curve ${n + 1}, ${end ? "lower" : "upper"} end` });
        setOptions(select, this.drawing.marked.map((name) => [name]), level);
        select.onchange = () => this.setCurves((curves) => (curves[n][end] = select.value));
        return select;
      });
      const onclick = () => this.setCurves((curves) => curves.splice(n, 1));
      const remove = html("button", { ariaLabel: `Remove curve ${n + 1}`, onclick }, "×");
      return html("div", { className: "row" }, selects[0], "to", selects[1], remove);
    }));
    [...this.curves.querySelectorAll("select")].find((select) => select.ariaLabel === focused)?.focus();
    this.draw();
  }

  draw() {
    const { pose, standing, drawing } = this;
    const place = (point) => point.map((value, i) => value * this.scale + this.shift[i]);
    const shape = (tag, kind, points) => svg(tag, { class: kind, points: points.map(place).join(" ") });
    const outline = (kind, corners) => shape("polygon", kind, corners.length === 4 ? RING.map((n) => corners[n]) : corners);
    const [shapes, handles] = [[], []];
    if (pose.band) shapes.push(shape("polygon", "band", pose.band), ...Object.values(standing.vertebrae).map((c) => outline("ghost", c)));
    const marked = [...drawing.marked, "S1"];
    for (const [level, corners] of Object.entries({ ...pose.vertebrae, ...(drawing.sacrum && { S1: drawing.sacrum }) })) {
      const vertebra = marked.indexOf(level);
      const free = pose === standing && vertebra >= 0;
      const chosen = (corner) => (free && this.chosen?.vertebra === vertebra && this.chosen.corner === corner ? "chosen" : "");
      const doubt = vertebra < 0 ? "bridged" : drawing.doubtful.includes(level) ? "doubtful" : "";
      const body = outline(`vertebra ${free ? "marked" : ""} ${doubt} ${chosen(null)}`, corners);
      const middle = [0, 1].map((i) => (corners[0][i] + corners.at(-1)[i]) / 2);
      const [x, y] = place(middle);
      shapes.push(body, label("", [x, level === "S1" ? y + 12 : y], level));
      if (!free) continue;
      body.mark = { vertebra, corner: null };
      for (const [corner, [cx, cy]] of corners.map(place).entries()) {
        const circle = svg("circle", { class: `handle ${chosen(corner)}`, cx, cy, r: 3.5, "data-corner": `${level} ${corner}` });
        handles.push(Object.assign(circle, { mark: { vertebra, corner } }));
      }
    }
    for (const { region, lines, at, text } of pose.curves) {
      shapes.push(...lines.map((line) => shape("polyline", `curve ${region}`, line)), label("large", place(at), text));
    }
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.marks.replaceChildren(...shapes, ...handles, label("large", [width / 2, 18], pose.title),
      label("start", [10, height - 14], `← ${drawing.sides[0]}`), label("end", [width - 10, height - 14], `${drawing.sides[1]} →`));
    if (this.box) this.placeFilm(this.box.map(place), pose === standing);
  }

  placeFilm([[x, y], [right, bottom]], standing) {
    const box = { x, y, width: right - x, height: bottom - y, opacity: standing ? 1 : 0.3 };
    for (const [name, value] of Object.entries(box)) this.film.setAttribute(name, value);
  }
}
