const field = (id) => document.getElementById(id);

function filter() {
  const problem = field("problem").value;
  const name = field("agent").value.trim().toLowerCase();
  const sections = [...document.querySelectorAll("section")];
  for (const section of sections) {
    const rows = [...section.querySelectorAll("tr[data-agent]")];
    for (const row of rows) {
      const apart = field("ranked-only").checked && row.dataset.tier !== "0";
      row.hidden = apart || !row.dataset.agent.toLowerCase().includes(name);
    }
    const emptied = rows.length ? rows.every((row) => row.hidden) : name !== "";
    section.hidden = emptied || (problem !== "" && section.dataset.problem !== problem);
  }
  field("nothing").hidden = sections.some((section) => !section.hidden);
}

function compare(first, second, direction) {
  if (!("value" in first.dataset)) return direction * first.textContent.localeCompare(second.textContent);
  const [a, b] = [first.dataset.value, second.dataset.value];
  return a === "" || b === "" ? (a === "") - (b === "") : direction * (a - b);
}

// No sorting lifts an agent that is set apart above a ranked one.
function sortBy(header) {
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  const column = header.cellIndex;
  const order = (a, b) => a.dataset.tier - b.dataset.tier || compare(a.cells[column], b.cells[column], direction);
  body.append(...[...body.rows].sort(order));
}

field("filters").addEventListener("input", filter);
field("filters").addEventListener("submit", (event) => event.preventDefault());
for (const header of document.querySelectorAll(".sortable thead th")) {
  header.addEventListener("click", () => sortBy(header));
}
filter();
