// Cells with no value sort last in both directions.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = [...body.rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if ("value" in a.dataset && "value" in b.dataset) return sign * (a.dataset.value - b.dataset.value);
      if ("value" in a.dataset || "value" in b.dataset) return "value" in a.dataset ? -1 : 1;
      return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    });
    body.append(...rows);
  });
}
