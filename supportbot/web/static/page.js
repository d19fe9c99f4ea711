// Loaded by every dashboard page.
import "./live.js";
import "./pulse.js";

const each = (selector, act) => document.querySelectorAll(selector).forEach(act);

each("[data-confirm]", (form) =>
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault()),
);
each("[data-sign-out]", (form) => form.addEventListener("submit", () => sessionStorage.clear()));
each("[data-print]", (button) => button.addEventListener("click", () => print()));
if (matchMedia("(min-width: 64rem)").matches) each("[data-open-when-wide]", (panel) => (panel.open = true));

function moveInQueue(step) {
  const rows = [...document.querySelectorAll("a.row")];
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

document.addEventListener("keydown", (event) => {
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
