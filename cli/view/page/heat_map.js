// Draws a grid, or one layer of it, with its first row at the top. B's stands to the right of A's.
import { ink } from "logctl/backdrop.js";
import { ODD, palette } from "logctl/colours.js";
import { hasBit, sidesOf } from "logctl/frame.js";
import { shapeOf } from "logctl/text.js";

/** @typedef {{height: number, width: number, start: number}} Layer start is its first rid */

/**
 * A pixel for each cell, or for each block of a thinned grid. There, a cell that differs wins.
 * @param {import("logctl/frame.js").Frame} frame
 * @param {Uint32Array} colours
 * @param {Uint8Array | null} mask the rows to paint, or null for all
 * @param {Layer} layer
 */
function paint({ rids, stride, errors }, colours, mask, { height, width, start }) {
  const image = new ImageData(Math.ceil(width / stride), Math.ceil(height / stride));
  const { data, width: pitch } = image, { strong } = palette();
  for (let i = 0; i < rids.length; i++) {
    const cell = Number(rids[i]) - start;
    if (cell < 0 || cell >= height * width || (mask && !hasBit(mask, i))) continue;
    const at = 4 * (Math.floor(cell / width / stride) * pitch + Math.floor(cell % width / stride));
    if (data[at + 3] > 0 && !(errors && errors[i] >= 0)) continue;
    const colour = colours[i] === ODD ? strong : colours[i];
    data[at] = colour >> 16;
    data[at + 1] = colour >> 8 & 255;
    data[at + 2] = colour & 255;
    data[at + 3] = 255;
  }
  const canvas = Object.assign(document.createElement("canvas"),
    { width: image.width, height: image.height });
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("logctl/camera.js").Camera} camera
 * @param {import("logctl/view.js").Scene} scene
 * @param {Uint32Array[]} colours
 * @returns {import("logctl/points.js").Drawn}
 */
export function drawHeatMap(context, camera, { layout, frame, rid }, colours) {
  const { table } = layout;
  let right = 0;
  const layers = sidesOf(frame).slice(0, layout.ghost ? colours.length : 1).map((side) => {
    const shape = table.shapes[side].length > 0 ? table.shapes[side] : shapeOf(table) || [];
    const [height, width] = [1, ...shape].slice(-2), offset = right * 1.04;
    right = offset + width;
    return { side, shape, height, width, offset, start: layout.layer * height * width };
  });
  const tallest = Math.max(1, ...layers.map(({ height }) => height));
  camera.box = [0, right, 0, tallest];
  const { x: [left], y: [top] } = camera.project([[0], [tallest]], true);
  const [size] = camera.frame(true).scales;
  context.imageSmoothingEnabled = false;
  context.fillStyle = ink("soft");
  layers.forEach((layer, n) => {
    const { side, shape, height, width, offset } = layer, x = left + offset * size;
    const isErrors = colours.length < sidesOf(frame).length;
    const image = paint(frame, colours[n], isErrors ? null : frame.masks[side], layer);
    context.drawImage(image, 0, 0, width / frame.stride, height / frame.stride,
      x, top, width * size, height * size);
    context.fillText((layers.length > 1 ? `${"AB"[side]}  ` : "") + shape.join(" × "), x, top - 7);
  });
  const [first] = layers, cell = first ? Number(rid) - first.start : -1;
  return {
    selected: cell >= 0 && cell < first.height * first.width ? [
      left + (cell % first.width + 0.5) * size, top + (Math.floor(cell / first.width) + 0.5) * size,
      size / 2] : null,
    ridAt(x, y) {
      const row = Math.floor((y - top) / size);
      for (const { height, width, offset, start } of layers) {
        const column = Math.floor((x - left) / size - offset);
        const isInside = column >= 0 && column < width && row >= 0 && row < height;
        if (isInside) return `${start + row * width + column}`;
      }
      return undefined;
    },
  };
}
