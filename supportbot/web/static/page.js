// Loaded by every dashboard page.
import "./live.js";
import "./pulse.js";

const each = (selector, act) => document.querySelectorAll(selector).forEach(act);

const DOUBLE_TAP_MS = 4000;
const submittedAt = new WeakMap();

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  const isRepeat = event.target.method === "post" && Date.now() - (submittedAt.get(event.target) ?? 0) < DOUBLE_TAP_MS;
  if (isRepeat || (question && !confirm(question))) event.preventDefault();
  else submittedAt.set(event.target, Date.now());
});
// So that a refresh shows the page again, and does not repeat what was posted.
each("[data-posted]", (main) => history.replaceState(null, "", main.dataset.address));
each("[data-sign-out]", (form) => form.addEventListener("submit", () => sessionStorage.clear()));
each("[data-print]", (button) => button.addEventListener("click", () => print()));
if (matchMedia("(min-width: 64rem)").matches) each("[data-open-when-wide]", (panel) => (panel.open = true));

function moveInQueue(step) {
  const rows = [...document.querySelectorAll("a.row")];
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const isWriting = event.target.matches("input, textarea, select");
  if (isWriting && event.key === "Escape") event.target.blur();
  if (isWriting || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") moveInQueue(event.key === "j" ? 1 : -1);
  const target = [...document.querySelectorAll("[data-key]")].find((element) => element.dataset.key === event.key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("a")) target.click();
  else target.focus();
});
