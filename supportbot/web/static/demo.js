// The server stops while the demo changes business, so the page stays as it is until the next one answers.
const ASK_EVERY_MS = 1000;
const form = document.getElementById("businesses");

async function isServing(business) {
  const response = await fetch(form.action).catch(() => null);
  // Someone whose sign-in was not carried over is redirected, and the reload then asks them for it.
  return response?.ok && (response.redirected || (await response.json()).business === business);
}

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  for (const button of form.querySelectorAll("button")) button.disabled = true;
  document.getElementById("switching").hidden = false;
  document.body.classList.add("switching");
  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  const isRefused = response && !response.ok;
  while (!isRefused && !(await isServing(body.get("business")))) {
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
  }
  location.reload();
});
