"use strict";
// The report's data, as report.cpp writes it, and the ways to put it in words.

const data = JSON.parse(document.getElementById("data").textContent);

const channels = new Map();

/** One value per shown cell, or null if the page has no such channel. Unpacked on first use. */
function channel(id, Type = Uint8Array) {
  if (!channels.has(id)) channels.set(id, unpack(document.getElementById(`channel-${id}`), Type));
  return channels.get(id);
}

function bytesOf(source) {
  const text = atob(source.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

async function unpack(source, Type) {
  if (!source) return null;
  const stream = new Response(bytesOf(source)).body.pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

/** A table's columns as an object per row. What is missing is null. */
function rowsOf(table) {
  const rows = [];
  for (const [name, column] of Object.entries(table)) {
    const values = column.codes?.map((code) => column.levels[code] ?? null) ?? column;
    values.forEach((value, i) => ((rows[i] ??= {})[name] = value));
  }
  return rows;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const distinct = (values) => [...new Set(values)];

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

const whole = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1 - (most >> 1))}…${text.slice(-(most >> 1))}` : text);

function number(value, digits = 3) {
  if (value === null || value === undefined) return "–";
  const size = Math.abs(value);
  const isExtreme = size !== 0 && (size < 1e-4 || size >= 1e9);
  const text = isExtreme
    ? value.toExponential(1)
    : (value + 0).toLocaleString("en-US", size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
  return text.replaceAll("-", "−");
}

function percent(share) {
  if (share === null) return "–";
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** Long names without the words that all of them start and end with. */
function abbreviations(names) {
  if (names.length < 2 || names.every((name) => name.length <= 24)) return names;
  const words = names.map((name) => name.match(/[\p{L}\p{N}]+|[^]/gu) ?? []);
  const fewest = words.reduce((least, { length }) => Math.min(least, length), Infinity);
  const isShared = (at) => words.every((own) => own.at(at) === words[0].at(at));
  let [head, tail] = [0, 0];
  while (head < fewest - 1 && isShared(head)) head++;
  while (head + tail < fewest - 1 && isShared(-1 - tail)) tail++;
  return words.map((own) => (head ? "…" : "") + own.slice(head, own.length - tail).join("") + (tail ? "…" : ""));
}

const labelOf = (name) => (/^[\d.]+$/.test(name) ? `Domain ${name}` : name);

// A domain's code is its position in a sample's counts and its value in the channel; 0 is for none.
data.domains.forEach((domain, i) => {
  domain.code = i + 1;
  domain.label = labelOf(domain.name);
  domain.cells = sum(data.samples.map((sample) => sample.counts[domain.code]));
});
for (const sample of data.samples) sample.cells = sum(sample.counts);
abbreviations(data.samples.map(({ name }) => name)).forEach((label, i) => (data.samples[i].label = label));
const assignedCells = sum(data.domains.map((domain) => domain.cells));
const domainsByName = new Map(data.domains.map((domain) => [domain.name, domain]));

const testRows = rowsOf(data.tests);
const pointRows = rowsOf(data.points);

// A comparison tells the groups of those samples that are its replicates.
const pointsByReplicate = groupBy(pointRows, (point) => point.replicate);
for (const sample of data.samples) {
  sample.group = distinct((pointsByReplicate.get(sample.name) ?? []).map((point) => point.group)).join(", ");
}
