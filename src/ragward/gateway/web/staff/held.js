// Which answers wait for a reviewer. The browser keeps only their request ids and times, never any text.

const PREFIX = "ragward held";

function key(asker, requestId) {
  return `${PREFIX} ${encodeURIComponent(asker.user)} ${requestId}`;
}

export function rememberHeld(asker, requestId) {
  localStorage[key(asker, requestId)] ??= new Date().toISOString();
}

export function forgetHeld(asker, requestId) {
  localStorage.removeItem(key(asker, requestId));
}

/** `[requestId, askedAt]`, oldest first. */
export function heldFor(asker) {
  const start = key(asker, "");
  return Object.entries(localStorage)
    .filter(([name]) => name.startsWith(start))
    .map(([name, time]) => [name.slice(start.length), new Date(time)])
    .sort(([, one], [, other]) => one - other);
}
