// Sorts and filters the table of shifts, opens a word's details, and lights up a chain.
const all = (selector) => [...document.querySelectorAll(selector)];
for (const header of all("th")) {
  header.addEventListener("click", () => {
    const down = header.getAttribute("aria-sort") !== "descending";
    all("th").forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", down ? "descending" : "ascending");
    const table = header.closest("table");
    const rows = [...table.tBodies].map((body) => [body.rows[0].cells[header.cellIndex], body]);
    const order = ([a], [b]) =>
      header.cellIndex ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
    rows.sort((a, b) => (down ? -order(a, b) : order(a, b)));
    table.append(...rows.map(([, body]) => body));
  });
}
for (const button of all("td button")) {
  button.addEventListener("click", () => {
    const details = button.closest("tbody").rows[1];
    details.hidden = !details.hidden;
    button.setAttribute("aria-expanded", !details.hidden);
  });
}
for (const box of all("input")) {
  box.addEventListener("input", () => {
    const query = box.value.toLowerCase();
    for (const body of all("tbody")) body.hidden = !body.rows[0].cells[0].textContent.toLowerCase().includes(query);
  });
}
document.addEventListener("click", (event) => {
  all(".lit").forEach((mention) => mention.classList.remove("lit"));
  const chain = event.target.closest(".mention");
  const same = chain ? chain.closest(".text").querySelectorAll(`[data-chain="${chain.dataset.chain}"]`) : [];
  same.forEach((mention) => mention.classList.add("lit"));
});
