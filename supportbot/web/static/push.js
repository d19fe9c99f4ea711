// Installs the service worker, and has this device pushed to once notifications are allowed.
import { post } from "./server.js";

export const permission = () => (window.isSecureContext && window.Notification?.permission) || "denied";
let isPushed = false;

// A device that is pushed to would otherwise ring twice.
export const notifiesByItself = () => permission() === "granted" && !isPushed;

async function subscribe() {
  const { pushManager } = await navigator.serviceWorker.ready;
  const { key } = await post("/push/key");
  const options = { userVisibleOnly: true, applicationServerKey: key };
  // It is refused while there is a subscription with another key, as after the shop is set up afresh.
  const subscription = await pushManager.subscribe(options).catch(async () => {
    await (await pushManager.getSubscription())?.unsubscribe();
    return pushManager.subscribe(options);
  });
  const { endpoint, keys } = subscription.toJSON();
  return (await post("/push", Object.entries({ endpoint, ...keys }))).ok;
}

function showState() {
  const state = isPushed ? "pushed" : permission();
  for (const part of document.querySelectorAll("[data-alerts]")) part.hidden = part.dataset.alerts !== state;
}

async function start() {
  showState();
  isPushed = permission() === "granted" && (await subscribe().catch(() => false));
  showState();
}

document.addEventListener("click", (event) => {
  if (event.target.closest("button[data-alerts]")) Notification.requestPermission().then(start);
});
document.addEventListener("refreshed", showState);
if (document.body.dataset.staff) {
  navigator.serviceWorker?.register(`/service-worker.js?lang=${document.documentElement.lang}`).catch(console.warn);
  start();
}
