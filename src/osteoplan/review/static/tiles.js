// NiiVue's three slices and its 3-D view, and where each puts a point of the scene on the screen.

import "./niivue.umd.js";
import { html } from "./page.js";

const { Niivue, NVImage, NVMesh, SLICE_TYPE } = globalThis.niivue;
const COLOURS = { // RGB and opacity, in the order of drawing
  bone: [236, 228, 212, 1],
  implant: [190, 200, 215, 1],
  sphere: [69, 196, 255, 0.25],
  plane: [255, 176, 0, 0.6],
  cut: [255, 79, 216, 0.6],
};
const SLICES = [ // with the axis that is normal to each, and its corner of the viewer
  { sliceType: SLICE_TYPE.CORONAL, axis: 1, position: [0, 0, 0.5, 0.5] },
  { sliceType: SLICE_TYPE.SAGITTAL, axis: 0, position: [0.5, 0, 0.5, 0.5] },
  { sliceType: SLICE_TYPE.AXIAL, axis: 2, position: [0, 0.5, 0.5, 0.5] },
];

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

// A parallel projection: `anchor` is drawn at `pixel`, and a pixel is the steps `right` and `down`.
function tile(box, axis, anchor, pixel, right, down) {
  const along = (point, step) => (dot(point, step) - dot(anchor, step)) / dot(step, step);
  return {
    box,
    axis,
    toward: [1, 2, 0].map((i) => down[i] * right[(i + 1) % 3] - down[(i + 1) % 3] * right[i]),
    project: (point) => [pixel[0] + along(point, right), pixel[1] + along(point, down)],
    moved: (point, [x, y]) => point.map((value, i) => value + x * right[i] + y * down[i]),
    pixelMm: Math.hypot(...right),
    steps: [right, down],
  };
}

export class Tiles {
  async start(viewer, onDraw, onMove) {
    this.viewer = viewer;
    this.slices = await this.attach("", { isRadiologicalConvention: true, isSliceMM: true }, onDraw);
    this.solid = await this.attach("solid", { sliceType: SLICE_TYPE.RENDER, backColor: [0.04, 0.05, 0.07, 1] }, onDraw);
    this.slices.setCustomLayout(SLICES);
    this.slices.onLocationChange = onMove;
  }

  async attach(className, options, onDraw) {
    const canvas = html("canvas");
    this.viewer.append(html("div", { className }, canvas));
    const view = new Niivue({
      crosshairWidth: 0, isOrientationTextVisible: false, dragAndDropEnabled: false, logLevel: "error",
      loadingText: "", viewModeHotKey: "", clipPlaneHotKey: "", cycleClipPlaneHotKey: "", ...options,
    });
    await view.attachToCanvas(canvas, false).catch(() => {
      throw new Error("The shoulder needs WebGL 2. Turn on the browser's graphics acceleration.");
    });
    canvas.removeAttribute("tabindex"); // the page has its own keys
    const draw = view.drawScene.bind(view); // NiiVue has no event for a finished frame
    view.drawScene = () => (draw(), onDraw());
    return view;
  }

  async load(url, scene) {
    const volume = await NVImage.loadFromUrl({ url, name: "scene.nii" });
    [...this.slices.volumes].forEach((old) => this.slices.removeVolume(old));
    this.slices.addVolume(volume);
    this.at = [0, 0, 0];
    this.bone = scene.bone;
    this.solid.setPivot3D = () => { // or the view would jump as the plane moves
      Object.assign(this.solid, { pivot3D: [0, 0, -0.1 * scene.half_mm], furthestFromPivot: 1.15 * scene.half_mm });
    };
    Object.assign(this.solid.scene, { renderAzimuth: 180 + 15 * scene.medial_x, renderElevation: 10 });
  }

  showMeshes(meshes) {
    const { gl } = this.solid;
    const key = JSON.stringify(meshes);
    if (key === this.key) return;
    this.key = key;
    const build = (name, shape) => {
      const [r, g, b, opacity] = COLOURS[name];
      const [points, faces] = [Float32Array.from(shape.points), Uint32Array.from(shape.faces)];
      const mesh = new NVMesh(points, faces, name, Uint8Array.of(r, g, b, 255), opacity, true, gl);
      return Object.assign(mesh, { meshShaderIndex: this.solid.meshShaderNameToNumber("Matte") });
    };
    this.solid.meshes.filter((mesh) => mesh !== this.bone.mesh).forEach((mesh) => mesh.unloadMesh(gl));
    if (!this.solid.meshes.includes(this.bone.mesh)) this.bone.mesh = build("bone", this.bone);
    const names = Object.keys(COLOURS).filter((name) => meshes[name]);
    this.solid.meshes = [this.bone.mesh, ...names.map((name) => build(name, meshes[name]))];
    this.solid.drawScene();
  }

  get at() {
    return [...this.slices.frac2mm(this.slices.scene.crosshairPos, 0, true)].slice(0, 3);
  }

  set at(point) {
    this.slices.scene.crosshairPos = this.slices.mm2frac(point, 0, true);
    this.slices.drawScene();
  }

  // The slices, then the 3-D view, whose `axis` is null.
  list() {
    const [width, height] = [this.viewer.clientWidth / 2, this.viewer.clientHeight / 2];
    const { slices, solid } = this;
    const tiles = SLICES.map(({ axis, position }) => {
      const box = [2 * width * position[0], 2 * height * position[1], width, height];
      const middle = [box[0] + width / 2, box[1] + height / 2];
      const [anchor, ...aside] = [[0, 0], [50, 0], [0, 50]].map((step) => {
        const pixel = middle.map((value, i) => ((value + step[i]) * slices.canvas.width) / (2 * width));
        return slices.frac2mm(slices.canvasPos2frac(pixel), 0, true);
      });
      return tile(box, axis, anchor, middle, ...aside.map((p) => [0, 1, 2].map((i) => (p[i] - anchor[i]) / 50)));
    });
    const { renderAzimuth, renderElevation } = solid.scene;
    const [matrix] = solid.calculateMvpMatrix(null, [0, 0, width, height], renderAzimuth, renderElevation);
    const steps = [width / 2, -height / 2].map((pixels, row) => {
      const slope = [0, 4, 8].map((column) => matrix[column + row] * pixels);
      return slope.map((value) => value / dot(slope, slope));
    });
    return [...tiles, tile([width, height, width, height], null, solid.pivot3D, [1.5 * width, 1.5 * height], ...steps)];
  }
}
