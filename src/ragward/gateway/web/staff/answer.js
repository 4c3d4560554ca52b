// One answer: its text, what was left out and why, its sources and the reader's rating.

import { badge, el, errorNotice, fill, icon, notice } from "../dom.js";
import { forgetHeld, rememberHeld } from "./held.js";
import { translator } from "./messages.js";
import { entityName, prose } from "./prose.js";
import { citationMark, sourceList } from "./sources.js";

const OUTCOMES = {
  answered: ["good", "check", "Checked"],
  trimmed: ["warn", "alert", "Trimmed"],
  no_answer: [null, "info", "No answer"],
  refused: ["bad", "lock", "Refused"],
  held: ["info", "clock", "Held for review"],
};

function statusOf({ outcome, faithfulness }, wasHeld) {
  if (outcome === "answered" && wasHeld) return ["info", "check", "Reviewed"];
  if (outcome === "answered" && !faithfulness.faithful) return ["warn", "alert", "Partly unsupported"];
  return OUTCOMES[outcome];
}

export class AnswerCard {
  #asker;
  #citations = [];
  #say = translator("en");
  #status = el("span");
  #text = el("p.text.prose");
  #details = el("div.stack.details");

  constructor(asker) {
    this.#asker = asker;
    const header = el("header.row", asker.title !== null && asker.label(), this.#status);
    const attributes = { "aria-label": `Answer for ${asker.name}`, "aria-live": "polite" };
    this.element = el("article.card.answer", attributes, header, this.#text, this.#details);
  }

  showWaiting() {
    this.#citations = [];
    this.#show(badge(null, el("span.pulse"), "Searching and checking"), null, null);
    this.element.setAttribute("aria-busy", "true");
  }

  addSentence({ text, citations }) {
    this.#citations.push(...citations);
    this.#text.append(el("span.arriving", this.#prose(text)));
  }

  showResult(result, wasHeld = false) {
    const { api } = this.#asker;
    const { outcome, citations } = result;
    const say = (this.#say = translator(result.language));
    const [tone, iconName, label] = statusOf(result, wasHeld);
    // A greeting is answered too, but there is nothing in it to check.
    const status = (outcome !== "answered" || citations.length > 0) && badge(tone, icon(iconName), say(label));
    this.#citations = citations;
    (outcome === "held" ? rememberHeld : forgetHeld)(this.#asker, result.request_id);
    this.#show(status, this.#prose(result.answer), [
      result.notice && notice(tone === "good" ? "info" : tone, "info", result.notice),
      maskingNotice(result, say),
      citations.length > 0 && sourceList(api, citations, say),
      outcome === "held" ? this.#button(say("Check again"), () => this.collect(result.request_id)) : footer(api, result, say),
    ]);
  }

  showError(error, retry) {
    const signedOut = error.status === 401;
    const action = signedOut ? this.#button("Sign in again", () => location.reload()) : retry && this.#button("Try again", retry);
    this.#show(badge("bad", "Failed"), null, [errorNotice(error), action]);
  }

  /** Fetch an answer that was held for review. */
  async collect(requestId) {
    this.showWaiting();
    try {
      this.showResult(await this.#asker.api.get(`/v1/answers/${encodeURIComponent(requestId)}`), true);
    } catch (error) {
      if (error.status === 404) forgetHeld(this.#asker, requestId);
      this.showError(error, error.status !== 404 && (() => this.collect(requestId)));
    }
  }

  #prose(text) {
    return prose(text, (number) => {
      const citation = this.#citations.find((candidate) => candidate.number === number);
      return citation && citationMark(this.#asker.api, citation, this.#say);
    });
  }

  #show(status, text, details) {
    fill(this.#status, status);
    fill(this.#text, text);
    fill(this.#details, details);
    this.element.removeAttribute("aria-busy");
  }

  #button(label, onclick) {
    return el("div", el("button.button", { onclick }, label));
  }
}

function maskingNotice({ masked, answerer }, say) {
  const counted = ([type, count]) => say(entityName(type)) + (count > 1 ? ` (${count})` : "");
  const listed = (counts) => Object.entries(counts).map(counted).join(", ");
  const lines = [
    [masked.withheld, "Masked, as your role may not see it: {values}."],
    [answerer === "extractive" ? {} : masked.replaced, "Kept from the model: {values}."],
  ].flatMap(([counts, why]) => (listed(counts) ? el("p", say(why, { values: listed(counts) })) : []));
  return lines.length > 0 && notice(null, "lock", lines);
}

function footer(api, { request_id, answerer, citations }, say) {
  const outcome = el("span", { role: "status" });
  const buttons = [["up", say("Helpful")], ["down", say("Not helpful")]].map(([rating, label]) => {
    const onclick = () => rate(button, rating);
    const button = el("button.button.quiet", { "aria-label": label, title: label, "aria-pressed": "false", onclick }, icon(rating));
    return button;
  });

  async function rate(pressed, rating) {
    try {
      await api.post("/v1/feedback", { request_id, rating });
      for (const button of buttons) button.setAttribute("aria-pressed", button === pressed);
      fill(outcome, say("Thank you"));
    } catch (error) {
      fill(outcome, `Not saved. ${error.message}`);
    }
  }

  const name = answerer?.replace("llm:", "");
  const author = citations.length > 0 && say(answerer === "extractive" ? "Quoted from the sources" : "Written by the model {name}", { name });
  const reference = el("span.reference", { title: "The request's id in the audit log" }, request_id);
  return el("footer.row.muted.small", el("div.about", author, reference), outcome, buttons);
}
