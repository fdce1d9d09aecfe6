const byId = (id) => document.getElementById(id);
// A proxy may serve the page under a prefix, with or without a closing slash.
const base = location.origin + location.pathname.replace(/\/?$/, "/");
byId("docs").href = `${base}docs`;

function add(parent, tag, textContent = "", properties = {}) {
  const element = Object.assign(document.createElement(tag), { textContent }, properties);
  return parent.appendChild(element);
}

async function post(path, content, signal) {
  let response;
  try {
    response = await fetch(base + path, { method: "POST", body: JSON.stringify(content), signal });
  } catch {
    throw new Error("The server did not answer. Is it still running?");
  }
  const unreadable = { error: `The server answered with status ${response.status}.` };
  const answer = await response.json().catch(() => unreadable);
  signal.throwIfAborted();
  if (answer.error) throw new Error(answer.error.replace(/^instances\[0\]: /, ""));
  return { ...answer, headers: response.headers };
}

// A form with its messages and results. Submitting it calls `ask(signal)`, and the signal aborts
// once the answer is no longer wanted, so that the server drops the work.
class Panel {
  constructor(id, ask) {
    const find = (selector) => byId(id).querySelector(selector);
    [this.form, this.results] = [find("form"), find(".results")];
    [this.alert, this.status] = [find("[role=alert]"), find("[role=status]")];
    this.request = new AbortController();
    this.form.addEventListener("input", () => this.outdate());
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.submit(ask);
    });
  }

  async submit(ask) {
    for (const field of this.form.querySelectorAll("textarea[required]")) {
      if (!field.value.trim()) field.value = "";
    }
    if (!this.form.reportValidity()) return;
    for (const part of this.results.children) part.replaceChildren();
    this.outdate();
    const { signal } = this.request;
    try {
      await ask(signal);
    } catch (error) {
      if (!signal.aborted) this.fail(error.message);
    }
  }

  outdate() {
    this.request.abort();
    this.request = new AbortController();
    const hasAnswer = this.results.firstElementChild.hasChildNodes();
    this.results.classList.toggle("stale", hasAnswer);
    this.status.textContent = hasAnswer ? "This answer is for what the form held before." : "";
    this.alert.textContent = "";
  }

  fail(message) {
    this.status.textContent = "";
    this.alert.textContent = message;
    this.alert.scrollIntoView({ block: "nearest" });
  }
}
