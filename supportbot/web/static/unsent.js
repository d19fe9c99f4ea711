// Replies and notes wait in this browser's own database until the server has them, so none is lost with the signal.
// Each carries a key by which the server knows a repeat.
import { postWithLeave } from "./server.js";

const STORE = "unsent";
const RETRY_MS = 5000;
const SLOW_MS = 1000;
const staff = document.body.dataset.staff;
const requested = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
const opening = indexedDB.open("supportbot");
opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "id", autoIncrement: true });
const database = requested(opening);
const inStore = async (act) => requested(act((await database).transaction(STORE, "readwrite").objectStore(STORE)));
const announce = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));
let sending = Promise.resolve();
let leavingId = null;

export const unsent = async () => (await inStore((store) => store.getAll())).filter((entry) => entry.staff === staff);
export const discard = (entry) => inStore((store) => store.delete(entry.id));
export const isLeaving = (entry) => entry.id === leavingId;
const nextToSend = async () => (await unsent()).find((entry) => entry.refusal === undefined);

// An entry has a ticket, a form's id, an address and its fields.
export async function send(entry) {
  await inStore((store) => store.add({ ...entry, staff }));
  if (leavingId) announce("delayed");
  flush();
}

// On a weak signal, staff must see where their words have gone.
async function attempt(entry) {
  const slow = setTimeout(announce, SLOW_MS, "delayed");
  leavingId = entry.id;
  try {
    return await postWithLeave(entry.address, entry.fields);
  } finally {
    clearTimeout(slow);
    leavingId = null;
  }
}

// One that the server refuses stays, with the reason, until its ticket is opened and the text is back in the box.
async function sendInOrder() {
  for (let entry = await nextToSend(); entry; entry = await nextToSend()) {
    const answer = await attempt(entry);
    if (answer.ok) await discard(entry);
    else await inStore((store) => store.put({ ...entry, refusal: answer.error ?? "" }));
    announce(answer.ok ? "sent" : "refused", { ...entry, refusal: answer.error });
  }
}

function flush() {
  sending = sending.then(sendInOrder).catch(() => announce("delayed"));
}

if (staff) {
  flush();
  addEventListener("online", flush);
  setInterval(flush, RETRY_MS);
}
