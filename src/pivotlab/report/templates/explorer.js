// The heat map. A user's text reaches the page through textContent alone.
"use strict";
const byId = (id) => document.getElementById(id);
const { languages, metrics, systems, colours } = JSON.parse(byId("explorer-data").textContent);
const [systemMenu, metricMenu, grid, panel] = ["system", "metric", "grid", "panel"].map(byId);
let chosen = null; // [source, target]

function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

// One decimal, as in the tables, unless a metric runs from 0 to 1.
const isSmall = metrics.map((_, n) => systems.every(({ cells }) => cells.every((cell) => Math.abs(cell[2][n]) <= 1)));
const figure = (score, metric = metricMenu.selectedIndex) => score.toFixed(isSmall[metric] ? 2 : 1);
const button = (source, target) => grid.rows[source + 1]?.cells[target + 1]?.querySelector("button");

function show([source, target, scores, outputs]) {
  if (chosen) button(...chosen)?.setAttribute("tabindex", -1);
  chosen = [source, target];
  button(source, target).tabIndex = 0;
  const [from, into] = [languages[source], languages[target]];
  panel.replaceChildren();
  add(panel, "h4", `${from.name} → ${into.name}`);
  const known = metrics.flatMap((name, n) => (scores[n] === null ? [] : `${name} ${figure(scores[n], n)}`));
  add(panel, "p", known.join(" · "));
  from.references.forEach((text, n) => {
    const list = add(panel, "dl");
    const rows = [["source", text, from], ["output", outputs[n], into], ["reference", into.references[n], into]];
    for (const [role, words, language] of rows.filter((row) => row[1] !== undefined)) {
      add(list, "dt", role);
      add(list, "dd", words, { dir: "auto", lang: language.code });
    }
  });
}

function draw() {
  const { cells } = systems[systemMenu.selectedIndex];
  const metric = metricMenu.selectedIndex;
  const values = cells.map((cell) => cell[2][metric]).filter((score) => score !== null);
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), low);
  const starts = (n) => (n && languages[n].tier !== languages[n - 1].tier ? "tier" : "");
  grid.replaceChildren();
  const head = grid.insertRow();
  add(head, "td");
  languages.forEach(({ code, name, tier }, n) => {
    const title = tier ? `${name}, ${tier}` : name;
    add(add(head, "th", "", { scope: "col", title, className: starts(n) }), "span", code);
    const row = add(grid.tBodies[0], "tr", "", { className: starts(n) });
    add(row, "th", code, { scope: "row", title });
    languages.forEach((_, column) => add(row, "td", "", { className: starts(column) }));
  });
  for (const cell of cells) {
    const [source, target, { [metric]: score }] = cell;
    const title = `${languages[source].code}→${languages[target].code}: ${score === null ? "no score" : figure(score)}`;
    const square = add(grid.rows[source + 1].cells[target + 1], "button", "", { title, tabIndex: -1 });
    const step = Math.round(((score - low) / (high - low || 1)) * (colours.length - 1));
    // Its cell too, which rounding can make a pixel taller.
    if (score !== null) square.style.background = square.parentNode.style.background = colours[step];
    square.onfocus = square.onclick = () => show(cell);
  }
  byId("scale").style.background = `linear-gradient(to right, ${colours})`;
  byId("low").textContent = figure(low);
  byId("high").textContent = figure(high);
  show(cells.find(([source, target]) => source === chosen?.[0] && target === chosen[1]) ?? cells[0]);
}

grid.onkeydown = (event) => {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  const along = languages.map((_, n) => button(chosen[0] + (n + 1) * step[0], chosen[1] + (n + 1) * step[1]));
  along.find(Boolean)?.focus();
};
systems.forEach(({ name }) => add(systemMenu, "option", name));
metrics.forEach((name) => add(metricMenu, "option", name));
systemMenu.onchange = metricMenu.onchange = draw;
// After Back, the browser restores the menus once the page has loaded, and fires no change event.
addEventListener("pageshow", () => setTimeout(draw));
grid.style.minWidth = `${2 + 0.75 * languages.length}rem`;
grid.style.maxWidth = `${3 + 2.4 * languages.length}rem`;
byId("explorer").hidden = false;
draw();
