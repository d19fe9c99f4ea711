// The reply and note boxes. What is typed or attached stays with its ticket until it is sent.
import { discard, isLeaving, send, unsent } from "./unsent.js";

const LARGEST_UPLOAD = 20 * 2 ** 20;
const filesByTicket = new Map();
const takenBack = new Set();
const byId = (id) => document.getElementById(id);
const openTicket = () => byId("ticket-pane")?.dataset.ticket;
const files = () => filesByTicket.get(openTicket()) ?? [];
const draftKey = (form) => `${form.id} ${openTicket()} ${document.body.dataset.staff}`;
const say = (text) => (byId("composer-says").textContent = text);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
const newKey = () => crypto.getRandomValues(new Uint32Array(3)).join("");

function keepDraft(form) {
  const { text, suggestion } = form.elements;
  const names = form.id === "reply" ? files().map((file) => file.name) : [];
  sessionStorage.setItem(draftKey(form), JSON.stringify({ text: text.value, suggestion: suggestion?.value, names }));
}

function restoreDraft(form) {
  const { text, suggestion, names } = JSON.parse(sessionStorage.getItem(draftKey(form))) ?? { names: [] };
  const isLost = names.length > 0 && files().length === 0; // in a reload; a page cannot choose files
  if (isLost) say(`${form.closest(".composer").dataset.attachAgain}: ${names.join(", ")}`);
  if (!text || form.elements.text.value) return;
  form.elements.text.value = text;
  if (suggestion) form.elements.suggestion.value = suggestion;
  byId(`writing-${form.id}`).checked = true;
}

function previewOf(file) {
  const item = fromTemplate("chosen-file");
  const picture = item.querySelector("img");
  if (/^image\/(jpeg|png|webp|gif)$/.test(file.type)) {
    picture.src = URL.createObjectURL(file);
    picture.onload = () => URL.revokeObjectURL(picture.src);
  } else picture.remove();
  item.querySelector("span").textContent = file.name;
  item.querySelector("button").onclick = () => setFiles(files().filter((other) => other !== file));
  return item;
}

function setFiles(chosen) {
  filesByTicket.set(openTicket(), chosen);
  byId("chosen").replaceChildren(...chosen.map(previewOf));
  keepDraft(byId("reply"));
}

function attach(added) {
  const all = [...files(), ...added];
  const isTooLarge = all.reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD;
  say(isTooLarge ? byId("reply").closest(".composer").dataset.tooLarge : "");
  if (!isTooLarge) setFiles(all);
}

function insert(form, text, suggestion) {
  const box = form.elements.text;
  const gap = /\S$/.test(box.value.slice(0, box.selectionStart)) ? " " : "";
  byId(`writing-${form.id}`).checked = true;
  box.setRangeText(gap + text, box.selectionStart, box.selectionEnd, "end");
  if (suggestion) form.elements.suggestion.value = suggestion;
  keepDraft(form);
  setTimeout(() => box.focus()); // after the list of saved replies has closed
}

function submit(form, button) {
  const chosen = form.id === "reply" ? files() : [];
  if (!form.elements.text.value.trim() && !chosen.length && button?.id !== "send-template") return;
  const typed = [...new FormData(form)].filter(([name]) => name !== "files");
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const sentFiles = button?.id === "send-template" ? [] : chosen; // they must wait until the window is open
  send({ ticket: openTicket(), form: form.id, address, fields: [...typed, ...sentFiles.map((file) => ["files", file])] });
  form.elements.text.value = "";
  form.elements.request_key.value = newKey();
  if (form.elements.suggestion) form.elements.suggestion.value = "";
  if (sentFiles.length) setFiles([]);
  keepDraft(form);
  say("");
  document.querySelector(".thread").scrollTop = 0; // it is laid out from its end
}

async function takeBack(entry) {
  if (takenBack.has(entry.id)) return; // a double tap must not put the text in twice
  takenBack.add(entry.id);
  const fields = (name) => entry.fields.filter(([each]) => each === name).map(([, value]) => value);
  insert(byId(entry.form), fields("text")[0]);
  attach(fields("files"));
  say(entry.refusal ?? "");
  await discard(entry);
}

function bubbleOf(entry) {
  const bubble = fromTemplate("unsent-reply");
  const shown = entry.fields.filter(([name]) => name === "text" || name === "files");
  bubble.querySelector("p").textContent = shown.map(([, value]) => value.name ?? value).join("\n");
  bubble.querySelector("button").disabled = isLeaving(entry);
  bubble.querySelector("button").onclick = () => isLeaving(entry) || takeBack(entry).then(showUnsent);
  return bubble;
}

async function showUnsent() {
  const entries = (await unsent()).filter((entry) => entry.ticket === openTicket());
  if (!byId("reply")) return;
  for (const entry of entries.filter((each) => each.refusal !== undefined)) await takeBack(entry);
  byId("unsent").replaceChildren(...entries.filter((each) => each.refusal === undefined).map(bubbleOf));
}

// Call each time that a ticket is put into the page.
export function startComposer() {
  const reply = byId("reply");
  if (!reply) return;
  byId("chosen").replaceChildren(...files().map(previewOf));
  for (const form of [reply, byId("note")]) {
    restoreDraft(form);
    form.addEventListener("input", () => {
      if (!reply.elements.text.value) reply.elements.suggestion.value = "";
      keepDraft(form);
    });
    form.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing && (event.ctrlKey || event.metaKey)) form.querySelector("button").click();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      submit(form, event.submitter);
    });
  }
  reply.addEventListener("paste", (event) => event.clipboardData.files.length && attach([...event.clipboardData.files]));
  byId("files").addEventListener("change", ({ target }) => {
    attach([...target.files]);
    target.value = "";
  });
  showUnsent();
}

document.addEventListener("click", (event) => {
  const offer = event.target.closest("[data-insert]");
  if (offer) insert(byId("reply"), offer.dataset.insert, offer.dataset.suggestion);
});
for (const name of ["sent", "refused", "delayed"]) document.addEventListener(name, showUnsent);
