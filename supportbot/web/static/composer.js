// The reply and note boxes: typed text outlives a refresh until the server has confirmed it.
const reply = document.getElementById("reply");
const confirmed = new URLSearchParams(location.search).get("sent");
const KEPT_FIELDS = ["text", "request_key", "suggestion"];

function keep(form) {
  const values = KEPT_FIELDS.filter((name) => form.elements[name]).map((name) => [name, form.elements[name].value]);
  sessionStorage.setItem(form.dataset.keep, JSON.stringify(Object.fromEntries(values)));
}

function restore(form) {
  const kept = JSON.parse(sessionStorage.getItem(form.dataset.keep));
  if (form.elements.text.value) keep(form); // the server refused it, and has shown it again
  else if (kept?.request_key === confirmed) sessionStorage.removeItem(form.dataset.keep);
  else if (kept?.text) {
    for (const [name, value] of Object.entries(kept)) form.elements[name].value = value;
    document.getElementById(`writing-${form.id}`).checked = true;
  }
}

function insert(text, suggestion) {
  const box = reply.elements.text;
  document.getElementById("writing-reply").checked = true;
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  if (suggestion) reply.elements.suggestion.value = suggestion;
  box.focus();
  keep(reply);
}

for (const form of [...document.querySelectorAll("[data-keep]")].reverse()) {
  restore(form);
  form.addEventListener("input", () => {
    if (form.elements.suggestion && !form.elements.text.value) form.elements.suggestion.value = "";
    keep(form);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.querySelector("button")?.click();
  });
}

document.addEventListener("click", (event) => {
  const offer = event.target.closest("[data-insert]");
  if (offer) insert(offer.dataset.insert, offer.dataset.suggestion);
});

reply?.addEventListener("change", ({ target }) => {
  if (target.matches("[data-saved]")) {
    insert(target.value);
    target.value = "";
  } else if (target.files) {
    reply.querySelector("output").textContent = [...target.files].map((file) => file.name).join(", ");
  }
});

export const isTyping = () => Boolean(reply?.elements.text.value);
