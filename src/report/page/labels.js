"use strict";
// The labels that the map and the legend show: the result's, or those after the user's corrections.

/** `codes` has each cell's position in `domains`, from 1. `codeOf` does that for the result's. */
const shown = { domains: data.domains, codes: null, confidence: null, codeOf: (code) => code, suggestions: [] };

/** The domains of a level of the result, "" being its own. */
const levelNamed = (level) => data.levels.find(({ name }) => name === level);
const domainsAt = (level) => levelNamed(level)?.domains ?? data.domains;
const newName = (edits, name) => edits.rename.get(name) ?? name;

/** Shows domains of {name, color, cells}. Each takes the notes of its largest part in the result. */
function showLabels(edits, { domains, codes, confidence, suggestions = [] }) {
  const parts = groupBy(edits.level ? [] : data.domains, ({ name }) => newName(edits, name));
  const listed = domains.map((domain, i) => {
    const [largest] = (parts.get(domain.name) ?? []).sort((a, b) => b.cells - a.cells);
    return { markers: [], ...largest, flags: parts.get(domain.name)?.length === 1 ? largest.flags : "", ...domain, code: i + 1, label: labelOf(domain.name) };
  });
  const byName = new Map(listed.map(({ name, code }) => [name, code]));
  const codeOf = (code) => (code === 0 ? 0 : edits.level ? -1 : byName.get(newName(edits, data.domains[code - 1].name)));
  const kept = [...isolated].map((code) => (code === 0 ? 0 : byName.get(shown.domains[code - 1].name)));
  Object.assign(shown, { domains: listed, codes, confidence, codeOf, suggestions });
  showLegend();
  isolate(kept.filter((code) => code !== undefined), false);
  return loadColorings();
}

/** Without a server: the level's labels under their new names. Marks are only drawn over them. */
async function renamedLabels(edits) {
  const { channel: id, ofLeaves } = levelNamed(edits.level);
  const stored = id ? await channel(id, Uint16Array) : cells.domain;
  const source = ofLeaves ? stored.map((leaf) => ofLeaves[leaf - 1] ?? 0) : stored;
  const merged = new Map();
  const codes = [0];
  for (const domain of domainsAt(edits.level)) {
    const name = newName(edits, domain.name);
    if (!merged.has(name)) merged.set(name, { name, color: edits.colors.get(name) ?? domain.color, cells: 0, code: merged.size + 1 });
    merged.get(name).cells += domain.cells;
    codes.push(merged.get(name).code);
  }
  return { domains: [...merged.values()], codes: source.map((code) => codes[code]), confidence: cells.confidence };
}

/** The server's answer: the length of a JSON text, the text, and each cell's code and confidence. */
function fittedLabels(buffer) {
  const start = 4 + new DataView(buffer).getUint32(0, true);
  const count = cells.domain.length;
  return {
    ...JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, start - 4))),
    codes: new Uint16Array(buffer.slice(start, start + 2 * count)),
    confidence: new Uint8Array(buffer, start + 2 * count, count),
  };
}

/** A request to the program that serves the page. Throws its message if it refuses. */
async function ask(path, query = {}, body = undefined) {
  const token = new URLSearchParams(location.search).get("token");
  const options = body === undefined ? {} : { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`${path}?${new URLSearchParams({ token, ...query })}`, options).catch(() => {
    throw new Error("Parcella no longer answers. Download the marks to keep them, or start it again.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { isRefusal: response.status === 400 });
  return response;
}
