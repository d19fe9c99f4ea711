// Keeps each [data-live] element current by fetching the page again, or the address in its data-from.
// Its value is the seconds between fetches.
const regions = [...document.querySelectorAll("[data-live]")];
const asServed = new WeakMap();
// The form token is signed afresh for every page, so it is no sign of change.
const markupOf = (element) => element.outerHTML.replace(/name="csrf_token" value="[^"]*"/g, "");
const isAtEnd = (element) => element.scrollHeight - element.scrollTop - element.clientHeight < 60;

// A child that has not changed stays, and with it any focus, open panel, chosen file or playing voice note.
function patch(region, fresh) {
  const kept = new Map([...region.children].map((child) => [asServed.get(child), child]));
  const focusedId = region.contains(document.activeElement) && document.activeElement.closest("[id]").id;
  const children = [...fresh.children].map((child) => {
    const markup = markupOf(child);
    const same = kept.get(markup);
    kept.delete(markup);
    asServed.set(child, markup);
    return same ?? child;
  });
  for (const old of [...region.children]) if (!children.includes(old)) old.remove();
  children.forEach((child, place) => {
    if (region.children[place] !== child) region.insertBefore(child, region.children[place] ?? null);
  });
  if (focusedId && !region.contains(document.activeElement)) document.getElementById(focusedId)?.focus();
}

async function refresh() {
  const response = await fetch(regions[0].dataset.from ?? document.querySelector("main").dataset.address);
  if (!response.ok || response.redirected) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const following = regions.filter(isAtEnd);
  for (const region of regions) {
    const fresh = page.getElementById(region.id);
    if (fresh) patch(region, fresh);
  }
  for (const region of following) region.scrollTop = region.scrollHeight;
  return page.querySelector("[data-live]") === null;
}

async function keepRefreshing() {
  const isFinal = !document.hidden && (await refresh().catch(() => false)); // offline for now; the pulse says so
  if (!isFinal) setTimeout(keepRefreshing, 1000 * regions[0].dataset.live);
}

for (const region of regions) {
  for (const child of region.children) asServed.set(child, markupOf(child));
  region.scrollTop = region.scrollHeight;
}
if (regions.length) setTimeout(keepRefreshing, 700);
