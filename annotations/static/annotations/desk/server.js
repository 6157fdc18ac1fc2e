// Calls to the API, and the server's clock.

export const setup = JSON.parse(document.getElementById("setup").textContent);
const TIMEOUT_MS = 20000;

export class Failure extends Error {
  /** `kind` is "offline", "signed-out", "other-user" or "removed", which are worth retrying, or "refused". */
  constructor(kind, message = "") {
    super(message);
    this.kind = kind;
  }
}

// Read each time, since signing in again in another tab changes it.
function csrfToken() {
  const cookie = document.cookie.split("; ").find((one) => one.startsWith(`${setup.csrfCookie}=`));
  return cookie?.split("=")[1] ?? "";
}

export async function call(url, body) {
  let response, data;
  try {
    response = await fetch(url, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken(), "X-Desk-User": setup.user },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    data = await response.json();
  } catch {
    throw new Failure("offline");
  }
  if (response.ok) return data;
  if (data.error?.code === "other_user") throw new Failure("other-user");
  if (data.error?.code === "not_found") throw new Failure("removed");
  if ([401, 403].includes(response.status)) throw new Failure("signed-out");
  if (response.status >= 500 || response.status === 429) throw new Failure("offline");
  throw new Failure("refused", data.error?.message);
}

/** How long to wait after this many failures in a row. */
export const backoff = (failures) => Math.min(250 * 2 ** failures, 5000);

let clockOffset = 0;
let lastTime = 0;

export function setClock(serverTime) {
  clockOffset = Date.parse(serverTime) - Date.now();
}

/** The server's time, never the same twice, so that a correction is always later than what it corrects. */
export function timestamp() {
  lastTime = Math.max(Date.now() + clockOffset, lastTime + 1);
  return new Date(lastTime).toISOString();
}
