// Draws a grid, or one layer of it, with its first row at the top. B's stands to the right of A's.
import { ink } from "logctl/backdrop.js";
import { ODD, palette } from "logctl/colours.js";

/**
 * A pixel for each cell, or for each block of a thinned grid.
 * @param {import("logctl/frame.js").Frame} frame
 * @param {Uint32Array} colours
 * @param {number[]} shape
 * @param {number} layer
 */
function paint(frame, colours, shape, layer) {
  const [height, width] = shape.slice(-2), stride = frame.stride || 1, { strong } = palette();
  const image = new ImageData(Math.ceil(width / stride), Math.ceil(height / stride));
  for (let i = 0; i < frame.count; i++) {
    const cell = Number(frame.rids[i]) - layer * height * width;
    if (cell < 0 || cell >= height * width) continue;
    const at = 4 * (Math.floor(cell / width / stride) * image.width +
      Math.floor(cell % width / stride));
    const colour = colours[i] === ODD ? strong : colours[i];
    image.data[at] = colour >> 16;
    image.data[at + 1] = colour >> 8 & 255;
    image.data[at + 2] = colour & 255;
    image.data[at + 3] = 255;
  }
  const canvas = Object.assign(document.createElement("canvas"),
    { width: image.width, height: image.height });
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("logctl/camera.js").Camera} camera
 * @param {import("logctl/scene.js").Scene} scene
 * @param {Uint32Array[]} colours
 * @returns {import("logctl/points.js").Drawn}
 */
export function drawHeatMap(context, camera, { layout, frame, other, rid }, colours) {
  const shape = [1, ...layout.table.shape || []], [height, width] = shape.slice(-2);
  const frames = other && layout.ghost && colours[1] ? [frame, other] : [frame];
  const pitch = width * 1.04;
  camera.box = [0, pitch * (frames.length - 1) + width, 0, height];
  const { x: [left], y: [top] } = camera.project([[0], [height]], true);
  const [size] = camera.frame(true).scales;
  context.imageSmoothingEnabled = false;
  context.fillStyle = ink("soft");
  frames.forEach((each, side) => {
    const image = paint(each, colours[side], shape, layout.layer), x = left + side * pitch * size;
    context.drawImage(image, x, top, width * size, height * size);
    context.fillText(frames.length > 1 ? "AB"[side] : shape.slice(1).join(" × "), x, top - 7);
  });
  const start = layout.layer * height * width, cell = rid ? Number(rid) - start : -1;
  return {
    selected: cell >= 0 && cell < height * width ? [left + (cell % width + 0.5) * size,
      top + (Math.floor(cell / width) + 0.5) * size, size / 2] : null,
    ridAt(x, y) {
      const across = (x - left) / size, column = Math.floor(across % pitch);
      const row = Math.floor((y - top) / size);
      const isInside = across >= 0 && across < pitch * frames.length && column < width;
      return isInside && row >= 0 && row < height ? `${start + row * width + column}` : undefined;
    },
  };
}
