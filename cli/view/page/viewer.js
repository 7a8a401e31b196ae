// Keeps the page in step with the view. One scene loads at a time, and always for the latest view,
// so that scrubbing never queues requests.
import { showCells } from "logctl/cells.js";
import { rulesOf } from "logctl/compare.js";
import { field, say } from "logctl/dom.js";
import { loadEvents, showEvents } from "logctl/events.js";
import * as labels from "logctl/labels.js";
import { Past } from "logctl/past.js";
import { loadScene } from "logctl/scene.js";
import { showSheet } from "logctl/sheet.js";
import { clampTick, spanOf } from "logctl/source.js";
import { showPlayhead, showTimeline } from "logctl/timeline.js";
import { divergenceView, loadGrowth, showVerdict } from "logctl/verdict.js";
import { layoutOf, optionsOf, readAddress, writeAddress } from "logctl/view.js";
import { World } from "logctl/world.js";

/** @typedef {import("logctl/view.js").View} View */
/** @typedef {import("logctl/source.js").Span} Span */

const POLL_MS = 500;

/** @param {unknown} error */
export const messageOf = (error) => error instanceof Error ? error.message : String(error);

export class Viewer {
  /**
   * @param {import("logctl/source.js").Source} source
   * @param {import("logctl/source.js").Overview} overview
   */
  constructor(source, overview) {
    this.source = source;
    this.overview = overview;
    this.view = readAddress();
    this.change = this.change.bind(this);
    this.world = new World(this.change, (changes) => this.note(changes));
    this.past = new Past(source, this.world, this.change);
    /** @type {import("logctl/scene.js").Scene | null} */
    this.scene = null;
    /** @type {import("logctl/source.js").Finding | null} */
    this.finding = null;
    /** @type {import("logctl/timeline.js").Growth} */
    this.growth = { ticks: [], rows: [], errors: [] };
    /** The last options that were not refused. */
    this.options = optionsOf({}, overview);
    /** @type {import("logctl/source.js").Move | undefined} from the view's tick, yet to be made */
    this.move = undefined;
    /** @type {Promise<void> | null} */
    this.loading = null;
    this.isStale = false;
    this.isJudging = false;
    this.isGrowing = false;
    this.isPlotting = false;
    /** Stops a comparison when another replaces it. */
    this.comparing = new AbortController();
    this.errors = { scene: "", verdict: "", past: "", poll: "" };
  }

  get span() {
    return spanOf(this.overview.runs);
  }

  get isFollowing() {
    const { follow, tick } = this.view;
    return this.overview.runs.some(({ live }) => live) && (follow ? follow === "1" : !tick);
  }

  /** Shows the address's view. Unless it has a tick, two runs open at their first divergence. */
  async open() {
    this.view = readAddress();
    if (this.isFollowing) this.view.follow = "1";
    labels.showRuns(this.overview);
    this.showTimeline();
    if (this.view.tick) this.change({});
    await this.judge(!this.view.tick);
  }

  showState() {
    const messages = [...new Set(Object.values(this.errors).filter(Boolean))];
    say("error", messages.join("\n"));
    document.body.dataset.state = this.loading || this.isJudging ? "loading"
      : messages.length > 0 ? "error" : "ready";
  }

  showTimeline() {
    const { span, finding } = this;
    const growth = this.overview.runs[1] ? this.growth : null;
    if (span) showTimeline(span, growth, finding && finding.tick);
  }

  /** @param {View} changes which need nothing loaded */
  note(changes) {
    writeAddress(Object.assign(this.view, changes));
  }

  /**
   * @param {View} changes
   * @param {import("logctl/source.js").Move} [move]
   * @returns {Promise<void>} kept once they are shown
   */
  change(changes, move) {
    Object.assign(this.view, changes);
    if ("tick" in changes || move) this.move = move;
    this.isStale = true;
    if (!this.loading) this.loading = Promise.resolve().then(() => this.catchUp());
    this.showState();
    return this.loading;
  }

  async catchUp() {
    while (this.isStale) {
      this.isStale = false;
      const { span } = this;
      try {
        if (span && this.overview.tables.length > 0) await this.load(span);
        this.errors.scene = "";
      } catch (error) {
        this.errors.scene = messageOf(error);
        this.scene = null;
        labels.showUnreadable(this.view.tick || "");
      }
    }
    writeAddress(this.view);
    this.loading = null;
    this.showState();
    this.plot();
  }

