// Paints discs, rings, crosses and cells straight into a canvas's pixels, which is many times
// quicker than a path for each, and needs no GPU.

export class Raster {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} ratio device pixels to a CSS pixel, in which all else is given
   */
  constructor(context, ratio) {
    this.context = context;
    this.ratio = ratio;
    this.image = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
    // Each read of an ImageData's fields is a call into the browser.
    this.width = this.image.width;
    this.height = this.image.height;
    this.data = this.image.data;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   * @param {number} colour 0xRRGGBB
   * @param {number} opacity
   * @param {"disc" | "ball" | "ring" | "cross"} shape
   */
  mark(x, y, radius, colour, opacity, shape) {
    const { ratio, data, width, height } = this;
    const cx = x * ratio - 0.5, cy = y * ratio - 0.5, reach = radius * ratio + 0.5;
    const left = Math.max(0, Math.ceil(cx - reach)), right = Math.min(width - 1, cx + reach);
    const top = Math.max(0, Math.ceil(cy - reach)), bottom = Math.min(height - 1, cy + reach);
    const red = colour >> 16, green = colour >> 8 & 255, blue = colour & 255;
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        const dx = column - cx, dy = row - cy, inside = reach - Math.sqrt(dx * dx + dy * dy);
        let cover = inside, light = 1;
        if (shape === "ring") cover = Math.min(inside, 1.1 * ratio + 1 - inside);
        if (shape === "cross") cover = 1.6 * ratio - Math.abs(Math.abs(dx) - Math.abs(dy));
        if (shape === "ball") light = 0.74 + (0.36 * inside - 0.16 * (dx + dy)) / reach;
        if (cover <= 0) continue;
        const at = 4 * (row * width + column), alpha = (cover < 1 ? cover : 1) * opacity;
        data[at] += (red * light - data[at]) * alpha;
        data[at + 1] += (green * light - data[at + 1]) * alpha;
        data[at + 2] += (blue * light - data[at + 2]) * alpha;
      }
    }
  }

  /**
   * A rectangle of at least one pixel. That takes a fraction of a mark's time.
   * @param {number} x
   * @param {number} y
   * @param {number} colour 0xRRGGBB
   */
  fill(x, y, colour, across = 0, down = across) {
    const { ratio, data, width, height } = this;
    const left = Math.floor(x * ratio), top = Math.floor(y * ratio);
    const right = Math.min(width, Math.max(left + 1, Math.floor((x + across) * ratio + 1e-6)));
    const bottom = Math.min(height, Math.max(top + 1, Math.floor((y + down) * ratio + 1e-6)));
    for (let row = Math.max(0, top); row < bottom; row++) {
      for (let column = Math.max(0, left); column < right; column++) {
        const at = 4 * (row * width + column);
        data[at] = colour >> 16;
        data[at + 1] = colour >> 8 & 255;
        data[at + 2] = colour & 255;
      }
    }
  }

  finish() {
    this.context.putImageData(this.image, 0, 0);
  }
}
