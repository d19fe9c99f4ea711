// The reply and note boxes: typed text outlives a refresh until the server has it.
const LARGEST_UPLOAD = 20 * 2 ** 20;
const KEPT_FIELDS = ["text", "request_key", "suggestion"];
const composer = document.querySelector("[data-used-keys]");
const [reply, note] = ["reply", "note"].map((id) => document.getElementById(id));
const chosenFiles = (form) => [...(form.elements.files?.files ?? [])];
const say = (text) => (reply.querySelector("output").textContent = text);

function keep(form) {
  const values = KEPT_FIELDS.filter((name) => form.elements[name]).map((name) => [name, form.elements[name].value]);
  const files = chosenFiles(form).map((file) => file.name);
  sessionStorage.setItem(form.dataset.keep, JSON.stringify({ values: Object.fromEntries(values), files }));
}

function restore(form) {
  const { values, files } = JSON.parse(sessionStorage.getItem(form.dataset.keep)) ?? { values: {}, files: [] };
  if (composer.dataset.usedKeys.split(" ").includes(values.request_key)) return sessionStorage.removeItem(form.dataset.keep);
  if (files.length) say(`${composer.dataset.attachAgain}: ${files.join(", ")}`); // a page cannot choose files
  if (form.elements.text.value) return keep(form); // the server refused it, and has shown it again
  if (!values.text) return;
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  if (form === note) document.getElementById("writing-note").checked = true;
}

function insert(text, suggestion) {
  const box = reply.elements.text;
  const gap = /\S$/.test(box.value.slice(0, box.selectionStart)) ? " " : "";
  document.getElementById("writing-reply").checked = true;
  box.setRangeText(gap + text, box.selectionStart, box.selectionEnd, "end");
  if (suggestion) reply.elements.suggestion.value = suggestion;
  keep(reply);
  setTimeout(() => box.focus()); // after the list of saved replies has closed
}

function start() {
  for (const form of [reply, note]) {
    restore(form);
    form.addEventListener("input", () => {
      if (!reply.elements.text.value) reply.elements.suggestion.value = "";
      keep(form);
    });
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing || !(event.ctrlKey || event.metaKey)) return;
      form.querySelector("button:not([type=button])")?.click();
    });
  }
  document.addEventListener("click", (event) => {
    const offer = event.target.closest("[data-insert]");
    if (offer) insert(offer.dataset.insert, offer.dataset.suggestion);
  });
  reply.addEventListener("change", ({ target }) => {
    if (!target.files) return;
    const isTooLarge = chosenFiles(reply).reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD;
    if (isTooLarge) target.value = "";
    say(isTooLarge ? composer.dataset.tooLarge : chosenFiles(reply).map((file) => file.name).join(", "));
    keep(reply);
  });
}

if (composer) start();

export const isTyping = () => Boolean(reply?.elements.text.value);
