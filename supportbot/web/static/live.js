// Keeps each [data-live] element current by fetching the page again. Its value is the seconds between fetches.
const live = [...document.querySelectorAll("[data-live]")];
const shown = new Map();
const pageAddress = location.pathname.replace(/\/(takeover|reply|template|again|handback|resolve)$/, "") + location.search;
// The form token is signed afresh for every page, so it is no sign of change.
const contentOf = (element) => element.innerHTML.replace(/name="csrf_token" value="[^"]*"/g, "");

function scrollToEnd(element) {
  element.scrollTop = element.scrollHeight;
}

async function refresh() {
  const response = await fetch(pageAddress);
  if (!response.ok || response.redirected) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const element of live) {
    const fresh = page.getElementById(element.id);
    if (!fresh || contentOf(fresh) === shown.get(element)) continue;
    const wasAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 60;
    shown.set(element, contentOf(fresh));
    element.replaceChildren(...fresh.childNodes);
    if (wasAtEnd) scrollToEnd(element);
  }
}

async function keepRefreshing() {
  if (!document.hidden) await refresh().catch(() => {}); // offline for now; the next round tries again
  setTimeout(keepRefreshing, 1000 * live[0].dataset.live);
}

for (const element of live) {
  shown.set(element, contentOf(element));
  scrollToEnd(element);
}
if (live.length) setTimeout(keepRefreshing, 700);

for (const form of document.querySelectorAll("[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}
