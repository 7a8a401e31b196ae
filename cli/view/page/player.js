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
   * Goes on or back by about so many recorded ticks, and by exactly one.
   * @param {number} count
   * @param {string} [phase]
   */
  advance(count, phase) {
    const { view, span } = this.viewer;
    const from = view.tick && /^\d+$/.test(view.tick) ? BigInt(view.tick) : 0n;
    const tick = from + BigInt(count - Math.sign(count)) * (span ? span.step : 1n);
    return this.viewer.change({ tick: String(tick > 0n ? tick : 0n), phase, follow: "0" },
      count > 0 ? "next" : "previous");
  }

  /** @param {number} count */
  step(count) {
    this.enqueue(() => this.advance(count));
  }

  /** @param {1 | -1} direction */
  stepPhase(direction) {
    this.enqueue(() => {
      const { scene, span } = this.viewer;
      if (!scene || !span) return this.advance(direction);
      const last = Math.max(0, scene.frame.phases.length - 1);
      const next = (scene.phase === null ? last : scene.phase) + direction;
      if (next >= 0 && next <= last) {
        return this.viewer.change({ phase: next === last ? undefined : String(next), follow: "0" });
      }
      if (scene.tick === (direction > 0 ? span.last : span.first)) return this.viewer.change({});
      return this.advance(direction, direction > 0 && last > 0 ? "0" : undefined);
    });
  }

  pause() {
    this.playing = null;
    setPressed(byId("play"), false);
  }

  /** Plays at the chosen speed, passing over ticks if they cannot be shown that fast. */
  async play() {
    const { viewer } = this, spell = this.playing = {};
    const isAtEnd = () => !viewer.scene || !viewer.span || viewer.scene.tick >= viewer.span.last;
    setPressed(byId("play"), true);
    if (viewer.span && isAtEnd()) await this.goTo(viewer.span.first);
    for (let before = performance.now(), owed = 1; this.playing === spell;) {
      if (isAtEnd()) {
        this.pause();
        viewer.change({ follow: "1" });
      } else if (owed >= 1) {
        await this.advance(Math.floor(owed));
        owed %= 1;
      }
      await new Promise(requestAnimationFrame);
      const now = performance.now();
      owed += Math.min(now - before, 250) / 1000 * Number(field("speed").value);
      before = now;
    }
  }
}
