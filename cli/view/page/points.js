// Draws a table's rows as points, and B's rows that differ as rings beside them.
import { drawBox, drawRules } from "logctl/backdrop.js";
import { cssColour, ODD, palette } from "logctl/colours.js";
import { SAME } from "logctl/compare.js";
import { findRow, numbersOf } from "logctl/frame.js";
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
      (errors && errors[i] !== SAME ? 256 : 0);
    starts[levels[i] + 1]++;
  }
  for (let level = 1; level < starts.length; level++) starts[level] += starts[level - 1];
  const order = new Uint32Array(depth.length);
  for (let i = 0; i < depth.length; i++) order[starts[levels[i]]++] = i;
  return order;
}

/** @type {(at: Projection, x: number, y: number, reach: number) => number} */
function nearest(at, x, y, reach) {
  let row = -1;
  for (let i = 0, least = reach * reach; i < at.x.length; i++) {
    const distance = (at.x[i] - x) ** 2 + (at.y[i] - y) ** 2;
    if (distance < least) [row, least] = [i, distance];
  }
  return row;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("logctl/camera.js").Camera} camera
 * @param {import("logctl/scene.js").Scene} scene
 * @param {Uint32Array[]} colours
 * @returns {Drawn}
 */
export function drawPoints(context, camera, scene, [colours]) {
  const { layout: { axes, ghost }, frame, other, comparison } = scene, theme = palette();
  const positions = axes.map((column) => numbersOf(frame, column));
  camera.include(positions);
  if (camera.solid) drawBox(context, camera, axes);
  else drawRules(context, camera);
  const at = camera.project(positions);
  const room = Math.min(camera.width, camera.height) * Math.sqrt(camera.zoom);
  const radius = Math.max(0.6, Math.min(9, 0.22 * room / Math.sqrt(frame.count)));
  const errors = comparison && comparison.errors;
  const areFew = comparison !== null && comparison.rows < frame.count / 4;
  const boldRadius = areFew ? Math.max(radius * 1.25, comparison.rows < 1000 ? 3 : 1) : radius;
  const ghosts = other && ghost ? camera.project(axes.map((axis) => numbersOf(other, axis))) : null;

  /** @type {number[][]} each ghost's row in B, and in A or -1 */
  const pairs = [];
  if (ghosts && comparison) {
    comparison.partners.forEach((j, i) => {
      if (j < 0 || comparison.errors[i] === SAME) return;
      const gap = Math.abs(ghosts.x[j] - at.x[i]) + Math.abs(ghosts.y[j] - at.y[i]);
      if (gap > 1 || areFew) pairs.push([j, i]);
    });
    for (const j of comparison.onlyInB) pairs.push([j, -1]);
    context.beginPath();
    for (const [j, i] of pairs.length <= 400 ? pairs : []) {
      if (!(Math.hypot(ghosts.x[j] - at.x[i], ghosts.y[j] - at.y[i]) < room / 3)) continue;
      context.moveTo(at.x[i], at.y[i]);
      context.lineTo(ghosts.x[j], ghosts.y[j]);
    }
    context.strokeStyle = `${cssColour(theme.ghost)}48`;
    context.stroke();
  }

  const raster = new Raster(context, devicePixelRatio);
  /** @type {(depth: number) => number} */
  const sizeAt = (depth) => Math.max(0.6, Math.min(1.4, 1 - 0.6 * depth));
  const ghostRadius = areFew ? boldRadius + 2.5 : radius, ghostOpacity = radius > 2 ? 0.9 : 0.35;
  for (const [j] of pairs) {
    if (!ghosts) break;
    raster.mark(ghosts.x[j], ghosts.y[j], ghostRadius * sizeAt(ghosts.depth[j]), theme.ghost,
      ghostOpacity, "ring");
  }
  const shape = camera.solid && radius > 3 ? "ball" : "disc";
  const order = paintingOrder(at.depth, areFew || !camera.solid ? errors : null), odd = [];
  for (let n = 0; n < order.length; n++) {
    const i = order[n];
    const size = (errors && errors[i] !== SAME ? boldRadius : radius) * sizeAt(at.depth[i]);
    if (colours[i] === ODD) odd.push(i);
    else if (size * raster.ratio < 0.7) raster.dot(at.x[i], at.y[i], colours[i]);
    else raster.mark(at.x[i], at.y[i], size, colours[i], 1, shape);
  }
  const crossRadius = odd.length < 2000 ? 5 : 2;
  for (const i of odd) raster.mark(at.x[i], at.y[i], crossRadius, theme.strong, 1, "cross");
  raster.finish();

  const row = findRow(frame, scene.rid), ghostRow = other ? findRow(other, scene.rid) : -1;
  return {
    selected: row >= 0 ? [at.x[row], at.y[row], boldRadius]
      : ghosts && ghostRow >= 0 ? [ghosts.x[ghostRow], ghosts.y[ghostRow], boldRadius] : null,
    ridAt(x, y) {
      const i = nearest(at, x, y, radius + 8), j = ghosts ? nearest(ghosts, x, y, radius + 8) : -1;
      return i >= 0 ? String(frame.rids[i]) : other && j >= 0 ? String(other.rids[j]) : undefined;
    },
  };
}
