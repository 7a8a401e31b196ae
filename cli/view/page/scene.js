// A scene is the shown table of both runs at one tick, and how they differ.
import { compareFrames, rulesOf } from "logctl/compare.js";
import { spanOf } from "logctl/source.js";

/** @typedef {import("logctl/frame.js").Frame} Frame */
/** @typedef {import("logctl/source.js").Side} Side */

/** A larger table is thinned to this many rows. */
const MOST_ROWS = 150000, MOST_GRID_CELLS = 300000;

/**
 * @typedef {object} Scene
 * @property {import("logctl/view.js").Layout} layout
 * @property {bigint} tick
 * @property {number | null} phase
 * @property {Side[]} sides those that have this tick
 * @property {Frame} frame of the first of them
 * @property {Frame | null} other B's, if both have it
 * @property {import("logctl/compare.js").Rule[]} rules
 * @property {import("logctl/compare.js").Comparison | null} comparison
 * @property {string} rid the selected one, or ""
 */

/**
 * @param {import("logctl/source.js").Source} source
 * @param {import("logctl/source.js").Overview} overview with the options in force
 * @param {import("logctl/view.js").Layout} layout
 * @param {{tick: bigint, phase: number | null, rid: string, move?: "next" | "previous",
 *     thin?: number}} wanted
 * @returns {Promise<Scene>}
 */
export async function loadScene(source, overview, layout, wanted) {
  const { table, axes, colour, spatial } = layout, { tick, phase, rid, move, thin } = wanted;
  const spans = overview.runs.map((run) => spanOf([run]));
  /** @type {(test: (span: import("logctl/source.js").Span) => unknown) => Side[]} */
  const sidesThat = (test) => spans.flatMap((span, i) => span && test(span) ? [i ? "b" : "a"] : []);
  const covering = sidesThat(({ first, last }) => tick >= first && tick <= last);
  const sides = !move ? covering
    : sidesThat(({ first, last }) => move === "next" ? last > tick : first < tick);
  if (sides.length === 0) {
    return loadScene(source, overview, layout, { ...wanted, move: move ? undefined : "previous" });
  }
  const drawn = table.keys.map(({ column }) => column)
    .filter((column) => axes.includes(column) || column === colour);
  const frames = await Promise.all(sides.map((side) => source.frame({
    side, table: table.name, tick, phase, move, thin,
    key: spatial && spans.length === 1 ? drawn : [],
    most: table.shape ? MOST_GRID_CELLS : MOST_ROWS,
    rid: table.string_rids || /^\d+$/.test(rid) ? rid || undefined : undefined,
  })));
  const shown = frames.map((frame) => frame.tick)
    .reduce((a, b) => (move === "next" ? a < b : a > b) ? a : b);
  const due = sidesThat(({ first, last }) => shown >= first && shown <= last);
  if (move && (due.join() !== sides.join() || frames.some((frame) => frame.tick > shown))) {
    return loadScene(source, overview, layout, { tick: shown, phase, rid });
  }
  const thinnings = new Set(frames.map((frame) => frame.thinning || 1));
  if (thinnings.size > 1 && !thin) {
    return loadScene(source, overview, layout, { ...wanted, thin: Math.max(...thinnings) });
  }
  const [frame, other = null] = frames, rules = other ? rulesOf(table.keys, overview.options) : [];
  const comparison = other && compareFrames(frame, other, rules);
  return { layout, tick: shown, phase: frame.phase, sides, frame, other, rules, comparison, rid };
}
