// Posts a form without leaving the page, and says what came of it.
const NOTICE_MS = 8000;
const LONGEST_POST_MS = 180_000; // enough for a large upload; a dead connection would otherwise hold up every later reply

// Gives { ok, error, done, ... }. It throws if the server was not reached, or the session has ended.
export async function post(address, fields = []) {
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  body.set("csrf_token", document.body.dataset.token);
  const signal = AbortSignal.timeout(LONGEST_POST_MS);
  const response = await fetch(address, { method: "POST", body, headers: { Accept: "application/json" }, signal });
  if (response.redirected || response.status >= 500) throw new Error(`${address} was not taken`);
  return { ok: response.ok, ...(await response.json()) };
}

// Replying on a colleague's ticket needs a yes first.
export async function postWithLeave(address, fields) {
  const answer = await post(address, fields);
  if (!answer.takes_from) return answer;
  if (!confirm(answer.error)) return { ok: false };
  return post(address, [...fields.filter(([name]) => name !== "takes_from"), ["takes_from", answer.takes_from]]);
}

// It takes its own room at the top, so that it never covers a control.
export function toast(text, { kind = "", address = "" } = {}) {
  const notice = Object.assign(document.createElement(address ? "a" : "p"), { textContent: text, className: kind });
  if (address) notice.href = address;
  document.getElementById("toast").replaceChildren(notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
  return notice;
}
