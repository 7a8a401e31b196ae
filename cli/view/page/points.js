// Draws a table's rows as points, and B's rows that differ as rings beside them.
import { drawBox, drawRules } from "logctl/backdrop.js";
import { cssColour, ODD, palette } from "logctl/colours.js";
import { findRow, hasBit, numbersOf, ridAt, sidesOf } from "logctl/frame.js";
import { Raster } from "logctl/raster.js";

/** @typedef {import("logctl/camera.js").Projection} Projection */

/**
 * @typedef {object} Drawn
 * @property {(x: number, y: number) => string | undefined} ridAt
 * @property {number[] | null} selected the selected row's x, y and radius
 */

/**
 * The rows from the farthest to the nearest, by a counting sort. Given errors, the rows that
 * differ come last, so that the rest do not hide them.
 * @param {Float32Array} depth
 * @param {Float64Array | null} errors
 */
function paintingOrder(depth, errors) {
  const levels = new Uint16Array(depth.length), starts = new Uint32Array(513);
  for (let i = 0; i < depth.length; i++) {
    levels[i] = (Math.max(0, Math.min(255, 128 - depth[i] * 200)) || 0) +
      (errors && errors[i] >= 0 ? 256 : 0);
    starts[levels[i] + 1]++;
  }
  for (let level = 1; level < starts.length; level++) starts[level] += starts[level - 1];
  const order = new Uint32Array(depth.length);
  for (let i = 0; i < depth.length; i++) order[starts[levels[i]]++] = i;
  return order;
}

/**
 * The row that was painted last of those that cover a pixel, or else the nearest within reach.
 * @param {Projection} at
 * @param {ArrayLike<number>} order
 * @param {(row: number) => number} radiusOf
 * @param {number[]} pixel
 */
function pick(at, order, radiusOf, [x, y]) {
  let row = -1;
  for (let n = order.length - 1, least = 8; n >= 0 && least > 0; n--) {
    const i = order[n], gap = Math.hypot(at.x[i] - x, at.y[i] - y) - radiusOf(i);
    if (gap < least) [row, least] = [i, gap];
  }
  return row;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("logctl/camera.js").Camera} camera
 * @param {import("logctl/view.js").Scene} scene
 * @param {Uint32Array[]} colours
 * @returns {Drawn}
 */
export function drawPoints(context, camera, { layout: { axes, ghost }, frame, rid }, [colours]) {
  const { errors, differing, masks } = frame, theme = palette(), [own = 0, other] = sidesOf(frame);
  const positions = (ghost && other ? [own, other] : [own])
    .map((side) => axes.map((column) => numbersOf(frame, column, side)));
  camera.include(positions);
  if (camera.solid) drawBox(context, camera, axes);
  else drawRules(context, camera);
  const [at, ghosts] = positions.map((each) => camera.project(each));
  const room = Math.min(camera.width, camera.height) * Math.sqrt(camera.zoom);
  const radius = Math.max(0.6, Math.min(9, 0.22 * room / Math.sqrt(frame.count)));
  const areFew = errors !== null && differing < frame.total / 4;
  const boldRadius = areFew ? Math.max(radius * 1.25, differing < 1000 ? 3 : 1) : radius;
  /** @type {(depth: number) => number} */
  const sizeAt = (depth) => Math.max(0.6, Math.min(1.4, 1 - 0.6 * depth));
  /** @type {(row: number) => number} */
  const radiusOf = (i) => (errors && errors[i] >= 0 ? boldRadius : radius) * sizeAt(at.depth[i]);

  /** @type {number[]} */
  const rings = [];
  for (let i = 0; ghosts && i < frame.count; i++) {
    const gap = Math.abs(ghosts.x[i] - at.x[i]) + Math.abs(ghosts.y[i] - at.y[i]);
    const shows = errors && errors[i] >= 0 && (areFew || !(gap <= 1));
    if (shows || !hasBit(masks[0], i)) rings.push(i);
  }
  context.beginPath();
  for (const i of rings.length <= 400 ? rings : []) {
    if (!(Math.hypot(ghosts.x[i] - at.x[i], ghosts.y[i] - at.y[i]) < room / 3)) continue;
    context.moveTo(at.x[i], at.y[i]);
    context.lineTo(ghosts.x[i], ghosts.y[i]);
  }
  context.strokeStyle = `${cssColour(theme.ghost)}48`;
  context.stroke();

  const raster = new Raster(context, devicePixelRatio);
  const ringRadius = areFew ? boldRadius + 2.5 : radius, opacity = radius > 2 ? 0.9 : 0.35;
  for (const i of rings) {
    raster.mark(ghosts.x[i], ghosts.y[i], ringRadius * sizeAt(ghosts.depth[i]), theme.ghost,
      opacity, "ring");
  }
  const shape = camera.solid && radius > 3 ? "ball" : "disc";
  const order = paintingOrder(at.depth, areFew || !camera.solid ? errors : null), odd = [];
  for (let n = 0; n < order.length; n++) {
    const i = order[n], size = radiusOf(i);
    if (colours[i] === ODD) odd.push(i);
    else if (size * raster.ratio < 0.7) raster.fill(at.x[i], at.y[i], colours[i]);
    else raster.mark(at.x[i], at.y[i], size, colours[i], 1, shape);
  }
  const crossRadius = odd.length < 2000 ? 5 : 2;
  for (const i of odd) raster.mark(at.x[i], at.y[i], crossRadius, theme.strong, 1, "cross");
  raster.finish();

  const row = findRow(frame, rid), place = hasBit(masks[own], row) ? at : ghosts;
  return {
    selected: row >= 0 && place ? [place.x[row], place.y[row], boldRadius] : null,
    ridAt(...pixel) {
      let found = pick(at, order, radiusOf, pixel);
      if (found < 0) found = pick(ghosts, rings, () => ringRadius, pixel);
      return found < 0 ? undefined : ridAt(frame, found);
    },
  };
}
