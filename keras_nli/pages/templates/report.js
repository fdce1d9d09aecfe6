for (const listing of document.querySelectorAll(".listing")) {
  const rows = [...listing.querySelectorAll("tbody tr")];
  const search = listing.querySelector("input");
  const choices = [...listing.querySelectorAll("select")];

  const filter = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const row of rows) {
      const texts = [...row.querySelectorAll(".text")].map((cell) => cell.textContent.toLowerCase());
      const chosen = choices.every(({ name, value }) => !value || row.dataset[name] === value);
      row.hidden = !(chosen && texts.some((text) => text.includes(wanted)));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    listing.querySelector("output").textContent = `${shown} of ${rows.length}`;
  };
  listing.addEventListener("input", filter);
  filter();
}
