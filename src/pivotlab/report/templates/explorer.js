// The heat map. It is a canvas, since 200 languages make 40,000 cells.
// A user's text reaches the page through textContent alone.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  const { sources, targets, metrics, systems } = JSON.parse(byId("explorer-data").textContent);
  const [systemMenu, metricMenu, fromMenu, intoMenu] = ["system", "metric", "from", "into"].map(byId);
  const [frame, grid, canvas, panel, zoom] = ["frame", "grid", "cells", "panel", "zoom"].map(byId);
  // Viridis, from the bad end of a scale to the good one.
  const COLOURS = [[68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140], [40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37]];
  const LEGIBLE = 11; // the fewest pixels in which a cell's row or column can be named
  const LARGEST = 40; // pixels of a cell

  // Cells are numbered row by row.
  const rowOf = (cell) => Math.floor(cell / targets.length);
  const columnOf = (cell) => cell % targets.length;
  const cellAt = (row, column) => row * targets.length + column;
  const system = () => systems[systemMenu.selectedIndex];
  const metric = () => metrics[metricMenu.selectedIndex];
  const scores = () => system().scores[metricMenu.selectedIndex];
  const figure = (score, { decimals } = metric()) => score.toFixed(decimals);
  let worst = []; // the cells that share the worst score
  let picked = null; // the cell that the reader chose. Without one, the worst is shown
  const shown = () => picked ?? worst[0] ?? 0;

  function add(parent, tag, text = "", properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
  }

  function colour(score) {
    const { worst: bad, best: good } = metric();
    const share = good === bad ? 0.5 : Math.min(1, Math.max(0, (score - bad) / (good - bad)));
    const place = share * (COLOURS.length - 1);
    const [from, to] = [COLOURS[Math.floor(place)], COLOURS[Math.ceil(place)]];
    return `rgb(${from.map((value, n) => Math.round(value + (to[n] - value) * (place % 1)))})`;
  }

  function findWorst() {
    const sign = metric().lowerIsBetter ? -1 : 1;
    const lowest = scores().reduce((low, score) => (score === null ? low : Math.min(low, sign * score)), Infinity);
    return scores().flatMap((score, cell) => (score !== null && sign * score === lowest ? [cell] : []));
  }

  function place(marker, cell) {
    marker.style.left = `${(100 * (columnOf(cell) + 0.5)) / targets.length}%`;
    marker.style.top = `${(100 * (rowOf(cell) + 0.5)) / sources.length}%`;
  }

  function draw() {
    const size = Math.max(6, Math.ceil(1200 / Math.max(sources.length, targets.length)));
    [canvas.width, canvas.height] = [size * targets.length, size * sources.length];
    const context = canvas.getContext("2d");
    scores().forEach((score, cell) => {
      if (score === null) return;
      context.fillStyle = colour(score);
      context.fillRect(size * columnOf(cell), size * rowOf(cell), size, size);
    });
    const startsTier = (languages, n) => n > 0 && languages[n].tier !== languages[n - 1].tier;
    sources.forEach((_, n) => startsTier(sources, n) && context.clearRect(0, size * n - 2, canvas.width, 4));
    targets.forEach((_, n) => startsTier(targets, n) && context.clearRect(size * n - 2, 0, 4, canvas.height));

    byId("bad-end").textContent = `worse ${figure(metric().worst)}`;
    byId("good-end").textContent = `${figure(metric().best)} better`;
    worst = findWorst();
    byId("worst").hidden = !worst.length;
    place(byId("worst"), worst[0] ?? 0);
    show();
  }

  function show() {
    const cell = shown();
    const [from, into] = [sources[rowOf(cell)], targets[columnOf(cell)]];
    place(byId("chosen"), cell);
    fromMenu.value = rowOf(cell);
    intoMenu.value = columnOf(cell);
    panel.replaceChildren();
    add(panel, "h4", `${from.name} → ${into.name}`);
    if (worst.includes(cell)) {
      const words = worst.length > 1 ? `One of ${worst.length.toLocaleString("en")} directions that share the worst` : "The direction with the worst";
      add(panel, "p", `${words} ${metric().name} of this system.`, { className: "worst" });
    }
    const known = metrics.flatMap((each, n) => {
      const score = system().scores[n][cell];
      return score === null ? [] : `${each.name}\u00a0${figure(score, each)}`;
    });
    add(panel, "p", known.join(" · ") || "This system has no score in this direction.");
    if (!known.length) return;
    const outputs = system().outputs[cell] ?? [];
    into.references.forEach((reference, n) => {
      const list = add(panel, "dl");
      const rows = [["source", from.references[n], from], ["output", outputs[n], into], ["reference", reference, into]];
      for (const [role, words, language] of rows.filter((row) => row[1] !== undefined)) {
        add(list, "dt", role);
        add(list, "dd", words, { dir: "auto", lang: language.code });
      }
    });
  }

  // The whole map fits its frame. If its cells are then too small to be named, it can be zoomed.
  function fit() {
    const map = byId("map");
    map.className = "";
    const fitting = (frame.clientWidth - byId("rows").offsetWidth) / targets.length;
    byId("zooming").hidden = fitting >= LEGIBLE;
    if (fitting < LEGIBLE) map.className = zoom.checked ? "zoomed" : "overview";
  }

  function scrollToCell() {
    const [marker, box] = [byId("chosen"), frame].map((element) => element.getBoundingClientRect());
    const corner = byId("corner").getBoundingClientRect();
    if (marker.left < corner.right || marker.right > box.right) frame.scrollLeft += marker.left - (corner.right + box.right) / 2;
    if (marker.top < corner.bottom || marker.bottom > box.bottom) frame.scrollTop += marker.top - (corner.bottom + box.bottom) / 2;
  }

  function pick(cell) {
    picked = cell;
    show();
    scrollToCell();
  }

  // The history entry holds the reader's choices, so that they survive Back and a reload.
  function remember() {
    const map = { system: systemMenu.selectedIndex, metric: metricMenu.selectedIndex, zoom: zoom.checked, picked };
    history.replaceState({ map }, "");
  }

  function restore(map) {
    if (!map || !systems[map.system] || !metrics[map.metric] || map.picked >= sources.length * targets.length) return;
    [systemMenu.selectedIndex, metricMenu.selectedIndex, zoom.checked, picked] = [map.system, map.metric, map.zoom, map.picked];
  }

  function cellUnder({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    const index = (share, count) => Math.min(count - 1, Math.max(0, Math.floor(share * count)));
    return cellAt(index((clientY - box.top) / box.height, sources.length), index((clientX - box.left) / box.width, targets.length));
  }

  grid.onclick = (event) => pick(cellUnder(event));
  grid.onmousemove = (event) => {
    const cell = cellUnder(event);
    const score = scores()[cell];
    grid.title = `${sources[rowOf(cell)].name} → ${targets[columnOf(cell)].name}: ${score === null ? "no score" : figure(score)}`;
  };
  grid.onkeydown = (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return; // those are the browser's
    event.preventDefault();
    let [row, column] = [rowOf(shown()), columnOf(shown())];
    do [row, column] = [row + step[0], column + step[1]];
    while (sources[row] && targets[column] && scores()[cellAt(row, column)] === null);
    if (sources[row] && targets[column]) pick(cellAt(row, column));
  };
  fromMenu.onchange = intoMenu.onchange = () => pick(cellAt(Number(fromMenu.value), Number(intoMenu.value)));
  byId("to-worst").onclick = () => pick(null);
  systemMenu.onchange = metricMenu.onchange = () => {
    draw();
    scrollToCell();
  };
  zoom.onchange = () => {
    fit();
    scrollToCell();
  };
  for (const name of ["click", "change", "keyup"]) byId("explorer").addEventListener(name, remember);
  addEventListener("hashchange", remember);
  addEventListener("resize", fit);

  systems.forEach(({ name }) => add(systemMenu, "option", name));
  metrics.forEach(({ name }) => add(metricMenu, "option", name));
  for (const [languages, menu, edge] of [[sources, fromMenu, "rows"], [targets, intoMenu, "columns"]]) {
    languages.forEach(({ code, name, tier }) => add(byId(edge), "span", code, { title: tier ? `${name}, ${tier}` : name }));
    const byName = [...languages.entries()].sort(([, a], [, b]) => a.name.localeCompare(b.name));
    byName.forEach(([value, { name }]) => add(menu, "option", name, { value }));
  }
  byId("scale").style.background = `linear-gradient(to right, ${COLOURS.map((rgb) => `rgb(${rgb})`)})`;
  byId("map").style.setProperty("--columns", targets.length);
  byId("map").style.setProperty("--widest", `${LARGEST * targets.length}px`);
  // On paper, too many codes would overlap.
  byId("explorer").classList.toggle("crowded", Math.max(sources.length, targets.length) > 60);
  byId("explorer").hidden = false;
  restore(history.state?.map);
  draw();
  fit();
  scrollToCell();
})();
