// Who is asking: the signed-in user, or the demo's people.

import { ApiError } from "../api.js";
import { el } from "../dom.js";
import { AnswerCard } from "./answer.js";

const QUESTIONS_REMEMBERED = 3;
const MOST_SIDE_BY_SIDE = 3;

export class Asker {
  #answered = []; // earlier questions, by which the gateway understands a follow-up

  /** Only the demo's people have a `title`. */
  constructor(api, { user, name, title = null }) {
    Object.assign(this, { api, user, name, title });
  }

  /** The card in which the answer will appear. */
  ask(question, followsOn) {
    if (!followsOn) this.#answered = [];
    const card = new AnswerCard(this);
    const attempt = () => {
      card.showWaiting();
      this.#stream(question, card).catch((error) => card.showError(error, attempt));
    };
    attempt();
    return card.element;
  }

  /** The demo person's initial, name and title. */
  label() {
    const initial = el("span.avatar", { "aria-hidden": "true" }, [...this.name][0]);
    return [initial, el("span.who", el("strong", this.name), " ", el("span.muted.small", this.title))];
  }

  async #stream(question, card) {
    const history = this.#answered.slice(-QUESTIONS_REMEMBERED).map((content) => ({ role: "user", content }));
    for await (const [name, data] of this.api.events("/v1/query", { question, history })) {
      if (name === "error") throw new ApiError(data.detail, data.status);
      if (name === "sentence") card.addSentence(data);
      if (name === "result") {
        if (data.citations.length > 0) this.#answered.push(question);
        return card.showResult(data);
      }
    }
    throw new ApiError("The answer was cut off.");
  }
}

export class RoleSwitcher {
  #buttons = new Map();

  constructor(askers, onChange) {
    this.chosen = askers.slice(0, 2);
    for (const asker of askers) {
      const onclick = () => {
        this.#toggle(asker);
        onChange(this.chosen);
      };
      this.#buttons.set(asker, el("button.persona", { onclick }, asker.label()));
    }
    const heading = el("span.eyebrow", { "aria-hidden": "true" }, "Ask as");
    this.element = el("div.switcher", { role: "group", "aria-label": "Ask as" }, heading, [...this.#buttons.values()]);
    this.#draw();
  }

  #toggle(asker) {
    if (!this.chosen.includes(asker)) this.chosen = [...this.chosen, asker].slice(-MOST_SIDE_BY_SIDE);
    else if (this.chosen.length > 1) this.chosen = this.chosen.filter((other) => other !== asker);
    this.#draw();
  }

  #draw() {
    for (const [asker, button] of this.#buttons) button.setAttribute("aria-pressed", this.chosen.includes(asker));
  }
}
