// Values over time: the selected row's plots and trail, and the plots of a listed table. They load
// after the picture, a part at a time, and are kept while they still apply.
import { byId, make } from "logctl/dom.js";
import { makePlot, markPlots } from "logctl/plots.js";
import { clampTick } from "logctl/source.js";
import { shapeOf } from "logctl/text.js";
import { numericColumns } from "logctl/view.js";
import { TRAIL_TICKS } from "logctl/world.js";

/** @typedef {import("logctl/source.js").Query} Query */
/** @typedef {Map<string, import("logctl/source.js").KeySeries>[]} Loaded for each run, by column */

const LINES = /** @type {const} */ (["least", "mean", "greatest", "not_finite"]);

export class Past {
  /** @param {import("logctl/viewer.js").Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    /** @type {Map<string, {subject: string, revision: number, isDone: boolean}>} */
    this.shown = new Map();
  }

  /**
   * Loads a series of each run, unless `part` shows it already. When only the logs have changed,
   * the old series stays until the new is whole.
   * @param {string} part
   * @param {Query | null} query
   * @param {(loaded: Loaded, note: string) => void} draw
   */
  load(part, query, draw) {
    const { source, overview: { runs, revision, cells } } = this.viewer;
    const subject = query ? Object.values(query).join("\n") : "", old = this.shown.get(part);
    const isRenewal = old?.subject === subject;
    if (isRenewal && (old.revision === revision || !old.isDone)) return;
    const shown = { subject, revision, isDone: false };
    this.shown.set(part, shown);
    if (!isRenewal && part !== "trail") draw([], "");
    this.viewer.inBackground(part, async (signal) => {
      const loaded = runs.map(() => new Map());
      const next = runs.map(() => query && (query.from ?? cells?.from));
      try {
        for (let n = 0, note = ""; next.some((from) => from !== null); n++) {
          for (const [side, from] of next.entries()) {
            if (from === null) continue;
            const answer = await source.ask("series", { ...query, side, from, part: n }, signal);
            next[side] = answer.next;
            note = answer.note || note;
            for (const key of answer.keys) {
              const before = loaded[side].get(key.column);
              for (const line of before ? LINES : []) key[line] = before[line].concat(key[line]);
              loaded[side].set(key.column, key);
            }
          }
          const isWhole = next.every((from) => from === null);
          if (signal.aborted) return;
          if (isWhole || !isRenewal) draw(loaded, isWhole ? note : "Reading on…");
        }
      } catch (error) {
        if (!signal.aborted) draw(loaded, error instanceof Error ? error.message : "");
      }
      shown.isDone = true;
      if (revision !== this.viewer.overview.revision) this.show();
    });
  }

  show() {
    const { scene, world, change, overview: { cells: span, step, runs } } = this.viewer;
    if (!scene || !span) return;
    const { layout: { table, spatial, axes }, rid, frame } = scene;
    const row = rid === undefined ? null : { table: table.name, rid };
    // The trail is loaded a block at a time, so that playing seldom waits for it.
    const block = BigInt(step * TRAIL_TICKS), start = BigInt(frame.tick) / block * block;
    const near = { from: clampTick(start - block, span), to: clampTick(start + block, span) };
    this.load("trail", row && spatial && !shapeOf(table) ? { ...row, ...near, key: axes } : null,
      (loaded) => {
        world.trails = loaded;
        if (loaded.some(({ size }) => size > 0)) world.draw();
      });
    const queries = { "row-plots": row, plots: spatial ? null : { table: table.name } };
    for (const [id, query] of Object.entries(queries)) {
      this.load(id, query, (loaded, note) => {
        const plots = numericColumns(table).flatMap((column) => makePlot(column,
          loaded.map((keys) => keys.get(column)), runs.flatMap(({ lost }) => lost), span, change));
        byId(id).replaceChildren(...plots, ...note ? [make("p", "hint", note)] : []);
        markPlots(this.viewer.scene?.frame.tick ?? frame.tick, span);
      });
    }
    markPlots(frame.tick, span);
  }
}
