"use strict";
// The zoomable map and the gallery.

const SHARP = 2; // Pixels per CSS pixel. On a plain screen the excess smooths the edges.
const MARGIN = 12;
const MAP_KEYS = {
  ArrowLeft: { right: 60 },
  ArrowRight: { right: -60 },
  ArrowUp: { down: 60 },
  ArrowDown: { down: -60 },
  "+": { factor: 1.6 },
  "-": { factor: 1 / 1.6 },
};
const drawnSamples = data.samples.filter((sample) => sample.end > sample.begin);
const map = { canvas: byId("map"), sample: null, view: null, coloring: null, beside: null, slabs: [], cellAt: () => -1 };

const wholeView = () => fittedView(map.sample, map.canvas.clientWidth, map.canvas.clientHeight, MARGIN);

/** Each canvas with its colouring. */
const panels = () => [[map.canvas, map.coloring], [byId("beside"), map.beside]].filter(([, coloring]) => coloring);

function paintMap(density = SHARP) {
  const { sample } = map;
  const slab = map.slabs[byId("depth").valueAsNumber - 1];
  // A slab has fewer cells than the whole volume, so each covers more.
  const size = byId("cell-size").valueAsNumber * (slab ? Math.sqrt(map.slabs.length) : 1);
  const detail = density === 1 ? "known" : "all"; // No tile is asked for while the map moves.
  for (const [target, colors] of panels()) {
    map.cellAt = paint(target, sample, map.view ?? wholeView(), colors, { density, size, depths: slab?.depths, detail });
    if (colors.scale) paintColorBar(target, colors);
  }
  byId("depth-text").textContent = slab?.text ?? "all";
  byId("opacity").disabled = !sample.image || !byId("show-image").checked || (byId("outlines").checked && panels().every(([, { isDomain }]) => isDomain));
  paintInk();
}

/** Coarse at the next frame, and sharp once the user pauses. */
function repaintSoon() {
  cancelAnimationFrame(map.frame);
  clearTimeout(map.timer);
  map.frame = requestAnimationFrame(() => {
    paintMap(1);
    map.timer = setTimeout(paintMap, 150);
  });
}

/** Moves by CSS pixels, then zooms by `factor` around a point given from the map's centre. */
function moveMap({ right = 0, down = 0, factor = 1, around = [0, 0] }) {
  const { x, y, zoom: before } = map.view ?? wholeView();
  const closest = Math.max(wholeView().zoom, (80 * map.sample.step) / map.sample.spacing, 2 * map.sample.step * (map.sample.image?.pixelsPerUnit ?? 0));
  const zoom = Math.max(wholeView().zoom / 2, Math.min(closest, before * factor));
  const shift = 1 / before - 1 / zoom;
  map.view = { x: x - right / before + around[0] * shift, y: y - down / before + around[1] * shift, zoom };
  repaintSoon();
}

/** Each section of a stack, or ten slabs of a volume. */
function slabsOf(sample) {
  const [low, high] = sample.z;
  if (high === low) return [];
  const z = (depth) => number(low + ((high - low) * depth) / 255);
  const levels = distinct(cells.z.subarray(sample.begin, sample.end)).sort((a, b) => a - b);
  if (levels.length <= 40) {
    return levels.map((depth, i) => ({ depths: [depth, depth], text: `section ${i + 1} of ${levels.length}` }));
  }
  return Array.from({ length: 10 }, (_, i) => {
    const depths = [25.5 * i, 25.5 * (i + 1)];
    return { depths, text: `z from ${z(depths[0])} to ${z(depths[1])}` };
  });
}

function describeSample(sample) {
  const shown = sample.end - sample.begin;
  const count = (shown < sample.cells ? `${whole(shown)} of ` : "") + counted(sample.cells, data.unit);
  return [sample.group, count].filter(Boolean).join(" · ");
}

function markOpenSample() {
  for (const tile of byId("gallery").children) tile.setAttribute("aria-current", tile.sample === map.sample);
}

