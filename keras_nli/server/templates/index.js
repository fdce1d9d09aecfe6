const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
const photoInput = byId("photo");

// The chosen photo in base64, or "" for none. It is a promise, since reading a file takes time.
let photo = Promise.resolve("");
// Aborts the requests whose answers are no longer wanted.
let current = new AbortController();

function clearResults() {
  current.abort();
  current = new AbortController();
  for (const id of ["error", "answer", "status", "explanation"]) byId(id).replaceChildren();
}

async function post(path, content, signal) {
  let response;
  try {
    response = await fetch(path, { method: "POST", body: JSON.stringify(content), signal });
  } catch {
    throw new Error("The server did not answer. Is it still running?");
  }
  const unreadable = { error: `The server answered with status ${response.status}.` };
  const answer = await response.json().catch(() => unreadable);
  signal.throwIfAborted();
  if (answer.error) throw new Error(answer.error.replace(/^instances\[0\]: /, ""));
  return { ...answer, truncated: response.headers.has("Truncated-Rows") };
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function showAnswer({ predictions, truncated }) {
  const { label, classes, probabilities } = predictions[0];
  add(byId("answer"), "h2", { textContent: label });
  const table = add(byId("answer"), "table");
  classes.forEach((name, i) => {
    const share = `${(100 * probabilities[i]).toFixed(1)}%`;
    const row = add(table, "tr");
    add(row, "th", { textContent: name, scope: "row" });
    add(add(row, "td"), "div", { className: "bar" }).style.setProperty("--share", share);
    add(row, "td", { textContent: share });
  });
  if (truncated) {
    const textContent = "The pair is too long for the model, which read only part of it.";
    add(byId("answer"), "p", { className: "error", textContent });
  }
}

async function showExplanation(row, sentences, signal) {
  const limit = Number(form.dataset.maxExplained);
  if (sentences.some((sentence) => [...sentence].length > limit)) {
    byId("status").textContent = `Only sentences of up to ${limit} characters are explained.`;
    return;
  }
  byId("status").textContent = "Explaining…";
  try {
    const { html, notices } = await post("explain", row, signal);
    const srcdoc = html + byId("frame-additions").innerHTML;
    add(byId("explanation"), "iframe", { title: "Explanation", sandbox: "allow-scripts", srcdoc });
    byId("status").textContent = notices.join(" ");
  } catch (error) {
    if (!signal.aborted) byId("status").textContent = `There is no explanation. ${error.message}`;
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  clearResults();
  const { signal } = current;
  byId("status").textContent = "Predicting…";
  const fields = [...form.querySelectorAll("textarea")];
  const row = Object.fromEntries(fields.map((field) => [field.id, field.value]));
  const sentences = Object.values(row);
  try {
    if (photoInput) row.image = { b64: await photo };
    const path = `v1/models/${form.dataset.model}:predict`;
    showAnswer(await post(path, { instances: [row] }, signal));
  } catch (error) {
    if (signal.aborted) return;
    byId("status").textContent = "";
    byId("error").textContent = error.message;
    return;
  }
  byId("answer").scrollIntoView({ block: "nearest" });
  await showExplanation(row, sentences, signal);
});

for (const field of form.querySelectorAll("textarea")) {
  field.addEventListener("keydown", (event) => {
    // In an input method for Chinese or Japanese, Enter confirms a word.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
}

addEventListener("message", (event) => {
  const frame = document.querySelector("iframe");
  if (event.source === frame?.contentWindow) frame.style.height = `${Number(event.data) + 1}px`;
});

function readPhoto(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      if (photoInput.files[0] === file) byId("preview").src = reader.result;
      resolve(reader.result.split(",")[1]);
    };
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

function photoChanged() {
  clearResults();
  // Base64 turns three bytes into four.
  const limit = 0.75 * Number(form.dataset.maxBytes);
  let file = photoInput.files[0];
  if (file && (file.size > limit || !file.size)) {
    const problem = file.size ? `over the limit of ${+(limit / 2 ** 20).toFixed(2)} MB` : "empty";
    byId("error").textContent = `${file.name} is ${problem}.`;
    photoInput.value = "";
    file = undefined;
  }
  byId("preview").hidden = true;
  byId("preview").removeAttribute("src");
  byId("remove").hidden = !file;
  byId("drop-hint").hidden = Boolean(file);
  photo = file ? readPhoto(file) : Promise.resolve("");
}

function takePhoto(event, files) {
  if (!files.length) return;
  event.preventDefault();
  const first = new DataTransfer();
  first.items.add(files[0]);
  photoInput.files = first.files;
  photoChanged();
}

if (photoInput) {
  const highlight = (dragging) => byId("drop-area").classList.toggle("dragging", dragging);
  photoInput.addEventListener("change", photoChanged);
  byId("preview").addEventListener("load", () => (byId("preview").hidden = false));
  byId("remove").addEventListener("click", () => {
    photoInput.value = "";
    photoChanged();
    photoInput.focus();
  });
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    takePhoto(event, event.dataTransfer.files);
  });
  addEventListener("paste", (event) => {
    // Word processors copy text together with a picture of it.
    const isText = event.clipboardData.types.includes("text/plain");
    if (!(isText && event.target.matches("textarea"))) takePhoto(event, event.clipboardData.files);
  });
  photoChanged(); // A browser may restore the chosen file when the page is reloaded.
}
