// Says which ticket is open here, and announces customers who have begun to wait for a person.
import { isTyping } from "./composer.js";

const SECONDS = 5;
const { pulse, token } = document.body.dataset;
const openTicket = Number(document.querySelector("[data-ticket]")?.dataset.ticket ?? 0);
const title = document.title;
const permission = () => (window.isSecureContext && window.Notification?.permission) || "denied";

async function announce(alert) {
  const link = Object.assign(document.createElement("a"), { href: alert.address });
  link.textContent = `${alert.title} · ${alert.text}`;
  document.getElementById("toast").replaceChildren(link);
  setTimeout(() => link.remove(), 10_000);
  if (permission() !== "granted") return;
  // Android shows notifications only through a service worker.
  const registration = await navigator.serviceWorker.register(new URL("notifications.js", import.meta.url));
  const worker = registration.installing ?? registration.waiting;
  while (!registration.active) await new Promise((go) => worker.addEventListener("statechange", go, { once: true }));
  await registration.showNotification(alert.title, { body: alert.text, tag: alert.key, data: alert.address });
}

async function beat() {
  const body = new URLSearchParams({ csrf_token: token, ticket: document.hidden ? 0 : openTicket, typing: isTyping() });
  const { count, alerts } = await (await fetch(pulse, { method: "POST", body })).json();
  document.getElementById("waiting").textContent = count || "";
  document.title = count ? `(${count}) ${title}` : title;
  if (document.hidden && permission() !== "granted") return;
  // Shared by all tabs, so that only one announces it. The first visit announces nothing.
  const known = JSON.parse(localStorage.getItem("announced")) ?? alerts.map((alert) => alert.key);
  const fresh = alerts.filter((alert) => !known.includes(alert.key));
  localStorage.setItem("announced", JSON.stringify([...known, ...fresh.map((alert) => alert.key)].slice(-200)));
  const unseen = fresh.filter((alert) => document.hidden || alert.ticket !== openTicket);
  for (const alert of unseen.slice(0, 3).reverse()) announce(alert).catch(console.warn);
}

async function keepBeating() {
  document.getElementById("offline").hidden = await beat().then(() => true, () => false);
  setTimeout(keepBeating, 1000 * SECONDS);
}

function showPermission() {
  for (const part of document.querySelectorAll("[data-alerts]")) part.hidden = part.dataset.alerts !== permission();
}

for (const button of document.querySelectorAll("button[data-alerts]")) {
  button.addEventListener("click", () => Notification.requestPermission().then(showPermission));
}
showPermission();
if (pulse) keepBeating();
