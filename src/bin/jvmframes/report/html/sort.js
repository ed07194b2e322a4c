const table = document.getElementById("methods");
const headings = [...table.tHead.rows[0].cells];
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  // Figures fall and names rise at first; another click reverses the order.
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  headings.forEach(other => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const key = cell => numeric ? Number(cell.dataset.key) : cell.textContent;
  const rows = [...table.tBodies[0].rows].map(row => [key(row.cells[column]), row]);
  rows.sort(([a], [b]) => (descending ? -1 : 1) * (numeric ? a - b : a.localeCompare(b)));
  table.tBodies[0].replaceChildren(...rows.map(([, row]) => row));
}));
