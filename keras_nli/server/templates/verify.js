const VERDICTS = ["contradicted", "unsupported", "supported"];

const verifying = new Panel("verify-panel", async (signal) => {
  verifying.status.textContent = "Verifying…";
  const request = {
    claims: [byId("claim").value],
    document: byId("document").value,
    question: byId("question").value.trim() || null,
  };
  const { results, notices } = await post("verify", request, signal);
  verifying.status.textContent = "";
  showVerdicts(results[0], notices);
});

function showVerdicts({ supported, checked, sentences, skipped }, notices) {
  const parent = byId("verdicts");
  const outcome = supported ? "Supported" : "Not supported";
  const heading = add(parent, "h2", checked ? outcome : "Nothing to check");
  const passed = sentences.filter(({ verdict }) => verdict === "supported").length;
  if (checked) add(parent, "p", `Supported sentences: ${passed} of ${checked}.`);
  for (const notice of notices) add(parent, "p", notice, { className: "error" });
  for (const verdict of VERDICTS) {
    for (const sentence of sentences) if (sentence.verdict === verdict) showSentence(sentence);
  }
  for (const text of skipped) {
    const card = add(parent, "article");
    add(card, "p", "skipped, since it claims nothing", { className: "note" });
    add(card, "p", text, { dir: "auto" });
  }
  heading.scrollIntoView({ block: "start" });
}

function showSentence({ text, read_as, score, verdict, evidence }) {
  const card = add(byId("verdicts"), "article", "", { className: verdict });
  const summary = add(card, "p", "", { className: "note" });
  add(summary, "strong", verdict);
  summary.append(`, score ${score.toFixed(2)}`);
  add(card, "p", text, { dir: "auto" });
  if (read_as) add(add(card, "p", "Read as: ", { className: "note" }), "bdi", read_as);
  if (!evidence.length) return;
  const details = add(card, "details", "", { open: verdict !== "supported" });
  add(details, "summary", "What the model read", { className: "note" });
  for (const passage of evidence) {
    add(details, "blockquote", passage.read_as ?? passage.text, { dir: "auto" });
  }
}

function showPanel() {
  const chosen = location.hash === "#verify" ? "#verify" : "#pair";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === chosen;
    document.querySelector(`${link.hash}-panel`).hidden = link.hash !== chosen;
  }
}

addEventListener("hashchange", showPanel);
showPanel();
