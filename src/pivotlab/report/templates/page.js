// Links into folds, row names that stay in view, and printing. The page can be read without these.
(() => {
  "use strict";
  const all = (selector) => [...document.querySelectorAll(selector)];
  const nameColumns = (table) => table.dataset.names.split(" ").map(Number);
  // The last row of a table's head has a cell for each column.
  const columnWidths = (table) => [...table.tHead.lastElementChild.cells].map((cell) => cell.getBoundingClientRect().width);
  const PAPER = 670; // the pixels between the margins of A4 and of US Letter, less a little
  const NAMES_SHARE = 0.62; // the most of a table's frame that row names may cover

  function reveal(hash) {
    const target = document.getElementById(decodeURIComponent(hash.slice(1)));
    let opened = false;
    for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
      opened ||= !fold.open;
      fold.open = true;
    }
    if (opened) target.scrollIntoView();
  }
  for (const link of all("a[href^='#']")) link.addEventListener("click", () => reveal(link.hash));
  addEventListener("hashchange", () => reveal(location.hash));
  reveal(location.hash);

  // The names stick side by side. If they would hide the figures, the outer ones scroll away.
  function pinNames(frame) {
    const table = frame.firstElementChild;
    const widths = columnWidths(table);
    const names = table.offsetWidth > frame.clientWidth ? nameColumns(table) : [];
    const widthOf = (columns) => columns.reduce((sum, column) => sum + widths[column], 0);
    while (names.length > 1 && widthOf(names) > NAMES_SHARE * frame.clientWidth) names.shift();
    for (const row of [table.tHead.lastElementChild, ...table.tBodies[0].rows]) {
      for (const column of nameColumns(table)) {
        const place = names.indexOf(column);
        row.cells[column].classList.toggle("pinned", place >= 0);
        row.cells[column].style.left = place >= 0 ? `${widthOf(names.slice(0, place))}px` : "";
      }
    }
  }
  const resizing = new ResizeObserver((changes) => changes.forEach(({ target }) => pinNames(target)));
  all(".scroll").forEach((frame) => resizing.observe(frame));

  function copyWith(table, columns) {
    const copy = table.cloneNode(true);
    for (const row of copy.rows) {
      let first = 0;
      for (const cell of [...row.cells]) {
        const end = first + cell.colSpan;
        const span = columns.filter((column) => column >= first && column < end).length;
        if (span) cell.colSpan = span;
        else cell.remove();
        first = end;
      }
    }
    return copy;
  }

  // A table that is wider than the paper is printed in parts, which each repeat the row names.
  function divide(table) {
    table.style.width = "min-content";
    const widths = columnWidths(table);
    table.style.width = "";
    const names = nameColumns(table);
    const parts = [[...names]];
    widths.forEach((width, column) => {
      if (names.includes(column)) return;
      const used = parts.at(-1).reduce((sum, other) => sum + widths[other], 0);
      if (used + width > PAPER && parts.at(-1).length > names.length) parts.push([...names]);
      parts.at(-1).push(column);
    });
    if (parts.length === 1) return;
    const copies = parts.map((columns) => copyWith(table, columns));
    copies.forEach((copy) => copy.classList.add("part"));
    table.after(...copies);
    table.hidden = true;
  }

  let closed = [];
  addEventListener("beforeprint", () => {
    if (document.body.classList.contains("paper")) return;
    document.body.classList.add("paper");
    closed = all("details:not([open])");
    closed.forEach((fold) => (fold.open = true));
    all("table[data-names]").forEach(divide);
  });
  addEventListener("afterprint", () => {
    document.body.classList.remove("paper");
    closed.forEach((fold) => (fold.open = false));
    all("table.part").forEach((copy) => copy.remove());
    all("table[hidden]").forEach((table) => (table.hidden = false));
  });
})();
