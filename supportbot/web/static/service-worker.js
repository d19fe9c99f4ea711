// Shows what is pushed, opens its ticket, and has a page for when there is no connection. It keeps no customer's data.
const CACHE = "offline";
const OFFLINE = "/offline";
const STYLES = ["style", "controls", "inbox", "thread", "report", "sheet", "errands", "dark"].map((name) => `/static/${name}.css`);

// It does not skip waiting: Chromium can lose a navigation that is under way while one worker takes over from another.
// The older one goes on, and serves the page that this one has stored.
async function store() {
  const cache = await caches.open(CACHE);
  await cache.put(OFFLINE, await fetch(OFFLINE + location.search)); // which names the language
  await cache.addAll(STYLES);
}

addEventListener("install", (event) => event.waitUntil(store()));
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode === "navigate" && request.method === "GET") {
    event.respondWith(fetch(request).catch(() => caches.match(OFFLINE, { ignoreVary: true })));
  } else if (request.destination === "style") {
    event.respondWith(fetch(request).catch(() => caches.match(request, { ignoreVary: true })));
  }
});

addEventListener("push", (event) => {
  const alert = event.data.json();
  const options = { body: alert.text, tag: alert.tag ?? `ticket ${alert.ticket}`, renotify: true, data: alert.address, icon: "/static/icon-192.png" };
  event.waitUntil(registration.showNotification(alert.title, options));
});

async function open(address) {
  const [window] = await clients.matchAll({ type: "window" });
  return window ? (await window.focus()).navigate(address) : clients.openWindow(address);
}

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});
