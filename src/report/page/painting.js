"use strict";
// Cells to pixels. Each pixel takes the nearest cell within reach, so the tissue is a mosaic in which
// no cell hides another, and the work grows with the pixels plus the cells, on any graphics card.

const FADED = "#e8e8e8";
const REACH = 0.85; // In cell spacings: enough to close a grid, but not a vessel's lumen.
const OUTLINE_REACH = 1.25; // Further, so that the gaps between cells get no outline.
const SCALE_BAR = 20; // Its height, which a fitted view leaves free.

const cells = {};

async function loadCells() {
  [cells.x, cells.y, cells.domain, cells.z, cells.confidence] = await Promise.all([
    channel("x", Uint16Array),
    channel("y", Uint16Array),
    channel("domain", Uint16Array),
    channel("z"),
    channel("confidence"),
  ]);
  Object.assign(shown, { codes: cells.domain, confidence: cells.confidence });
}

/** A view is its centre, in the sample's steps, and its zoom, in CSS pixels per step. */
function fittedView(sample, width, height, margin) {
  const [across, down] = [sample.x, sample.y].map(([low, high]) => (high - low) / sample.step);
  const border = (2 * sample.spacing) / sample.step;
  const zoom = Math.min((width - 2 * margin) / (across + border), (height - 2 * margin - SCALE_BAR) / (down + border));
  return { x: across / 2, y: down / 2 + SCALE_BAR / 2 / zoom, zoom };
}

/** CSS pixels per unit of the coordinates, and where their origin is on the canvas. */
function frameOf(sample, view, width, height) {
  const zoom = view.zoom / sample.step;
  return { zoom, left: width / 2 - view.x * view.zoom - sample.x[0] * zoom, top: height / 2 - view.y * view.zoom - sample.y[0] * zoom };
}

/** Per pixel, the nearest cell within `radius` pixels, or -1. `depths` is a range of the channel z. */
function findOwners(sample, view, width, height, radius, depths) {
  const owners = new Int32Array(width * height).fill(-1);
  const nearest = new Float32Array(width * height).fill(radius * radius);
  const { x: xs, y: ys, z: zs } = cells;
  const { zoom } = view;
  const [left, top] = [width / 2 - view.x * zoom, height / 2 - view.y * zoom];
  for (let cell = sample.begin; cell < sample.end; cell++) {
    if (depths && (zs[cell] < depths[0] || zs[cell] > depths[1])) continue;
    const x = left + xs[cell] * zoom;
    const y = top + ys[cell] * zoom;
    if (x < -radius || y < -radius || x > width + radius || y > height + radius) continue;
    const firstColumn = Math.max(0, Math.ceil(x - radius)) | 0;
    const lastColumn = Math.min(width - 1, Math.floor(x + radius)) | 0;
    const lastRow = Math.min(height - 1, Math.floor(y + radius)) | 0;
    for (let row = Math.max(0, Math.ceil(y - radius)) | 0; row <= lastRow; row++) {
      const down = (row - y) * (row - y);
      for (let column = firstColumn, pixel = row * width + column; column <= lastColumn; column++, pixel++) {
        const distance = down + (column - x) * (column - x);
        if (distance < nearest[pixel]) {
          nearest[pixel] = distance;
          owners[pixel] = cell;
        }
      }
    }
  }
  return owners;
}

const pack = (color, opacity = 1) => new Int32Array(Uint8Array.of(...rgbOf(color), 255 * opacity).buffer)[0];
const shownCodes = () => Uint8Array.from({ length: shown.domains.length + 1 }, (_, code) => isShown(code));

function colorPixels(image, owners, coloring, { hasSeams, opacity, isOverImage }) {
  const faded = isOverImage ? 0 : pack(FADED);
  const colors = Int32Array.from(coloring.colors, (color) => pack(color, opacity));
  const seams = Int32Array.from(coloring.colors, (color) => pack(blend([color, "#ffffff"], 0.4), opacity));
  const [isColored, pixels] = [shownCodes(), new Int32Array(image.data.buffer)];
  const [{ values }, { codes }, { width }] = [coloring, shown, image];
  for (let pixel = 0; pixel < pixels.length; pixel++) {
    const cell = owners[pixel];
    if (cell < 0) continue;
    const isSeam = hasSeams && pixel >= width && (owners[pixel - 1] !== cell || owners[pixel - width] !== cell);
    pixels[pixel] = isColored[codes[cell]] ? (isSeam ? seams : colors)[values[cell]] : isSeam ? 0 : faded;
  }
}

