"use strict";
// Puts the page together, leaving out the sections that have nothing to show.

function showHeader() {
  const title = data.title || (data.samples.length === 1 ? data.samples[0].name : counted(data.samples.length, "sample"));
  document.title = `${title} – tissue domains`;
  byId("title").textContent = title;
  const noun = { "cell-types": "cell type", embedding: "dimension" }[data.kind] ?? "feature";
  byId("facts").textContent = [
    counted(data.domains.filter((domain) => domain.cells > 0).length, "domain") + (novelRows.length ? ` (${novelRows.length} novel)` : ""),
    counted(data.samples.length, "sample"),
    counted(data.cells, data.unit),
    counted(data.featureCount, noun),
  ].join(" · ");
  byId("warnings").hidden = data.warnings.length === 0;
  for (const warning of data.warnings) byId("warnings").lastChild.append(html("li", {}, warning));
}

function settingText(value) {
  if (Array.isArray(value)) {
    const more = value.length > 12 ? ` and ${whole(value.length - 12)} more` : "";
    return value.slice(0, 12).map(settingText).join(", ") + more;
  }
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "string" || Number.isInteger(value) ? String(value) : number(value, 5);
}

function showMethods() {
  byId("methods").textContent = data.methods;
  byId("references").append(...data.references.map((source) => html("li", {}, source)));
  for (const id of ["choices", "settings"]) {
    const entries = data[id].map(([name, value]) => [name.replaceAll("_", " "), settingText(value)]).filter(([, text]) => text);
    byId(id).hidden = entries.length === 0;
    byId(id).append(table([["Name", ([name]) => name], ["Value", ([, text]) => text]], entries));
  }
  const caution = data.method ? " The domains were found by computation and are not a diagnosis." : "";
  byId("footer").textContent = `Made with Parcella ${data.version}.${caution}`;
}

async function showReport() {
  byId("fallback").hidden = "DecompressionStream" in window;
  showHeader();
  showLegend();
  document.querySelector("#markers-section h2").textContent = featureNoun;
  const sections = [
    ["map", true],
    ["gallery", drawnSamples.length > 1],
    ["volume", data.registered || drawnSamples.some(isVolume), showVolume],
    ["markers", data.heatMap, showHeatMap],
    ["composition", true, showComposition],
    ["annotations", classAnnotations.length, showAnnotations],
    ["profiles", profileRows.length, showProfiles],
    ["instances", instanceRows.length, showInstances],
    ["trajectory", pagaRows.length, showTrajectory],
    ["comparisons", testRows.length, showComparisons],
    ["novel", novelRows.length, showNovelDomains],
    ["tree", data.leaves.length > 2, showTree],
    ["evidence", evidenceRows.length, showEvidence],
    ["methods", true, showMethods],
  ];
  for (const [name, hasContent, show] of sections) {
    const section = byId(`${name}-section`);
    section.hidden = !hasContent;
    if (!hasContent) continue;
    byId("contents").append(html("a", { href: `#${section.id}` }, section.querySelector("h2").textContent));
  }
  await showMaps();
  for (const [, hasContent, show] of sections) if (hasContent) show?.();
  document.body.dataset.ready = true;
}

showReport();
