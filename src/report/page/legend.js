"use strict";
// The legend, and the domains that it isolates in every figure.

const isolated = new Set();
const isShown = (code) => isolated.size === 0 || isolated.has(code);

/** Fades what belongs to the other domains. Such elements carry the attribute data-domain. */
function fadeOthers(root = document) {
  for (const node of root.querySelectorAll("[data-domain]")) {
    const code = Number(node.dataset.domain);
    node.classList.toggle("faded", !isShown(node.parentNode.id === "legend" ? code : shown.codeOf(code)));
  }
}

function isolate(codes, repaints = true) {
  isolated.clear();
  for (const code of codes) isolated.add(code);
  for (const entry of byId("legend").children) {
    entry.setAttribute("aria-pressed", isolated.has(Number(entry.dataset.domain)));
  }
  byId("show-all").disabled = isolated.size === 0;
  fadeOthers();
  if (repaints) document.dispatchEvent(new Event("isolate"));
}

for (const row of rowsOf(data.domain_checks)) Object.assign(domainsByName.get(String(row.domain)) ?? {}, { flags: row.flags });

function legendEntry({ code, color, label, cells, markers, flags }, share) {
  const onclick = (event) => {
    if (code > 0) chooseDomain(shown.domains[code - 1].name);
    if (pen.tool !== "move") return;
    const others = [...isolated].filter((other) => other !== code);
    if (event.shiftKey || event.ctrlKey || event.metaKey) isolate(isolated.has(code) ? others : [...others, code]);
    else isolate(isolated.has(code) && others.length === 0 ? [] : [code]);
  };
  const tip = [counted(cells, data.unit), markers.length ? `High in ${markers.join(", ")}` : ""].join("\n");
  const best = markers.slice(0, 3).filter((_, i) => i === 0 || markers.slice(0, i + 1).join("").length <= 40);
  return html(
    "button",
    { type: "button", "data-domain": code, "aria-pressed": false, tip, onclick },
    swatch(color),
    html("span", { class: "name" }, label),
    html("span", { class: "share" }, share),
    flags ? html("span", { class: "flags" }, `Check: ${flags}`) : [],
    // An embedding's dimensions mean nothing to a reader.
    data.kind === "embedding" ? [] : html("span", { class: "markers" }, best.join(", ")),
  );
}

function showLegend() {
  const assigned = sum(shown.domains.map((domain) => domain.cells));
  const entries = shown.domains.map((domain) => legendEntry(domain, domain.cells ? percent(domain.cells / assigned) : "absent"));
  const cells = data.cells - assigned;
  if (cells > 0) {
    const none = { code: 0, color: data.unassignedColor, label: "Unassigned", cells, markers: [] };
    entries.push(legendEntry(none, counted(cells, data.unit)));
  }
  byId("legend").replaceChildren(...entries);
  byId("show-all").onclick = () => isolate([]);
}
