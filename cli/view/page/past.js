// Values over time: the selected row's plots and trail, and the plots of a listed table. They load
// after the picture, and are kept while they still apply.
import { byId } from "logctl/dom.js";
import { makePlot, markPlots } from "logctl/plots.js";
import { clampTick, spanOf } from "logctl/source.js";
import { numericColumns } from "logctl/view.js";
import { TRAIL_TICKS } from "logctl/world.js";

/** @typedef {import("logctl/source.js").Span} Span */
/** @typedef {import("logctl/source.js").Run} Run */
/** @typedef {import("logctl/scene.js").Scene} Scene */

const PLOT_POINTS = 300, MOST_PLOTS = 48;

export class Past {
  /**
   * @param {import("logctl/source.js").Source} source
   * @param {import("logctl/world.js").World} world
   * @param {import("logctl/view.js").Change} change
   */
  constructor(source, world, change) {
    this.source = source;
    this.world = world;
    this.change = change;
    /** @type {Map<string, string>} what each of the three now shows */
    this.shown = new Map();
  }

  /**
   * Loads a series of each run, unless `part` shows it already.
   * @param {string} part
   * @param {Run[]} runs
   * @param {{table: string, rid?: string, from: bigint, to: bigint} | null} query
   */
  async load(part, runs, query) {
    const signature = query ? Object.values(query).join("\n") : "";
    if (this.shown.get(part) === signature) return null;
    this.shown.set(part, signature);
    return !query ? [] : Promise.all(runs.map((run, i) => {
      const span = spanOf([run]);
      if (!span) return { ticks: [], columns: {} };
      return this.source.series({ ...query, side: i ? "b" : "a",
        from: clampTick(query.from, span), to: clampTick(query.to, span), points: PLOT_POINTS });
    }));
  }

  /**
   * @param {Scene} scene
   * @param {Run[]} runs
   * @param {Span} span
   */
  async show({ layout: { table, spatial }, rid, tick }, runs, span) {
    // The trail is loaded a block at a time, so that playing seldom waits for it.
    const block = span.step * BigInt(TRAIL_TICKS), start = tick / block * block;
    const trails = await this.load("trail", runs, !rid || !spatial || table.shape ? null
      : { table: table.name, rid, from: start - block, to: clampTick(start + block, span) });
    if (trails) {
      this.world.trails = trails;
      if (trails.length > 0) this.world.draw();
    }
    const whole = { table: table.name, from: span.first, to: span.last };
    const queries = { "row-plots": rid ? { ...whole, rid } : null, plots: spatial ? null : whole };
    for (const [id, query] of Object.entries(queries)) {
      const series = await this.load(id, runs, query);
      if (!series) continue;
      const columns = series.length > 0 ? numericColumns(table).slice(0, MOST_PLOTS) : [];
      byId(id).replaceChildren(
        ...columns.flatMap((column) => makePlot(column, series, span, this.change)));
    }
    markPlots(tick, span);
  }
}
