// Draws a grid, or one layer of it, with its first row at the top. B's stands to the right of A's.
import { ink } from "logctl/backdrop.js";
import { ODD, palette } from "logctl/colours.js";
import { hasBit, sidesOf } from "logctl/frame.js";
import { Raster } from "logctl/raster.js";
import { shapeOf } from "logctl/text.js";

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
  const { rids, stride, errors } = frame, { strong } = palette();
  const isPerRun = colours.length === sidesOf(frame).length;
  context.fillStyle = ink("soft");
  for (const { side, shape, offset } of layers) {
    context.fillText((layers.length > 1 ? `${"AB"[side]}  ` : "") + shape.join(" × "),
      left + offset * size, top - 7);
  }
  const raster = new Raster(context, devicePixelRatio), least = Math.max(size, 2);
  layers.forEach(({ side, height, width, offset, start }, n) => {
    // A cell of the sample stands for its block. Over those, and never too small to see, go the
    // cells that differ, are not finite, or were kept for their own sake.
    const striking = [];
    for (let i = 0; i < rids.length; i++) {
      const cell = Number(rids[i]) - start, row = Math.floor(cell / width), column = cell % width;
      if (cell < 0 || row >= height || (isPerRun && !hasBit(frame.masks[side], i))) continue;
      const x = left + (offset + column) * size, y = top + row * size, own = colours[n][i];
      const colour = own === ODD ? strong : own, isSample = row % stride + column % stride === 0;
      if (isSample) {
        raster.fill(x, y, colour, Math.min(stride, width - column) * size,
          Math.min(stride, height - row) * size);
      }
      if (!isSample || own === ODD || (errors && errors[i] >= 0)) striking.push(x, y, colour);
    }
    for (let i = 0; i < striking.length; i += 3) {
      raster.fill(striking[i], striking[i + 1], striking[i + 2], least);
    }
  });
  raster.finish();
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
