// The shoulder's controls, and the lines and handles over NiiVue's views.

import { ARROWS, address, byId, field, follow, heading, hint, html, label, setOptions, stepper, svg } from "./page.js";
import { Tiles, dot } from "./tiles.js";

const CUT = { inclination_deg: "Inclination, °", retroversion_deg: "Retroversion, °", turn_deg: "or turn by, °", depth_mm: "Depth, mm" };
const LAYERS = { bone: "Bone outline", plane: "Marginal plane", sphere: "Head sphere", cut: "Fixed cut", implant: "Prosthetic head" };
const NEAR_MM = 2.5; // how far from a slice a handle is still shown on it
const KEY_MM = 0.5;

export class View {
  tiles = new Tiles();
  overlay = svg("svg", { class: "overlay" });
  seen = new Set();
  chosen = null; // a handle
  active = 0; // the tile in which the arrow keys act

  constructor(session) {
    Object.assign(this, { session, setup: session.opened.setup });
  }

  get drawing() {
    return this.session.state.drawing;
  }

  get unseen() {
    return Object.keys(this.setup.scenes).find((side) => !this.seen.has(side));
  }

  own(edit = this.session.state.edit) {
    return edit.humeri.find((humerus) => humerus.side === this.side);
  }

  async start() {
    this.addControls();
    await this.tiles.start(byId("viewer"), () => this.draw(), () => this.lookAt(this.tiles.at));
    byId("viewer").append(this.overlay);
    byId("viewer").addEventListener("pointerdown", () => document.activeElement.blur(), true);
    await this.turnTo(this.drawing.side);
  }

  async turnTo(side) {
    this.chosen = null;
    await this.tiles.load(address(`${this.session.path}/pictures/${side}`), this.setup.scenes[side]);
    this.side = side;
    this.seen.add(side);
    this.lookAt([0, 0, 0]);
  }

  lookAt(at) {
    if (this.side) this.session.lookAt({ side: this.side, at });
  }

  addControls() {
    const sides = html("select");
    sides.onchange = () => this.session.enqueue(() => this.turnTo(sides.value));
    setOptions(sides, Object.keys(this.setup.scenes).map((side) => [side]), this.drawing.side);
    const plane = (name, size) => (way) => this.session.act("plane", { side: this.side, [name]: way * size });
    this.cut = Object.fromEntries(Object.keys(CUT).map((name) => {
      const [min, max] = this.setup.limits[name];
      return [name, html("input", { type: "number", step: "any", min, max, onchange: () => this.setCut(name) })];
    }));
    this.head = html("select", { className: "wide", ariaLabel: "Prosthetic head", onchange: () => this.setHead() });
    this.layers = Object.fromEntries(Object.keys(LAYERS).map((name) => [
      name, html("input", { type: "checkbox", checked: name !== "implant", onchange: () => this.show() }),
    ]));
    byId("controls").append(
      heading("Humerus"), field("Patient's side", sides),
      heading("Margin"),
      stepper("Point", (way) => this.choose(way), ["‹", "›"]),
      hint("Drag a point on a slice or on the bone. Keys: [ and ] choose, arrows move."),
      stepper("Raise 0.5 mm", plane("rise_mm", 0.5)),
      stepper("Inclination 1°", plane("tilt_deg", 1)),
      stepper("Retroversion 1°", plane("turn_deg", 1)),
      heading("Cut"), ...Object.entries(CUT).map(([name, text]) => field(text, this.cut[name])),
      hint("What is empty follows the margin."),
      heading("Prosthetic head"), this.head,
      heading("Show"),
      ...Object.entries(LAYERS).map(([name, text]) => field(html("span", { className: name }, text), this.layers[name])),
      hint("Scroll to move a slice. Drag with the right button for contrast."),
    );
  }

  setCut(name) {
    const value = this.cut[name].value === "" ? null : Number(this.cut[name].value);
    const rival = { retroversion_deg: "turn_deg", turn_deg: "retroversion_deg" }[name];
    this.session.set((edit) => Object.assign(this.own(edit).cut, { [name]: value }, rival && { [rival]: null }));
  }

  setHead() {
    const size = this.setup.sizes[this.head.value] ?? null;
    this.layers.implant.checked = true;
    this.session.set((edit) => (this.own(edit).head = size));
  }

  point(handle) {
    return this.drawing.margin[this.drawing.handles[handle]];
  }

  choose(way) {
    const count = this.drawing.handles.length;
    this.chosen = ((this.chosen ?? -way) + way + count) % count;
    this.centre();
  }

  // Puts all three slices through the chosen point, once it has come to rest.
  centre() {
    this.session.enqueue(async () => {
      if (this.chosen !== null) this.lookAt((this.tiles.at = this.point(this.chosen)));
    }, "centre");
  }