async function openSample(sample) {
  Object.assign(map, { sample, view: null, slabs: slabsOf(sample) });
  byId("sample").selectedIndex = drawnSamples.indexOf(sample);
  byId("depth-control").hidden = map.slabs.length === 0;
  Object.assign(byId("depth"), { max: map.slabs.length, value: 0 });
  const viewpoint = map.slabs.length ? " · a volume, seen along z" : "";
  const stains = (sample.image?.stains ?? []).flatMap(({ name, color }) => [" · ", keyEntry(color, name)]);
  byId("map-caption").replaceChildren(html("strong", {}, sample.name), ` · ${describeSample(sample)}${viewpoint}`, ...stains, sample.imageNote ? ` · ${sample.imageNote}` : "");
  markOpenSample();
  if (sample.image) await loadOverview(sample);
  paintMap();
  document.dispatchEvent(new Event("recolor"));
}

function describeCell(cell) {
  if (cell < 0) return "";
  const { sample } = map;
  const domain = shown.domains[shown.codes[cell] - 1];
  const lines = [domain?.label ?? "Unassigned"];
  if (domain && shown.confidence) lines.push(`Confidence ${(shown.confidence[cell] / 100).toFixed(2)}`);
  for (const [, { describe, values }] of panels()) if (describe) lines.push(describe(values[cell]));
  const place = (axis) => number((sample[axis][0] + cells[axis][cell] * sample.step) / sample.unit, 4);
  return [...lines, `x ${place("x")} · y ${place("y")}`].join("\n");
}

/** A tile a turn, so that the page stays alive. A later call takes over from an earlier one. */
async function paintGallery() {
  const turn = (map.galleryTurn = {});
  byId("gallery").setAttribute("aria-busy", true);
  for (const { sample, firstChild: canvas } of [...byId("gallery").children]) {
    await new Promise((resume) => setTimeout(resume));
    await loadOverview(sample);
    if (turn !== map.galleryTurn) return;
    paint(canvas, sample, fittedView(sample, canvas.clientWidth, canvas.clientHeight, 0), map.coloring, { density: SHARP });
  }
  byId("gallery").setAttribute("aria-busy", false);
}

function showGallery(samples) {
  const buttons = samples.map((sample) => {
    const onclick = () => {
      openSample(sample);
      byId("map-section").scrollIntoView();
    };
    const name = html("div", { class: "strong wrap", title: sample.name }, sample.label);
    const facts = html("div", { class: "hint clip" }, describeSample(sample));
    return Object.assign(html("button", { type: "button", onclick }, html("canvas"), name, facts), { sample });
  });
  byId("gallery").replaceChildren(...buttons);
  markOpenSample();
  return paintGallery();
}

function repaintAll() {
  paintMap();
  paintGallery();
  document.dispatchEvent(new Event("recolor"));
}

/** Brings the maps up to date with the two menus and the labels. */
async function loadColorings() {
  const choices = () => [byId("color-by").value, byId("color-beside").value];
  const asked = choices();
  byId("gallery").setAttribute("aria-busy", true);
  const loaded = await Promise.all(asked.map((choice) => (choice ? loadColoring(choice) : null)));
  if (choices().join() !== asked.join()) return;
  [map.coloring, map.beside] = loaded;
  byId("beside").hidden = !map.beside;
  const keys = panels().filter(([, { isDomain }]) => !isDomain).flatMap(([, { key }]) => key ?? []);
  byId("map-key").replaceChildren(...keys.map(({ color, label }) => keyEntry(color, label)));
  fitMapToWindow();
  repaintAll();
}

/** For the links of other figures. */
function showOnMap(choice) {
  byId("color-by").value = choice;
  scrollTo(0, 0);
  return loadColorings();
}

