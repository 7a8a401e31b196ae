// Moves the viewer through time.
import { byId, field, setPressed } from "logctl/dom.js";

export class Player {
  /** @param {import("logctl/viewer.js").Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    /** @type {object | null} stands for the current spell of playing */
    this.playing = null;
    /** Steps wait their turn, since each starts from where the one before it ended. */
    this.steps = Promise.resolve();
    this.waiting = 0;
  }

  /** @param {bigint | string} tick */
  goTo(tick) {
    return this.viewer.change({ tick: String(tick), phase: undefined, follow: "0" });
  }

  /** @param {() => Promise<void>} step */
  enqueue(step) {
    this.pause();
    if (this.waiting > 10) return;
    this.waiting++;
    document.body.dataset.state = "loading";
    this.steps = this.steps.then(() => this.viewer.loading).then(step)
      .finally(() => this.waiting--);
  }

  /**
   * Goes on or back by so many recorded ticks.
   * @param {number} count
   * @param {string} [phase]
   */
  advance(count, phase) {
    return this.viewer.change({ phase, follow: "0" }, count);
  }

  /** @param {number} count */
  step(count) {
    this.enqueue(() => this.advance(count));
  }

  /** @param {1 | -1} direction */
  stepPhase(direction) {
    this.enqueue(() => {
      const { scene, overview: { cells: span } } = this.viewer;
      if (!scene || !span) return this.advance(direction);
      const last = Math.max(0, scene.frame.phases.length - 1);
      const next = (scene.frame.phase ?? last) + direction;
      if (next >= 0 && next <= last) {
        return this.viewer.change({ phase: next === last ? undefined : String(next), follow: "0" });
      }
      if (scene.frame.tick === (direction > 0 ? span.to : span.from)) return this.viewer.change({});
      return this.advance(direction, direction > 0 ? "0" : undefined);
    });
  }

  pause() {
    this.playing = null;
    setPressed(byId("play"), false);
  }

  /** Plays at the chosen speed, passing over ticks if they cannot be shown that fast. */
  async play() {
    const { viewer } = this, spell = this.playing = {};
    const isAtEnd = () => viewer.view.tick === viewer.overview.cells?.to;
    setPressed(byId("play"), true);
    if (isAtEnd()) await this.goTo(0n);
    for (let before = performance.now(), owed = 1; this.playing === spell;) {
      if (isAtEnd()) {
        this.pause();
        viewer.change({ follow: "1" });
      } else if (owed >= 1) {
        const from = viewer.view.tick;
        await this.advance(Math.floor(owed));
        owed %= 1;
        if (viewer.view.tick === from && !viewer.isLive) this.pause();
      }
      await new Promise(requestAnimationFrame);
      const now = performance.now();
      owed += Math.min(now - before, 250) / 1000 * Number(field("speed").value);
      before = now;
    }
  }
}
