// Gives the chosen photo in base64, or "" for none. photo.js sets it, for a model that reads photos.
let chosenPhoto = null;
const MOST_CLASSES = 8;

const pair = new Panel("pair-panel", async (signal) => {
  pair.status.textContent = "Predicting…";
  const fields = [...pair.form.querySelectorAll("textarea")];
  const row = Object.fromEntries(fields.map((field) => [field.id, field.value]));
  const sentences = Object.values(row);
  if (chosenPhoto) row.image = { b64: await chosenPhoto() };
  const path = `v1/models/${pair.form.dataset.model}:predict`;
  const answer = await post(path, { instances: [row] }, signal);
  pair.status.textContent = "";
  const [prediction] = answer.predictions;
  if (!prediction.probabilities.some(Boolean)) throw new Error(`There is no answer. ${prediction.warning}`);
  showAnswer(prediction, answer.headers);
  await showExplanation(row, sentences, signal);
});

function showAnswer({ label, classes, probabilities, warning }, headers) {
  const answer = byId("answer");
  const heading = add(answer, "h2", label || "No class");
  if (chosenPhoto) {
    const used = headers.get("Rows-With-Photo") === "1";
    const note = used ? "The model used the photo." : "The model had no photo.";
    add(answer, "p", note, { className: "note" });
  }
  const table = add(answer, "table");
  const least = [...probabilities].sort((a, b) => b - a)[MOST_CLASSES - 1] ?? 0;
  classes.forEach((name, i) => {
    if (probabilities[i] < least) return;
    const share = `${(100 * probabilities[i]).toFixed(1)}%`;
    const row = add(table, "tr");
    add(row, "th", name, { scope: "row" });
    add(add(row, "td"), "div", "", { className: "bar" }).style.setProperty("--share", share);
    add(row, "td", share);
  });
  if (warning) add(answer, "p", warning, { className: "error" });
  if (headers.has("Truncated-Rows")) {
    const cut = "The pair is too long for the model, which read only part of it.";
    add(answer, "p", cut, { className: "error" });
  }
  add(byId("explanation"), "p", "Explaining…", { className: "note" });
  answer.scrollIntoView({ block: "nearest" });
  heading.scrollIntoView({ block: "nearest" });
}

async function showExplanation(row, sentences, signal) {
  const [note, limit] = [byId("explanation").firstChild, Number(pair.form.dataset.maxExplained)];
  if (sentences.some((sentence) => [...sentence].length > limit)) {
    note.textContent = `Only sentences of up to ${limit} characters are explained.`;
    return;
  }
  try {
    const srcdoc = (await post("explain", row, signal)).html + byId("frame-additions").innerHTML;
    const frame = { title: "Explanation", sandbox: "allow-scripts", srcdoc };
    add(byId("explanation"), "iframe", "", frame);
    note.remove();
  } catch (error) {
    note.textContent = signal.aborted ? "" : `There is no explanation. ${error.message}`;
  }
}

for (const field of pair.form.querySelectorAll("textarea")) {
  field.addEventListener("keydown", (event) => {
    // In an input method for Chinese or Japanese, Enter confirms a word.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    pair.form.requestSubmit();
  });
}

addEventListener("message", (event) => {
  const frame = document.querySelector("iframe");
  if (event.source !== frame?.contentWindow) return;
  if (event.data === "show") frame.scrollIntoView({ block: "nearest" });
  else frame.style.height = `${Number(event.data) + 1}px`;
});