function listenToCanvas(canvas) {
  const around = (event) => [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
  let grip = null;
  canvas.onpointerdown = (event) => {
    if (pen.tool === "move" || canvas !== map.canvas || event.shiftKey || event.button !== 0) grip = event;
    else startStroke(event);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = () => endStroke(true);
  canvas.onlostpointercapture = () => {
    grip = null;
    endStroke(false);
  };
  canvas.onpointerleave = () => {
    pen.pointer = null;
    paintInk();
  };
  canvas.onpointermove = (event) => {
    showTip(event, grip || pen.tool !== "move" ? "" : describeCell(map.cellAt(event.offsetX, event.offsetY)));
    if (pen.tool !== "move" && canvas === map.canvas) movePen(event);
    if (grip?.pointerId !== event.pointerId) return;
    moveMap({ right: event.clientX - grip.clientX, down: event.clientY - grip.clientY });
    grip = event;
  };
  canvas.ondblclick = (event) => pen.tool === "move" && moveMap({ factor: 2, around: around(event) });
  // Until the map is clicked the wheel scrolls the page. A pinch comes as a wheel with Ctrl.
  canvas.onwheel = (event) => {
    if (document.activeElement !== canvas && !event.ctrlKey) return;
    event.preventDefault();
    moveMap({ factor: Math.exp(Math.max(-0.3, Math.min(0.3, -event.deltaY / 200))), around: around(event) });
  };
  canvas.onkeydown = (event) => {
    if (!(event.key in MAP_KEYS) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    moveMap(MAP_KEYS[event.key]);
  };
}

function listenToMap() {
  listenToCanvas(map.canvas);
  listenToCanvas(byId("beside"));
  byId("zoom-in").onclick = () => moveMap(MAP_KEYS["+"]);
  byId("zoom-out").onclick = () => moveMap(MAP_KEYS["-"]);
  byId("zoom-fit").onclick = () => {
    map.view = null;
    paintMap();
  };
  byId("save-map").onclick = savePicture;
  byId("sample").onchange = (event) => openSample(drawnSamples[event.target.selectedIndex]);
  byId("color-by").onchange = byId("color-beside").onchange = loadColorings;
  byId("cell-size").oninput = byId("depth").oninput = byId("opacity").oninput = repaintSoon;
  byId("opacity").onchange = paintGallery;
  byId("show-image").onchange = byId("outlines").onchange = repaintAll;
  document.addEventListener("isolate", repaintAll);
  addEventListener("resize", () => {
    fitMapToWindow();
    repaintSoon();
  });
}

/** So that the tools and the whole map are on the first screen. */
function fitMapToWindow() {
  byId("viewer").style.setProperty("--above", `${Math.ceil(byId("viewer").getBoundingClientRect().top + scrollY + Math.min(50, byId("map-key").offsetHeight))}px`);
}

/** Only those that this result has a use for. */
function showControls() {
  byId("sample-control").hidden = drawnSamples.length === 1;
  byId("image-controls").hidden = !drawnSamples.some(({ image }) => image);
  byId("level-control").hidden = data.levels.length < 2;
  byId("refit-control").hidden = byId("save").hidden = !data.isServed;
  byId("tools").hidden = !data.isEditable;
}

async function showMaps() {
  await loadCells();
  map.coloring = await loadColoring("domain");
  for (const { name, label } of drawnSamples) byId("sample").append(html("option", { value: name }, label));
  for (const id of ["color-by", "color-beside"]) byId(id).append(...coloringOptions());
  if (cells.x.length < data.cells) {
    byId("draw-note").hidden = false;
    byId("draw-note").textContent =
      `The maps show a random draw of ${whole(cells.x.length)} of the ${counted(data.cells, data.unit)}. ` +
      `Counts and shares are those of all ${data.unit}s.`;
  }
  showControls();
  fitMapToWindow();
  await openSample(drawnSamples[0]);
  listenToMap();
  if (data.isEditable) await startTools();
  if (drawnSamples.length === 1) return;
  byId("gallery").classList.toggle("few", drawnSamples.length <= 9);
  await paginate(byId("gallery-pager"), drawnSamples, 20, (sample) => `${sample.name} ${sample.group}`, showGallery);
}
