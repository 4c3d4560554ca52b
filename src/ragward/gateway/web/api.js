// Calls to the gateway.

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

const UNREACHABLE = "The gateway cannot be reached. Check your connection and try again.";

/** Calls as one user: by the session cookie and its `csrfToken`, or by a bearer `token`. */
export class Api {
  #headers = {};

  constructor({ csrfToken, token } = {}) {
    if (csrfToken) this.#headers["X-CSRF-Token"] = csrfToken;
    if (token) this.#headers.Authorization = `Bearer ${token}`;
  }

  get(path) {
    return this.json("GET", path);
  }

  post(path, body) {
    return this.json("POST", path, body);
  }

  async json(method, path, body) {
    const text = await (await this.fetch(method, path, body)).text();
    return text ? JSON.parse(text) : null;
  }

  /** The response, or an ApiError that carries the gateway's own explanation. */
  async fetch(method, path, body, accept = "application/json") {
    const headers = { ...this.#headers, Accept: accept, ...(body && { "Content-Type": "application/json" }) };
    const options = { method, headers, body: body && JSON.stringify(body), cache: "no-store" };
    const response = await fetch(path, options).catch(() => Promise.reject(new ApiError(UNREACHABLE)));
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw new ApiError(problem.detail ?? `The gateway answered ${response.status}. Try again.`, response.status);
  }

  /** Post, and yield each server-sent event as `[name, data]`. */
  async *events(path, body) {
    const response = await this.fetch("POST", path, body, "text/event-stream");
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    for (;;) {
      const { value, done } = await reader.read().catch(() => Promise.reject(new ApiError(UNREACHABLE)));
      if (done) return;
      const blocks = (pending + value).split(/\r?\n\r?\n/);
      pending = blocks.pop();
      for (const block of blocks) {
        const data = field(block, "data");
        if (data) yield [field(block, "event"), JSON.parse(data)];
      }
    }
  }
}

function field(block, name) {
  const lines = block.split(/\r?\n/).filter((line) => line.startsWith(`${name}:`));
  return lines.map((line) => line.slice(name.length + 1).trim()).join("\n");
}
