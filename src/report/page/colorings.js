"use strict";
// What a map can be coloured by. A colouring has a name, a value per cell and a colour per value,
// and then either a `scale` or a `key` of classes. `describe` puts a value in words.

const VIRIDIS = ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"];
const LEVEL_UNITS = { counts: "log-normalised counts", intensities: "intensity" };
const featureNoun = { "cell-types": "Cell types", embedding: "Dimensions" }[data.kind] ?? "Markers";
const classAnnotations = data.annotations.filter(({ classes }) => classes?.length > 0);
data.annotations.forEach((annotation, i) => (annotation.id = `annotation-${i}`));

const ramp = (count) => Array.from({ length: count }, (_, i) => blend(VIRIDIS, i / (count - 1)));

/** The value 0 is for cells in none of the classes. */
const byClass = (name, values, key) => ({
  name,
  values,
  key,
  colors: [data.unassignedColor, ...key.map(({ color }) => color)],
  describe: (value) => `${name}: ${key[value - 1]?.label ?? "–"}`,
});

/** The shade after the last is for a missing number. */
function byShade({ name, low, high }, values, unit) {
  const last = data.shades - 1;
  const describe = (shade) => (shade > last ? `${name} –` : `${name} ${shade === last ? "≥" : "≈"} ${number(low + (shade / last) * (high - low), 2)}`);
  const scale = { low, high, unit, steps: data.shades, isClipped: true };
  return { name, values, colors: [...ramp(data.shades), data.unassignedColor], scale, describe };
}

const classKey = ({ classes, colors }) => classes.map((label, i) => ({ label, color: colors[i] }));

/** Per domain of the result, the code of the class that most of its cells have. */
const commonestClasses = ({ counts }) => counts.map((row) => 1 + row.indexOf(Math.max(...row)));

async function byMismatch(annotation) {
  const [classes, expected] = [await channel(annotation.id), commonestClasses(annotation)];
  const values = classes.map((code, cell) => (code === 0 ? 0 : code === expected[cells.domain[cell] - 1] ? 1 : 2));
  const key = [
    { label: "The domain's commonest class", color: "#cfe3f1" },
    { label: "Another class", color: "#b2182b" },
  ];
  return byClass(`Mismatches with ${annotation.name}`, values, key);
}

/** For the value of one of coloringOptions. */
async function loadColoring(choice) {
  if (choice === "domain") return { ...byClass("Domain", shown.codes, shown.domains), isDomain: true, describe: null };
  if (choice === "confidence") {
    return { name: "Confidence", values: shown.confidence, colors: ramp(101), scale: { low: 0, high: 1, steps: 101 } };
  }
  const annotation = data.annotations.find(({ id }) => choice.endsWith(id));
  if (!annotation) return byShade(data.features[choice], await channel(`feature-${choice}`), LEVEL_UNITS[data.kind]);
  if (choice !== annotation.id) return byMismatch(annotation);
  const values = await channel(choice);
  return annotation.classes ? byClass(annotation.name, values, classKey(annotation)) : byShade(annotation, values);
}

function coloringOptions() {
  const option = (value, text) => html("option", { value }, text);
  const group = (label, options) => (options.length ? [html("optgroup", { label }, options)] : []);
  const features = data.features.map(({ name }, i) => option(i, name));
  return [
    option("domain", "Domain"),
    ...(cells.confidence ? [option("confidence", "Confidence")] : []),
    ...group("Annotations", data.annotations.map(({ id, name }) => option(id, name))),
    ...group(featureNoun, features.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }))),
    ...group("Mismatches", classAnnotations.map(({ id, name }) => option(`mismatch-${id}`, `≠ ${name}`))),
  ];
}
