// The camera takes positions to pixels. It frames a box, and pans, zooms and orbits from there.
import { rangeOf } from "logctl/colours.js";

/** @typedef {{x: Float32Array, y: Float32Array, depth: Float32Array}} Projection */

/**
 * The range of the values, without the few that have flown far from the rest.
 * @param {Float64Array} values
 */
function usualRange(values) {
  const [low, high] = rangeOf([values]), sample = [];
  for (let i = 0; i < values.length; i += Math.ceil(values.length / 500)) {
    if (Number.isFinite(values[i])) sample.push(values[i]);
  }
  sample.sort((a, b) => a - b);
  const cut = Math.ceil(sample.length / 50);
  const from = sample[cut], to = sample[sample.length - 1 - cut];
  return to > from && high - low > 100 * (to - from) ? [from, to] : [low, high];
}

export class Camera {
  /** @param {string} [saved] what toString gave */
  constructor(saved = "") {
    const numbers = saved.split("_").map(Number);
    /** Until the user moves it, the box follows what it is shown. */
    this.moved = numbers.length >= 9 && numbers.every(Number.isFinite);
    const [zoom, panX, panY, yaw, pitch, ...box] = this.moved ? numbers : [1, 0, 0, 0.5, 0.35];
    this.zoom = zoom;
    this.pan = [panX, panY];
    this.yaw = yaw;
    this.pitch = pitch;
    /** The least and greatest of each axis in turn. */
    this.box = box;
    this.width = this.height = 1;
  }

  toString() {
    return [this.zoom, ...this.pan, this.yaw, this.pitch, ...this.box].join("_");
  }

  get solid() {
    return this.box.length === 6;
  }

  /**
   * The box grows, so that playing is steady, but not to over three times what the rows now need.
   * @param {Float64Array[][]} runs the positions in each, by axis
   */
  include(runs) {
    if (this.moved && this.box.length === 2 * runs[0].length) return;
    this.box = runs[0].flatMap((_, k) => {
      const [low, high] = rangeOf(runs.map((axes) => usualRange(axes[k])));
      const grown = rangeOf([[low, high], this.box.slice(2 * k, 2 * k + 2)]);
      // A single row has no extent to go by, so its distance from the origin stands in.
      const need = high - low || Math.max(Math.abs(low), 1) * 30;
      return low <= high && grown[1] - grown[0] > 3 * need ? [low, high] : grown;
    });
  }

  /**
   * Each axis's middle and pixels per unit. Axes share a scale unless their sizes are far apart.
   * @param {boolean} [alike] share it whatever the sizes
   */
  frame(alike = false) {
    const axes = this.solid ? [0, 2, 4] : [0, 2], { box } = this;
    const middles = axes.map((k) => (box[k] + box[k + 1]) / 2 || 0);
    const spans = axes.map((k) => Math.max(0, box[k + 1] - box[k])), most = Math.max(...spans) || 1;
    const sizes = spans.map((span) => span || most);
    const room = [this.width - 96, this.height - 56].map((pixels) => Math.max(pixels, 40));
    let scales = sizes.map(() => Math.min(...room) * 1.2 / Math.hypot(...sizes));
    if (!this.solid) {
      scales = sizes.map((size, k) => room[k] / size);
      if (alike || Math.min(...sizes) > most / 50) scales.fill(Math.min(...scales));
    }
    return { middles, scales: scales.map((scale) => scale * this.zoom) };
  }

  /**
   * In 3-D, z is up and depth grows away from the eye.
   * @param {ArrayLike<number>[]} axes
   * @param {boolean} [alike]
   * @returns {Projection}
   */
  project([xs, ys, zs], alike) {
    const { middles: [mx, my, mz], scales: [sx, sy, sz] } = this.frame(alike);
    const [x, y, depth] = [0, 1, 2].map(() => new Float32Array(xs.length));
    const left = this.width / 2 + this.pan[0] * this.height;
    const top = this.height / 2 + this.pan[1] * this.height;
    const cosYaw = Math.cos(this.yaw), sinYaw = Math.sin(this.yaw);
    const cosPitch = Math.cos(this.pitch), sinPitch = Math.sin(this.pitch);
    for (let i = 0; i < xs.length; i++) {
      let across = (xs[i] - mx) * sx, up = (ys[i] - my) * sy;
      if (zs) {
        const away = across * sinYaw + up * cosYaw, high = (zs[i] - mz) * sz;
        across = across * cosYaw - up * sinYaw;
        up = high * cosPitch + away * sinPitch;
        depth[i] = (away * cosPitch - high * sinPitch) / (this.height * this.zoom);
      }
      x[i] = left + across;
      y[i] = top - up;
    }
    return { x, y, depth };
  }

  /**
   * @param {number} right pixels
   * @param {number} down
   * @param {boolean} orbit
   */
  drag(right, down, orbit) {
    this.moved = true;
    if (orbit) {
      this.yaw += right / 150;
      this.pitch = Math.max(-1.57, Math.min(1.57, this.pitch + down / 150));
    } else {
      this.pan = [this.pan[0] + right / this.height, this.pan[1] + down / this.height];
    }
  }

  /**
   * Zooms about a pixel.
   * @param {number} factor
   */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const zoom = Math.max(0.01, Math.min(1e6, this.zoom * factor));
    const fixed = [(x - this.width / 2) / this.height, (y - this.height / 2) / this.height];
    this.pan = this.pan.map((pan, k) => fixed[k] + (pan - fixed[k]) * zoom / this.zoom);
    this.zoom = zoom;
    this.moved = true;
  }
}
