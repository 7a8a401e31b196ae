// The canvas: puts the picture together, and turns the pointer into camera moves and picks.
import { ink } from "logctl/backdrop.js";
import { Camera } from "logctl/camera.js";
import { colourScene } from "logctl/colours.js";
import { byId, make } from "logctl/dom.js";
import { numbersOf, sidesOf } from "logctl/frame.js";
import { drawHeatMap } from "logctl/heat_map.js";
import { drawPoints } from "logctl/points.js";
import { ridText, shapeOf } from "logctl/text.js";

/** @typedef {import("logctl/view.js").Scene} Scene */

/** A trail covers this many of the recorded ticks before the shown one. */
export const TRAIL_TICKS = 60;

export class World {
  /**
   * @param {import("logctl/view.js").Change} change
   * @param {import("logctl/view.js").Change} note changes the address alone
   */
  constructor(change, note) {
    this.note = note;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("world"));
    this.context = /** @type {CanvasRenderingContext2D} */ (
      this.canvas.getContext("2d", { willReadFrequently: true }));
    this.camera = new Camera();
    /** What the camera was made for. */
    this.subject = "";
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {Uint32Array[]} */
    this.colours = [];
    /** @type {import("logctl/points.js").Drawn | null} */
    this.drawn = null;
    /** @type {import("logctl/past.js").Loaded} the selected row's recent past, in each run */
    this.trails = [];
    /** @type {import("logctl/frame.js").Frame[]} */
    this.events = [];
    this.request = 0;
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    byId("fit").onclick = () => {
      this.camera = new Camera();
      this.moved();
    };
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.camera.zoomBy(Math.exp(-pixels / 500), event.offsetX, event.offsetY);
      this.moved();
    }, { passive: false });
    this.canvas.onpointerdown = (down) => this.press(down, change);
  }

  /**
   * A press that moves is a drag, and one that does not picks a row.
   * @param {PointerEvent} down
   * @param {import("logctl/view.js").Change} change
   */
  press(down, change) {
    const { canvas } = this;
    let last = down;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      const right = event.clientX - last.clientX, lower = event.clientY - last.clientY;
      if (last === down && Math.hypot(right, lower) < 4) return;
      this.camera.drag(right, lower, this.camera.solid && !event.shiftKey && down.button === 0);
      last = event;
      this.moved();
    };
    canvas.onpointerup = canvas.onpointercancel = ({ type }) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (last !== down || type !== "pointerup" || down.button !== 0 || !this.drawn) return;
      change({ rid: this.drawn.ridAt(down.offsetX, down.offsetY) });
    };
  }

  moved() {
    this.note({ camera: this.camera.moved ? String(this.camera) : undefined });
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => this.draw());
  }

  /**
   * @param {Scene} scene
   * @param {string | undefined} savedCamera
   */
  show(scene, savedCamera) {
    const { table, axes, ghost } = scene.layout, subject = JSON.stringify([table.name, axes]);
    if (subject !== this.subject || (savedCamera && savedCamera !== String(this.camera))) {
      this.camera = new Camera(savedCamera);
    }
    const { colours, legend } = colourScene(scene);
    const hasRings = sidesOf(scene.frame).length > 1 && ghost && !shapeOf(table);
    if (hasRings) legend.push(make("span", "", make("i", "ring"), "where B has it"));
    if (this.events.length > 0) legend.push(make("span", "", "+ event"));
    byId("legend").replaceChildren(...legend);
    Object.assign(this, { scene, subject, colours });
    this.draw();
  }

  draw() {
    const { canvas, context, camera, scene } = this;
    if (!scene || canvas.clientWidth === 0 || canvas.clientHeight === 0) return;
    camera.width = canvas.clientWidth;
    camera.height = canvas.clientHeight;
    const [width, height] = [camera.width, camera.height]
      .map((size) => Math.round(size * devicePixelRatio));
    // Setting a size, even the same one, makes a new bitmap.
    if (canvas.width !== width) canvas.width = width;
    if (canvas.height !== height) canvas.height = height;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.lineWidth = 1;
    context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    context.fillStyle = ink("canvas");
    context.fillRect(0, 0, camera.width + 1, camera.height + 1);
    const { table } = scene.layout;
    this.drawn = (shapeOf(table) ? drawHeatMap : drawPoints)(context, camera, scene, this.colours);
    if (!shapeOf(table)) {
      this.drawEvents(scene);
      this.drawTrails(scene);
    }
    const { selected } = this.drawn;
    if (selected) this.drawSelection(selected, ridText(table, `${scene.rid}`));
  }

  /** @param {Scene} scene */
  drawEvents({ layout }) {
    const { context } = this;
    context.beginPath();
    for (const frame of this.events) {
      const [side] = sidesOf(frame);
      const { x, y } = this.camera.project(layout.axes.map((axis) => numbersOf(frame, axis, side)));
      for (let i = 0; i < frame.count; i++) {
        context.rect(x[i] - 3.5, y[i] - 0.5, 7, 1);
        context.rect(x[i] - 0.5, y[i] - 3.5, 1, 7);
      }
    }
    context.fillStyle = ink("soft");
    context.fill();
  }

  /** @param {Scene} scene */
  drawTrails({ layout, frame }) {
    const { context, camera } = this;
    context.lineWidth = 2;
    for (let side = layout.ghost ? this.trails.length - 1 : 0; this.trails[side]; side--) {
      const axes = layout.axes.map((axis) => new Map(this.trails[side].get(axis)?.mean.flat()));
      const ticks = [...axes[0].keys()].filter((tick) => BigInt(tick) <= BigInt(frame.tick))
        .slice(-TRAIL_TICKS);
      const { x, y } = camera.project(axes.map((axis) => ticks.map((at) => axis.get(at) ?? NaN)));
      context.strokeStyle = ink("ab"[side]);
      for (let i = 1; i < x.length; i++) {
        // A leap over half the world is a wrap around its edge.
        const length = Math.hypot(x[i] - x[i - 1], y[i] - y[i - 1]);
        if (!(length < camera.height * camera.zoom / 2)) continue;
        context.globalAlpha = 0.15 + 0.85 * i / x.length;
        context.beginPath();
        context.moveTo(x[i - 1], y[i - 1]);
        context.lineTo(x[i], y[i]);
        context.stroke();
      }
    }
    context.globalAlpha = 1;
  }

  /**
   * @param {number[]} disc
   * @param {string} label
   */
  drawSelection([x, y, radius], label) {
    const { context } = this, reach = radius + 8, width = context.measureText(label).width + 12;
    context.beginPath();
    context.arc(x, y, reach, 0, 2 * Math.PI);
    context.strokeStyle = ink("canvas");
    context.lineWidth = 4;
    context.stroke();
    context.strokeStyle = context.fillStyle = ink("text");
    context.lineWidth = 1.5;
    context.stroke();
    const left = x - width / 2;
    const top = y + reach + 24 < this.camera.height ? y + reach + 4 : y - reach - 22;
    context.fillRect(left, top, width, 18);
    context.fillStyle = ink("canvas");
    context.fillText(label, left + 6, top + 13);
  }
}
