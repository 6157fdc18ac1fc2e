// Answers wait here, and in the browser's storage, until the server has acknowledged them.

import { backoff, call, setup, timestamp } from "./server.js";

// site.js looks for these names too, to warn someone who signs out.
const PREFIX = `tiebreak/${setup.owner}/answer/`;
const BATCH = 50;

// crypto.randomUUID exists only on HTTPS and localhost.
function newKey() {
  const digits = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  return digits.join("").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** Gives undefined where the browser's storage is full or turned off. */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function storedAnswers(storage) {
  const names = Object.keys(storage).filter((name) => name.startsWith(PREFIX));
  return names.map((name) => JSON.parse(storage[name])).sort((a, b) => a.given_at.localeCompare(b.given_at));
}

export class Outbox {
  waiting = withStorage(storedAnswers) ?? [];
  // They stay in storage, and are tried again on the next visit.
  refused = [];
  failure = null;
  #failures = 0;
  #sending = false;
  #oneAtATime = false;
  #retry;
  #onlyInMemory = false;

  constructor({ onChange, onMayHaveLapsed, onAnsweredElsewhere }) {
    Object.assign(this, { onChange, onMayHaveLapsed });
    addEventListener("online", () => this.send());
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(PREFIX) && newValue) onAnsweredElsewhere(JSON.parse(newValue).assignment);
    });
    addEventListener("beforeunload", (event) => {
      if (this.#onlyInMemory && this.waiting.length) event.preventDefault();
    });
  }

  add(given) {
    const answer = { ...given, key: newKey(), given_at: timestamp() };
    // One entry for each answer, so that two tabs never overwrite one another's.
    const stored = withStorage((storage) => (storage[PREFIX + answer.key] = JSON.stringify(answer)));
    this.#onlyInMemory ||= !stored;
    this.waiting.push(answer);
    this.onChange();
    this.send();
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#retry);
    while (this.waiting.length && (await this.#sendBatch())) this.onChange();
    this.#sending = false;
    this.#oneAtATime = false;
    this.onChange();
  }

  discardRefused() {
    this.#forget(this.refused.splice(0).map(({ answer }) => answer));
    this.onChange();
  }

  /** Says whether to go on. */
  async #sendBatch() {
    const batch = this.waiting.slice(0, this.#oneAtATime ? 1 : BATCH);
    try {
      const { outdated } = await call(setup.judgments, batch);
      this.#forget(this.waiting.splice(0, batch.length));
      if (outdated.length || batch.some(({ choice }) => choice === "undo")) this.onMayHaveLapsed();
    } catch (failure) {
      if (failure.kind !== "refused") {
        if (failure.kind === "removed") this.onMayHaveLapsed();
        this.failure = failure;
        this.#retry = setTimeout(() => this.send(), backoff(this.#failures++));
        return false;
      }
      // A batch is refused as a whole, so find the answer at fault.
      if (batch.length > 1) this.#oneAtATime = true;
      else this.refused.push({ answer: this.waiting.shift(), reason: failure.message });
    }
    this.failure = null;
    this.#failures = 0;
    return true;
  }

  #forget(answers) {
    withStorage((storage) => answers.forEach(({ key }) => storage.removeItem(PREFIX + key)));
  }
}
