for (const section of document.querySelectorAll(".case")) {
  const words = [...section.querySelectorAll("button.word")];
  if (!words.length) continue;
  const canvas = section.querySelector("canvas");
  const caption = section.querySelector("figcaption");
  const prompt = `${caption.textContent}. Choose an outlined word to see where it looks.`;
  caption.textContent = prompt;

  const show = (chosen) => {
    for (const word of words) word.setAttribute("aria-pressed", word === chosen);
    canvas.parentElement.classList.toggle("grey", Boolean(chosen));
    const opacities = chosen ? chosen.dataset.opacities.split(" ").map(Number) : [0];
    const side = Math.sqrt(opacities.length);
    canvas.width = canvas.height = side;
    const pen = canvas.getContext("2d");
    pen.fillStyle = canvas.dataset.color;
    opacities.forEach((percent, i) => {
      pen.globalAlpha = percent / 100;
      pen.fillRect(i % side, Math.floor(i / side), 1, 1);
    });
    caption.textContent = chosen
      ? `Where “${chosen.firstChild.textContent}” looks (${chosen.dataset.row}). The strongest region has ` +
        `${chosen.dataset.peak} times an even share. Arrow keys move; Escape clears.`
      : prompt;
    if (!chosen) return;
    for (const part of [chosen, canvas]) part.scrollIntoView({ block: "nearest" });
  };

  words.forEach((word, i) => {
    word.addEventListener("click", () => show(word.ariaPressed === "true" ? null : word));
    word.addEventListener("keydown", (event) => {
      const right = word.closest("td").dir === "rtl" ? -1 : 1;
      const next = words[i + { ArrowLeft: -right, ArrowRight: right }[event.key]];
      if (event.key === "Escape") show(null);
      if (next) {
        next.focus();
        show(next);
      }
    });
  });
}