  /** @param {Span} span */
  async load(span) {
    const { source, overview, view, move, world } = this, asked = view.tick;
    const layout = layoutOf(view, overview), { table } = layout, rid = view.rid || "";
    const tick = this.isFollowing ? span.last
      : asked && /^\d+$/.test(asked) ? clampTick(BigInt(asked), span) : span.first;
    const phase = view.phase && /^\d+$/.test(view.phase) ? Number(view.phase) : null;
    this.move = undefined;
    labels.showToolbar(layout, overview);
    field("follow").checked = this.isFollowing;
    if (!move) showPlayhead(tick, span);
    const options = { ...overview.options, ...this.options }, wanted = { tick, phase, rid, move };
    const scene = await loadScene(source, { ...overview, options }, layout, wanted);
    const canExist = rid !== "" && (table.string_rids || /^\d+$/.test(rid));
    const [events, rows] = await Promise.all([
      loadEvents(source, overview.tables, scene),
      Promise.all(!canExist ? [] : scene.sides.map((side) =>
        source.row({ side, table: table.name, tick: scene.tick, phase: scene.phase }, rid))),
    ]);
    if (view.tick === asked) view.tick = String(scene.tick);
    if (!canExist || (this.scene && this.scene.rid !== rid)) world.trails = [];
    this.scene = { ...scene, rid: canExist ? rid : "" };
    world.events = events.filter((each) => each.table !== table && !table.shape)
      .map(({ frames }) => frames[0])
      .filter(({ columns }) => layout.axes.every((axis) => columns.has(axis)));
    labels.showScene(scene, overview);
    labels.showPhases(scene, this.finding);
    showPlayhead(scene.tick, span);
    showCells(scene, rows);
    showEvents(events);
    if (layout.spatial) world.show(scene, view.camera);
    else showSheet(scene, view, this.change);
    document.body.dataset.tick = String(scene.tick);
    document.body.dataset.phase = scene.phase === null ? "" : String(scene.phase);
  }

  async plot() {
    if (this.isPlotting) return;
    this.isPlotting = true;
    for (let shown = null; this.scene && this.span && shown !== this.scene;) {
      shown = this.scene;
      this.errors.past = await this.past.show(shown, this.overview.runs, this.span)
        .then(() => "", messageOf);
    }
    this.isPlotting = false;
    this.showState();
  }

  goToDivergence() {
    const table = this.scene ? this.scene.layout.table.name : this.view.table;
    const { finding, overview } = this;
    return this.change(finding ? divergenceView(finding, overview.tables, table) : {});
  }

  /**
   * Compares two runs under the view's options.
   * @param {boolean} jump and goes to the first divergence
   */
  async judge(jump) {
    const { source, overview } = this, { tables, runs } = overview;
    if (!runs[1] || runs.some((run) => !spanOf([run]))) {
      showVerdict("There is nothing to compare until both runs have a tick", tables);
      await this.change({});
      return;
    }
    this.comparing.abort();
    this.comparing = new AbortController();
    const options = optionsOf(this.view, overview), { signal } = this.comparing;
    labels.showOptions(options);
    if (jump || !this.finding) showVerdict("Looking for the first difference…", tables);
    this.isJudging = true;
    this.showState();
    try {
      const verdict = await source.verdict(options, signal);
      if (signal.aborted) return;
      rulesOf(tables.flatMap(({ keys }) => keys), options);
      this.options = options;
      this.finding = verdict.json;
      this.errors.verdict = "";
      showVerdict(verdict, tables);
    } catch (error) {
      if (signal.aborted) return;
      this.finding = null;
      this.errors.verdict = messageOf(error);
      showVerdict("The runs could not be compared", tables);
    }
    this.isJudging = false;
    if (jump) this.growth = { ticks: [], rows: [], errors: [] };
    this.showTimeline();
    await (jump ? this.goToDivergence() : this.change({}));
    if (this.finding && this.finding.reason === "cells") this.grow(signal);
  }

  /** @param {AbortSignal} signal */
  async grow(signal) {
    this.isGrowing = true;
    try {
      for await (const growth of loadGrowth(this.source, this.options, signal)) {
        if (signal.aborted) break;
        this.growth = growth;
        this.showTimeline();
      }
    } catch (error) {
      if (!signal.aborted) this.errors.verdict = messageOf(error);
    }
    this.isGrowing = false;
    this.showState();
  }

  /** Takes in what is added to live logs, until their writers close them. */
  async watch() {
    while (this.overview.runs.some(({ live }) => live)) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      try {
        const overview = await this.source.overview(), wasFollowing = this.isFollowing;
        this.errors.poll = "";
        if (JSON.stringify(overview) === JSON.stringify(this.overview)) continue;
        this.overview = overview;
        labels.showRuns(overview);
        this.showTimeline();
        const { span } = this, isLast = !overview.runs.some(({ live }) => live);
        await this.change(wasFollowing && span ? { tick: String(span.last) } : {});
        if (isLast || !(this.isGrowing || this.isJudging)) await this.judge(false);
      } catch (error) {
        this.errors.poll = messageOf(error);
      } finally {
        this.showState();
      }
    }
  }
}
