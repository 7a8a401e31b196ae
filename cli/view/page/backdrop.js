// What lies behind the points: a ruled plane in 2-D, and the box's edges in 3-D.
import { legible } from "logctl/dom.js";
import { brief, rangeText, roundStep } from "logctl/text.js";

/** @param {string} name of a colour in the style sheet */
export const ink = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** @type {(context: CanvasRenderingContext2D, ...ends: number[]) => void} */
function line(context, x0, y0, x1, y1) {
  context.beginPath();
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("logctl/camera.js").Camera} camera
 */
export function drawRules(context, camera) {
  const { width, height } = camera, { middles, scales } = camera.frame();
  const centre = camera.project(middles.map((middle) => [middle]));
  context.strokeStyle = ink("grid");
  context.fillStyle = ink("soft");
  for (const k of [0, 1]) {
    // Far from the origin, labels need many digits to differ, and so more room.
    const digits = 1 + Math.ceil(Math.log10(Math.abs(middles[k]) * scales[k] / 70 + 1));
    const step = roundStep(Math.max(70, k ? 0 : 7 * digits + 40) / scales[k]);
    const from = k ? height - centre.y[0] : centre.x[0];
    const first = Math.ceil((middles[k] - from / scales[k]) / step);
    for (let n = 0; n < 80; n++) {
      const value = (first + n) * step;
      const at = Math.round(from + (value - middles[k]) * scales[k]) + 0.5;
      if (k) line(context, 0, height - at, width, height - at);
      else line(context, at, 0, at, height);
      const label = brief(value, Math.max(12, Math.min(17, digits)));
      if (at > 30) context.fillText(label, k ? 6 : at + 4, height - (k ? at + 4 : 6));
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("logctl/camera.js").Camera} camera
 * @param {string[]} names of the axes
 */
export function drawBox(context, camera, names) {
  const { box } = camera, corners = [0, 1, 2, 3, 4, 5, 6, 7];
  const { x, y } = camera.project(
    names.map((_, k) => corners.map((corner) => box[2 * k + (corner >> k & 1)])));
  context.strokeStyle = ink("line");
  context.fillStyle = ink("soft");
  names.forEach((name, k) => {
    const edges = corners.filter((corner) => !(corner >> k & 1))
      .map((from) => [from, from | 1 << k]);
    for (const [from, to] of edges) line(context, x[from], y[from], x[to], y[to]);
    const middles = edges.map(([from, to]) => [(x[from] + x[to]) / 2, (y[from] + y[to]) / 2]);
    const [[left, top]] = middles.sort((a, b) => k === 2 ? a[0] - b[0] : b[1] - a[1]);
    const isLeft = k === 2 || left < (x[0] + x[7]) / 2;
    if (!(box[2 * k] <= box[2 * k + 1])) return;
    context.textAlign = isLeft ? "right" : "left";
    const label = `${legible(name)}  ${rangeText(box[2 * k], box[2 * k + 1])}`;
    const room = context.measureText(label).width + 4;
    context.fillText(label,
      isLeft ? Math.max(left - 10, room) : Math.min(left + 10, camera.width - room), top + 16);
  });
  context.textAlign = "left";
}
