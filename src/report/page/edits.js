"use strict";
// What the user did to the result, its history, and the marks file that holds it.

/** Never changed in place, so that the history can keep earlier ones. */
const NO_EDITS = { level: "", rename: new Map(), colors: new Map(), marks: [], refit: data.isServed };
const session = { edits: NO_EDITS, past: [], future: [], saved: NO_EDITS, applied: NO_EDITS, isBusy: false };

const hasChanges = ({ rename, colors, marks }) => rename.size + colors.size + marks.length > 0;

function toGeoJson({ level, rename, colors, marks, refit }) {
  const features = marks.map(({ sample, domain, points, radius }) => {
    const line = points.length > 1 ? { type: "LineString", coordinates: points } : { type: "Point", coordinates: points[0] };
    return {
      type: "Feature",
      geometry: radius === undefined ? { type: "Polygon", coordinates: [[...points, points[0]]] } : line,
      properties: { objectType: "annotation", classification: { name: domain }, sample, radius },
    };
  });
  const names = { rename: Object.fromEntries(rename), colors: Object.fromEntries(colors) };
  return JSON.stringify({ type: "FeatureCollection", level: level || undefined, refit, ...names, features });
}

/** Of what toGeoJson wrote. */
function fromGeoJson(text) {
  const { level = "", rename, colors, refit, features } = JSON.parse(text);
  const marks = features.map(({ geometry: { type, coordinates }, properties: { classification, sample, radius } }) => {
    const points = type === "Point" ? [coordinates] : type === "Polygon" ? coordinates[0].slice(0, -1) : coordinates;
    return { sample, domain: classification.name, points, radius };
  });
  return { level, rename: new Map(Object.entries(rename)), colors: new Map(Object.entries(colors)), marks, refit };
}

/** A name that another domain has merges the two, in that one's colour. */
function renamed(edits, from, to) {
  const rename = new Map();
  for (const { name } of domainsAt(edits.level)) {
    const target = newName(edits, name) === from ? to : newName(edits, name);
    if (target !== name) rename.set(name, target);
  }
  const colors = new Map(edits.colors);
  colors.delete(from);
  colors.set(to, colorOf(to) ?? colorOf(from));
  const marks = edits.marks.map((mark) => (mark.domain === from ? { ...mark, domain: to } : mark));
  return { ...edits, rename, colors, marks };
}

const colorOf = (name) => shown.domains.find((domain) => domain.name === name)?.color;

/** The domains that the user added and that have no cells yet, which the legend must still list. */
function addedDomains(edits, domains) {
  const known = new Set(domains.map(({ name }) => name));
  return [...edits.colors].filter(([name]) => !known.has(name)).map(([name, color]) => ({ name, color, cells: 0 }));
}

/** Where a file keeps its marks between visits. A browser may forbid that. */
function storedMarks(text) {
  try {
    const key = `parcella-marks-${data.fingerprint}`;
    if (text === undefined) return localStorage.getItem(key);
    return text ? localStorage.setItem(key, text) : localStorage.removeItem(key);
  } catch {
    return null;
  }
}

async function labelsFor(edits) {
  const text = toGeoJson(edits);
  if (data.isServed) return fittedLabels(await (await ask("fit", { refit: edits.refit }, text)).arrayBuffer());
  storedMarks(hasChanges(edits) ? text : "");
  return renamedLabels(edits);
}

/** Brings the map up to date. Changes that come while it waits are taken together. */
async function applyEdits() {
  showTools();
  if (session.isBusy) return;
  session.isBusy = true;
  byId("viewer").setAttribute("aria-busy", true);
  try {
    while (session.applied !== session.edits) {
      const { edits } = session;
      const labels = await labelsFor(edits);
      await showLabels(edits, { ...labels, domains: [...labels.domains, ...addedDomains(edits, labels.domains)] });
      session.applied = edits;
      say(labels.warnings?.join(" "));
    }
  } catch (error) {
    say(error.message, true);
    // What was refused would spoil every later change.
    const applied = session.past.lastIndexOf(session.applied);
    if (error.isRefusal && applied >= 0) [session.edits] = session.past.splice(applied);
  }
  session.isBusy = false;
  byId("viewer").setAttribute("aria-busy", false);
  showTools();
}

function change(edits) {
  session.past.push(session.edits);
  Object.assign(session, { edits, future: [] });
  return applyEdits();
}

function travel(from, to) {
  if (from.length === 0) return;
  to.push(session.edits);
  session.edits = from.pop();
  applyEdits();
}

const undo = () => travel(session.past, session.future);
const redo = () => travel(session.future, session.past);

function downloadMarks() {
  const href = URL.createObjectURL(new Blob([toGeoJson(session.edits)], { type: "application/geo+json" }));
  html("a", { href, download: "marks.geojson" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  if (!data.isServed) say("Apply marks.geojson with “parcella edit --regions”, or carry it to similar cells with “parcella guide --marks”.");
}

async function saveResult() {
  const { edits } = session;
  byId("save").disabled = true;
  say("Saving…");
  try {
    say(await (await ask("save", { refit: edits.refit }, toGeoJson(edits))).text());
    session.saved = edits;
  } catch (error) {
    say(error.message, true);
  }
  showTools();
}

/** Takes up the marks of an earlier visit, so that each can still be undone. */
async function restoreEdits() {
  const text = data.isServed ? await (await ask("marks")).text() : storedMarks();
  if (!text) return;
  const edits = fromGeoJson(text);
  session.past = [NO_EDITS, ...edits.marks.map((_, count) => ({ ...edits, marks: edits.marks.slice(0, count) }))];
  session.edits = edits;
  await applyEdits();
  if (session.applied === edits && hasChanges(edits)) say("Your earlier corrections are back.");
}