  drag(tile, from, by, gesture) {
    const { side, chosen: handle } = this;
    const parameters = () => ({ side, handle, to: tile.moved(from(), by), snap: tile.axis === null });
    this.session.change(() => ({ action: "drag", arguments: parameters() }), gesture);
  }

  grab(event, index, handle) {
    const [tile, from, gesture] = [this.tiles.list()[index], this.point(handle), {}];
    Object.assign(this, { chosen: handle, active: index });
    follow(event, this.overlay, (by) => this.drag(tile, () => from, by, gesture), () => this.centre());
    this.draw();
  }

  press({ key, shiftKey }) {
    if (key === "[" || key === "]") this.choose(key === "]" ? 1 : -1);
    else if (["1", "2", "3", "4"].includes(key)) this.active = key - 1;
    else if (key in ARROWS && this.chosen !== null) {
      const [tile, handle] = [this.tiles.list()[this.active], this.chosen];
      this.drag(tile, () => this.point(handle), ARROWS[key].map((way) => (way * KEY_MM * (shiftKey ? 4 : 1)) / tile.pixelMm));
      this.centre();
    } else return false;
    this.draw();
    return true;
  }

  show() {
    if (this.drawing.side !== this.side) return;
    const { cut, head } = this.own();
    for (const [name, input] of Object.entries(this.cut)) {
      if (input !== document.activeElement || this.session.refused) input.value = cut[name] ?? "";
      input.placeholder = name === "turn_deg" ? 0 : (this.drawing.cut[name]?.toFixed(1) ?? "–");
    }
    this.cut.inclination_deg.disabled = this.cut.turn_deg.disabled = this.drawing.cut.inclination_deg === null;
    this.cut.retroversion_deg.disabled = this.drawing.cut.retroversion_deg === null;
    const sizes = this.setup.sizes.map((size, n) => [n, size.name]);
    const picked = head ? (sizes.find(([, name]) => name === head.name)?.[0] ?? "-") : "";
    setOptions(this.head, [["", "Best fit"], ...sizes], picked);
    this.tiles.showMeshes(Object.fromEntries(Object.entries(this.drawing.meshes).filter(([name]) => this.layers[name].checked)));
    this.draw();
  }

  draw() {
    if (!this.side || this.drawing.side !== this.side) return this.overlay.replaceChildren();
    this.overlay.replaceChildren(...this.tiles.list().map((tile, index) => {
      const [x, y, width, height] = tile.box;
      const shapes = [...this.lines(tile), ...this.handles(tile, index), ...this.labels(tile, index)];
      return svg("svg", { x, y, width, height, viewBox: tile.box.join(" "), "data-tile": index }, ...shapes);
    }));
  }

  lines(tile) {
    const line = (kind, points) => svg("polyline", { class: kind, points: points.map(tile.project).join(" ") });
    const { margin, outlines } = this.drawing;
    if (tile.axis === null) {
      const links = margin.map((point, n) => [point, margin.at(n - 1)]);
      return links.filter(([point]) => this.isShown(tile, point)).map((link) => line("plane", link));
    }
    const { at } = this.tiles;
    const half = this.setup.scenes[this.side].half_mm;
    const axes = [0, 1, 2].filter((axis) => axis !== tile.axis);
    return [
      ...axes.map((axis) => line("cross", [at.with(axis, -half), at.with(axis, half)])),
      ...outlines[tile.axis].filter(([name]) => this.layers[name].checked).map((outline) => line(...outline)),
    ];
  }

  // On the bone, a point is shown if it is on the near side of the head, whose centre is the origin.
  isShown(tile, point) {
    if (tile.axis === null) return dot(point, tile.toward) > -0.1 * Math.hypot(...point) * Math.hypot(...tile.toward);
    return Math.abs(point[tile.axis] - this.tiles.at[tile.axis]) < NEAR_MM;
  }

  handles(tile, index) {
    return this.drawing.handles.flatMap((_, handle) => {
      if (!this.isShown(tile, this.point(handle))) return [];
      const [cx, cy] = tile.project(this.point(handle));
      const circle = svg("circle", { class: `handle ${handle === this.chosen ? "chosen" : ""}`, cx, cy, r: 5.5 });
      circle.onpointerdown = (event) => this.grab(event, index, handle);
      return [circle];
    });
  }

  labels({ box: [x, y, width, height], steps }, index) {
    const { ends } = this.setup.scenes[this.side];
    const [[left, right], [top]] = steps.map((step) => {
      const sizes = step.map(Math.abs);
      const axis = sizes.indexOf(Math.max(...sizes));
      return step[axis] > 0 ? ends[axis] : ends[axis].toReversed();
    });
    return [
      label("large start", [x + 8, y + 16], this.side.toUpperCase()),
      label("end", [x + width - 8, y + 14], index === this.active && this.chosen !== null ? "arrow keys" : ""),
      label("", [x + width / 2, y + 12], top),
      label("start", [x + 8, y + height - 14], left),
      label("end", [x + width - 8, y + height - 14], right),
    ];
  }
}
