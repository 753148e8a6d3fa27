// The page is complete without this script, which only filters rows and opens linked findings.
for (const filter of document.querySelectorAll("input[data-filters]")) {
  const rows = document.querySelectorAll(filter.dataset.filters);
  filter.hidden = false;
  filter.addEventListener("input", () => {
    const wanted = filter.value.toLowerCase();
    for (const row of rows) {
      row.hidden = !`${row.textContent} ${row.title}`.toLowerCase().includes(wanted);
    }
    // A group that is off screen keeps its estimated height, even when all its rows are hidden.
    for (const group of document.querySelectorAll(".rows")) {
      group.style.contentVisibility = wanted ? "visible" : "";
      group.hidden = !group.querySelector(".row:not([hidden])");
    }
  });
}

function openLinked() {
  document.querySelector("details:target")?.setAttribute("open", "");
}
addEventListener("hashchange", openLinked);
openLinked();