/** Each domain gets a line of its colour along the inside of its border; over other colours, a pale one. */
function outlinePixels(image, owners, thickness, isPale) {
  const colors = Int32Array.of(0, ...shown.domains.map(({ color }) => pack(isPale ? blend([color, "#ffffff"], 0.7) : color)));
  const [isColored, pixels] = [shownCodes(), new Int32Array(image.data.buffer)];
  const [{ codes }, { width, height }] = [shown, image];
  const codeAt = new Uint16Array(owners.length);
  for (let pixel = 0; pixel < owners.length; pixel++) codeAt[pixel] = owners[pixel] < 0 ? 0 : codes[owners[pixel]];
  const below = thickness * width;
  for (let row = thickness; row < height - thickness; row++) {
    for (let pixel = row * width + thickness; pixel < (row + 1) * width - thickness; pixel++) {
      const code = codeAt[pixel];
      if (code === 0 || !isColored[code]) continue;
      const isInside = codeAt[pixel - thickness] === code && codeAt[pixel + thickness] === code && codeAt[pixel - below] === code && codeAt[pixel + below] === code;
      if (!isInside) pixels[pixel] = colors[code];
    }
  }
}

/** New labels leave each pixel's cell as it was, so the canvas keeps those of its latest view. */
function ownersOn(canvas, sample, ...settings) {
  if (canvas.id === "beside") canvas = byId("map"); // It has the same view.
  const key = JSON.stringify([sample.begin, settings]);
  if (canvas.owners?.key !== key) canvas.owners = { key, cells: findOwners(sample, ...settings) };
  return canvas.owners.cells;
}

/** Paints at `density` pixels per CSS pixel, and returns a function from a point to its cell. */
function paint(canvas, sample, view, coloring, { density, size = 1, depths = null, detail = "overview" }) {
  const [cssWidth, cssHeight] = [canvas.clientWidth, canvas.clientHeight];
  const [width, height] = [cssWidth, cssHeight].map((side) => Math.max(1, Math.round(side * density)));
  Object.assign(canvas, { width, height });
  const isOverImage = Boolean(sample.image?.bitmap) && byId("show-image").checked;
  const isOutlined = byId("outlines").checked;
  const zoom = view.zoom * density;
  const radius = Math.max(0.75, ((isOutlined ? OUTLINE_REACH : REACH) * size * zoom * sample.spacing) / sample.step);
  const owners = ownersOn(canvas, sample, { ...view, zoom }, width, height, radius, depths);
  const image = new ImageData(width, height);
  // A colour scale cannot be read through much of the image.
  const opacity = isOverImage ? Math.min(1, byId("opacity").valueAsNumber * (coloring.scale ? 2 : 1)) : 1;
  // A marker stays in colour under the outlines, which shows whether it follows the domains.
  if (!isOutlined || !coloring.isDomain) colorPixels(image, owners, coloring, { hasSeams: !isOverImage && radius > 4 * density, opacity, isOverImage });
  if (isOutlined) outlinePixels(image, owners, Math.round((coloring.isDomain ? 2 : 1) * density), !coloring.isDomain);
  const context = canvas.getContext("2d");
  context.putImageData(image, 0, 0);
  context.scale(density, density);
  if (isOverImage) {
    const under = Object.assign(html("canvas"), { width, height }).getContext("2d");
    under.scale(density, density);
    paintBackdrop(under, sample, frameOf(sample, view, cssWidth, cssHeight), cssWidth, cssHeight, detail);
    context.globalCompositeOperation = "destination-over";
    context.drawImage(under.canvas, 0, 0, width / density, height / density);
  }
  Object.assign(context, { globalCompositeOperation: "destination-over", fillStyle: "#ffffff" });
  context.fillRect(0, 0, cssWidth + 1, cssHeight + 1);
  context.globalCompositeOperation = "source-over";
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  paintScaleBar(context, view.zoom / sample.step, cssWidth, cssHeight);
  return (x, y) => owners[Math.floor(y * density) * width + Math.floor(x * density)] ?? -1;
}

function paintScaleBar(context, pixelsPerUnit, width, height) {
  const perLength = pixelsPerUnit / (data.umPerUnit ?? 1);
  const length = roundStep(Math.min(140, width / 3) / perLength);
  const micrometres = length >= 1000 ? `${number(length / 1000)} mm` : `${number(length)} µm`;
  const text = data.umPerUnit ? micrometres : `${number(length)} units`;
  const bar = length * perLength;
  context.fillStyle = "#ffffffd9";
  context.fillRect(0, height - SCALE_BAR, bar + context.measureText(text).width + 20, SCALE_BAR);
  context.fillStyle = "#1c2430";
  context.fillRect(7, height - 11, bar, 3);
  context.fillText(text, bar + 13, height - 5);
}

function paintColorBar(canvas, { name, colors, scale }) {
  const context = canvas.getContext("2d");
  const [width, left, top] = [170, canvas.clientWidth - 180, canvas.clientHeight - 32];
  context.fillStyle = "#ffffffe6";
  context.fillRect(left - 10, top - 22, width + 20, 54);
  colors.slice(0, scale.steps).forEach((color, i) => {
    context.fillStyle = color;
    context.fillRect(left + (i * width) / scale.steps, top, width / scale.steps + 1, 10);
  });
  context.fillStyle = "#1c2430";
  context.fillText(shortened(name, 24) + (scale.unit ? `, ${scale.unit}` : ""), left, top - 6, width);
  context.fillText(number(scale.low), left, top + 24);
  context.textAlign = "right";
  context.fillText((scale.isClipped ? "≥ " : "") + number(scale.high), left + width, top + 24);
}
