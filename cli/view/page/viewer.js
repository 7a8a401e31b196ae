// Keeps the page in step with the view. One scene loads at a time, and always for the latest view,
// so that scrubbing never queues requests.
import { showCells } from "logctl/cells.js";
import { field, make, say, setField } from "logctl/dom.js";
import { showEvents } from "logctl/events.js";
import { decodeFrame } from "logctl/frame.js";
import * as labels from "logctl/labels.js";
import { Past } from "logctl/past.js";
import { showSheet } from "logctl/sheet.js";
import { clampTick, OPTION_NAMES } from "logctl/source.js";
import { showPlayhead, showTimeline } from "logctl/timeline.js";
import { divergenceView, showGrowth, showNoVerdict, showVerdict } from "logctl/verdict.js";
import { flatten, layoutOf, readAddress, wishesOf, writeAddress } from "logctl/view.js";
import { World } from "logctl/world.js";

/** @typedef {import("logctl/view.js").View} View */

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
    this.past = new Past(this);
    /** @type {import("logctl/view.js").Scene | null} */
    this.scene = null;
    /** @type {import("logctl/source.js").Verdict | null} */
    this.verdict = null;
    /** @type {import("logctl/source.js").Period[]} */
    this.periods = [];
    /** @type {import("logctl/source.js").Growth | null} */
    this.growth = null;
    /** The recorded ticks from the view's that are yet to be stepped. */
    this.move = 0;
    /** @type {Promise<void> | null} */
    this.loading = null;
    this.isStale = false;
    /** @type {Map<string, AbortController>} the work in the background, by name */
    this.tasks = new Map();
    /** @type {Record<string, string>} by what failed */
    this.errors = {};
  }

  get isLive() {
    return this.source.isServed && this.overview.runs.some(({ live }) => live);
  }

  get isFollowing() {
    const { follow, tick } = this.view;
    return this.isLive && (follow ? follow === "1" : !tick);
  }

  /** The options that the user has changed. */
  get options() {
    return Object.fromEntries(OPTION_NAMES.flatMap((name) =>
      this.source.isServed && this.view[name] !== undefined ? [[name, `${this.view[name]}`]] : []));
  }

  /** Shows the address's view. Unless it has a tick, two runs open at their first divergence. */
  open() {
    this.view = readAddress();
    if (this.isFollowing) this.view.follow = "1";
    labels.showRuns(this.overview, this.source.isServed);
    if (this.view.tick || !this.overview.runs[1]) this.change({});
    this.judge(!this.view.tick);
  }

  showState() {
    const messages = [...new Set(Object.values(this.errors).filter(Boolean))];
    say("error", messages.join("\n"));
    document.body.dataset.state = this.loading || this.tasks.has("verdict") ? "loading"
      : messages.length > 0 ? "error" : "ready";
    document.body.dataset.tasks = [...this.tasks.keys()].join(" ");
  }

  showTimeline() {
    const { verdict, growth } = this;
    showTimeline(this.overview, this.periods, verdict?.json.diverged ? verdict.tick : null, growth);
    showGrowth(growth, this.overview.cells);
  }

  /**
   * Starts some work, and stops any of the same name.
   * @param {string} name
   * @param {(signal: AbortSignal) => Promise<void>} work
   */
  async inBackground(name, work) {
    const task = new AbortController();
    this.tasks.get(name)?.abort();
    this.tasks.set(name, task);
    this.showState();
    const failure = await work(task.signal).then(() => "", messageOf);
    if (task.signal.aborted) return;
    this.errors[name] = failure;
    this.tasks.delete(name);
    this.showState();
  }

  /** @param {View} changes which need nothing loaded */
  note(changes) {
    writeAddress(Object.assign(this.view, changes));
  }

  /**
   * @param {View} changes
   * @param {number} move so many recorded ticks from there
   * @returns {Promise<void>} kept once they are shown
   */
  change(changes, move = 0) {
    // A grid is shown at the layer of a row that is selected.
    Object.assign(this.view, changes.rid ? { layer: undefined } : {}, changes);
    if ("tick" in changes || move) this.move = move;
    this.isStale = true;
    if (!this.loading) this.loading = Promise.resolve().then(() => this.catchUp());
    this.showState();
    return this.loading;
  }

  async catchUp() {
    while (this.isStale) {
      this.isStale = false;
      const { cells, tables } = this.overview;
      try {
        if (cells && tables.length > 0) await this.load(cells);
        this.errors.scene = "";
      } catch (error) {
        this.errors.scene = messageOf(error);
        this.scene = null;
        labels.showUnreadable(this.view.tick || "");
      }
    }
    writeAddress(this.view);
    this.loading = null;
    this.past.show();
    this.showState();
  }

  /** @param {import("logctl/source.js").Range} span */
  async load(span) {
    const { source, overview, view, move, world, options } = this, { rid } = view;
    const guess = layoutOf(view, overview), { table } = guess;
    const tick = this.isFollowing ? BigInt(span.to)
      : clampTick(/^\d+$/.test(view.tick || "") ? BigInt(`${view.tick}`) : 0n, span);
    const asked = view.tick = String(tick);
    if (guess.layers > 1) view.layer = String(guess.layer);
    const phase = /^\d+$/.test(view.phase || "") ? view.phase : undefined;
    const eventTables = overview.tables.filter(({ event }) => event);
    this.move = 0;
    field("follow").checked = this.isFollowing;
    if (!move) showPlayhead(tick, overview);
    const answer = await source.ask("frame", { ...options, table: table.name, tick, move, phase,
      rid, events: eventTables.map(({ name }) => name), ...wishesOf(guess, rid) });
    const frame = decodeFrame(answer), events = eventTables
      .map((each, i) => ({ table: each, frame: decodeFrame({ ...answer, ...answer.events[i] }) }))
      .filter((each) => each.frame.total > 0);
    if (view.tick === asked) view.tick = frame.tick;
    if (this.scene?.rid !== rid || this.scene?.layout.table.name !== table.name) world.trails = [];
    const layout = flatten(guess, view, frame), scene = this.scene = { layout, frame, rid };
    labels.showToolbar(layout, overview);
    labels.showScene(scene, overview);
    labels.showPhases(frame, this.verdict);
    showPlayhead(BigInt(frame.tick), overview);
    showCells(scene, source.isServed);
    showEvents(events);
    world.events = events.filter((each) => each.table !== table).map((each) => each.frame)
      .filter(({ columns }) => layout.axes[0] && layout.axes.every((axis) => columns.has(axis)));
    if (layout.spatial) world.show(scene, view.camera);
    else showSheet(scene, this.change);
    document.body.dataset.tick = frame.tick;
    document.body.dataset.phase = `${frame.phase ?? ""}`;
  }

  goToDivergence() {
    const table = this.scene ? this.scene.layout.table.name : this.view.table;
    const { verdict, overview } = this;
    return this.change(verdict ? divergenceView(verdict, overview.tables, table) : {});
  }

  /**
   * Asks for the verdict under the view's options, and then for the timeline and the growth.
   * @param {boolean} jump and goes to the first divergence
   */
  judge(jump) {
    const { source, overview, options } = this, flags = { ...overview.flags, ...options };
    if (jump) [this.periods, this.growth] = [[], null];
    this.showTimeline();
    if (!overview.runs[1]) return;
    this.inBackground("timeline", async () => {});
    for (const name of OPTION_NAMES) setField(name, `${flags[name] ?? ""}`);
    if (jump) showNoVerdict("Looking for the first difference…");
    this.inBackground("verdict", async (signal) => {
      const verdict = await source.ask("verdict", options, signal).catch(messageOf);
      if (signal.aborted) return;
      this.verdict = typeof verdict === "string" ? null : verdict;
      if (this.verdict) showVerdict(verdict, flags, overview.runs.some(({ live }) => live));
      else showNoVerdict("There is no verdict.", make("div", "", verdict));
      this.inBackground("timeline", (signal) => this.loadTimeline(signal, jump));
      await (jump ? this.goToDivergence() : this.change({}));
    });
  }

  /**
   * @param {AbortSignal} signal
   * @param {boolean} isNew each part is drawn as it comes
   */
  async loadTimeline(signal, isNew) {
    /** @type {import("logctl/source.js").Period[]} */
    const periods = [];
    for (let from, part = 0; from !== null; part++) {
      /** @type {{periods: typeof periods, next: string | null}} */
      const answer = this.verdict?.json.diverged === false ? { periods: [], next: null }
        : await this.source.ask("timeline", { ...this.options, from, part }, signal);
      if (signal.aborted) return;
      periods.push(...answer.periods);
      from = answer.next;
      if (isNew || from === null || this.periods.length === 0) this.periods = periods;
      this.showTimeline();
    }
    const growth = this.verdict?.json.diverged
      ? await this.source.ask("growth", this.options, signal) : null;
    if (signal.aborted) return;
    this.growth = growth;
    this.showTimeline();
  }

  /** Takes in whatever happens to the logs: new ticks, a writer's death, or a new recording. */
  async watch() {
    for (let judged = this.overview.revision; this.source.isServed;) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      try {
        const { overview: { revision }, isFollowing: wasFollowing } = this;
        const overview = await this.source.ask("run", { unless: revision });
        this.errors.poll = "";
        if (overview.revision !== revision) {
          this.overview = overview;
          labels.showRuns(overview, true);
          this.showTimeline();
          await this.change(wasFollowing && this.view.follow !== "0" && overview.cells
            ? { tick: overview.cells.to } : {});
        }
        const isBusy = this.tasks.has("verdict") || this.tasks.has("timeline");
        if (judged !== overview.revision && !(isBusy && this.isLive)) {
          judged = overview.revision;
          this.judge(false);
        }
      } catch (error) {
        this.errors.poll = messageOf(error);
      }
      this.showState();
    }
  }
}
