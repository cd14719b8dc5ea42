"use strict";
// Cells to pixels. Each pixel takes the nearest cell within reach, so the tissue is a mosaic in which
// no cell hides another, and the work grows with the pixels plus the cells, on any graphics card.

const VIRIDIS = ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"];
const FADED = "#e8e8e8";
const REACH = 0.85; // In cell spacings: enough to close a grid, but not a vessel's lumen.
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
}

const LEVEL_UNITS = { counts: "log-normalised counts", intensities: "intensity" };

/** For "domain", "confidence" or a feature's position: a value per cell and a colour per value. */
async function loadColoring(choice) {
  if (choice === "domain") {
    return { values: cells.domain, colors: [data.unassignedColor, ...data.domains.map((domain) => domain.color)] };
  }
  const ramp = (count) => Array.from({ length: count }, (_, i) => blend(VIRIDIS, i / (count - 1)));
  if (choice === "confidence") {
    return { values: cells.confidence, colors: ramp(101), scale: { name: "Confidence", low: 0, high: 1 } };
  }
  const feature = { ...data.features[choice], unit: LEVEL_UNITS[data.kind] };
  return { values: await channel(`feature-${choice}`), colors: ramp(data.shades), scale: feature, isFeature: true };
}

/** A view is its centre, in the sample's steps, and its zoom, in CSS pixels per step. */
function fittedView(sample, width, height, margin) {
  const [across, down] = [sample.x, sample.y].map(([low, high]) => (high - low) / sample.step);
  const border = (2 * sample.spacing) / sample.step;
  const zoom = Math.min((width - 2 * margin) / (across + border), (height - 2 * margin - SCALE_BAR) / (down + border));
  return { x: across / 2, y: down / 2 + SCALE_BAR / 2 / zoom, zoom };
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

function colorPixels(image, owners, coloring, hasSeams) {
  const pack = (color) => new Int32Array(Uint8Array.of(...rgbOf(color), 255).buffer)[0];
  const [white, faded] = [pack("#ffffff"), pack(FADED)];
  const colors = Int32Array.from(coloring.colors, pack);
  const seams = Int32Array.from(coloring.colors, (color) => pack(blend([color, "#ffffff"], 0.4)));
  const shown = Uint8Array.from({ length: data.domains.length + 1 }, (_, code) => isShown(code));
  const pixels = new Int32Array(image.data.buffer).fill(white);
  const [{ values }, { domain }, { width }] = [coloring, cells, image];
  for (let pixel = 0; pixel < pixels.length; pixel++) {
    const cell = owners[pixel];
    if (cell < 0) continue;
    const isSeam = hasSeams && pixel >= width && (owners[pixel - 1] !== cell || owners[pixel - width] !== cell);
    pixels[pixel] = shown[domain[cell]] ? (isSeam ? seams : colors)[values[cell]] : isSeam ? white : faded;
  }
}

/** Paints at `density` pixels per CSS pixel, and returns a function from a point to its cell. */
function paint(canvas, sample, view, coloring, { density, size = 1, depths = null }) {
  const [cssWidth, cssHeight] = [canvas.clientWidth, canvas.clientHeight];
  const [width, height] = [cssWidth, cssHeight].map((side) => Math.max(1, Math.round(side * density)));
  Object.assign(canvas, { width, height });
  const zoom = view.zoom * density;
  const radius = Math.max(0.75, (REACH * size * zoom * sample.spacing) / sample.step);
  const owners = findOwners(sample, { ...view, zoom }, width, height, radius, depths);
  const image = new ImageData(width, height);
  colorPixels(image, owners, coloring, radius > 4 * density);
  const context = canvas.getContext("2d");
  context.putImageData(image, 0, 0);
  context.scale(density, density);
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

/** On the canvas, so that a saved picture has it. */
function paintColorBar(canvas, { colors, scale, isFeature }) {
  const context = canvas.getContext("2d");
  const [width, left, top] = [170, canvas.clientWidth - 180, canvas.clientHeight - 32];
  context.fillStyle = "#ffffffe6";
  context.fillRect(left - 10, top - 22, width + 20, 54);
  colors.forEach((color, i) => {
    context.fillStyle = color;
    context.fillRect(left + (i * width) / colors.length, top, width / colors.length + 1, 10);
  });
  context.fillStyle = "#1c2430";
  context.fillText(shortened(scale.name, 24) + (scale.unit ? `, ${scale.unit}` : ""), left, top - 6, width);
  context.fillText(number(scale.low), left, top + 24);
  context.textAlign = "right";
  context.fillText((isFeature ? "≥ " : "") + number(scale.high), left + width, top + 24);
}
