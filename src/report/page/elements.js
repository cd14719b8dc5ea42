"use strict";
// Building the page. Names from the data only ever become text nodes, never markup.

const byId = (id) => document.getElementById(id);

/** An attribute named "on..." is a listener, "style" an object, and "tip" a tooltip's text. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name === "tip" ? "data-tip" : name, value);
  }
  for (const child of children.flat()) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const chart = (width, height, label, children) =>
  svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);

const swatch = (color) => html("span", { class: "swatch", style: { background: color } });

const keyEntry = (color, label) => html("span", { class: "named" }, swatch(color), label);

function namedDomain(name) {
  const domain = domainsByName.get(String(name));
  return domain ? keyEntry(domain.color, domain.label) : (name ?? "–");
}

/** Each column is [heading, row => content, class]. */
function table(columns, rows) {
  const cells = (tag, contentOf) => columns.map((column) => html(tag, { class: column[2] ?? "" }, contentOf(column)));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, cells("th", ([heading]) => heading))),
    html("tbody", {}, rows.map((row) => html("tr", {}, cells("td", ([, valueOf]) => valueOf(row) ?? "–")))),
  );
}

/** Calls show(some items), and offers a search and pages in `host` if they do not all fit. */
function paginate(host, items, size, textOf, show) {
  host.replaceChildren();
  if (items.length <= size) return show(items);
  let first = 0;
  const status = html("span");
  const search = html("input", { type: "search", placeholder: "Find", "aria-label": "Find", size: 12, oninput: () => turn(0) });
  const back = html("button", { type: "button", "aria-label": "Previous page", onclick: () => turn(first - size) }, "‹");
  const next = html("button", { type: "button", "aria-label": "Next page", onclick: () => turn(first + size) }, "›");
  function turn(to) {
    first = to;
    const found = items.filter((item) => textOf(item).toLowerCase().includes(search.value.toLowerCase()));
    const last = Math.min(first + size, found.length);
    status.textContent = found.length ? `${whole(first + 1)}–${whole(last)} of ${whole(found.length)}` : "None found";
    back.disabled = first === 0;
    next.disabled = last === found.length;
    return show(found.slice(first, last));
  }
  host.append(html("span", { class: "pager" }, search, back, status, next));
  return turn(0);
}

/** Puts off the painting of a figure until the reader nears it, so that the page opens quickly. */
function whenNear(element, show) {
  element.watcher?.disconnect();
  const onchange = (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    element.watcher.disconnect();
    show();
  };
  element.watcher = new IntersectionObserver(onchange, { rootMargin: "100px" });
  element.watcher.observe(element);
}

function showTip(event, text) {
  const tip = byId("tooltip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

document.addEventListener("pointermove", (event) => {
  if (!event.target.matches?.("#map, #beside")) showTip(event, event.target.closest?.("[data-tip]")?.dataset.tip);
});
document.addEventListener("scroll", (event) => showTip(event, ""));

const rgbOf = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));

/** The colour at `share` of the way along evenly spaced stops. */
function blend(stops, share) {
  const place = Math.max(0, Math.min(1, share)) * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  const [from, to] = [rgbOf(stops[below]), rgbOf(stops[below + 1])];
  const parts = from.map((part, i) => Math.round(part + (to[i] - part) * (place - below)));
  return `#${parts.map((part) => part.toString(16).padStart(2, "0")).join("")}`;
}

function inkOn(color) {
  const [red, green, blue] = rgbOf(color);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? "#000" : "#fff";
}

/** The largest of 1, 2 or 5 times a power of ten that is at most `limit`. */
function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((factor) => factor * power <= limit) ?? 1);
}
