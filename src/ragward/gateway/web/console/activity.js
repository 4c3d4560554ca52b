// Searching the log, and exporting what was found.

import { badge, el, errorNotice } from "../dom.js";
import {
  KINDS, OUTCOME_TONES, actorLink, address, choice, documentLink, field, heading, into, kindName, lookup,
  outcomeBadge, output, requestLink, save, table, tableRow, when, words,
} from "./parts.js";

const INTENTS = ["lookup", "summary", "smalltalk", "personal_data", "bulk_export", "credentials", "override"];
const COLUMNS = ["Time (UTC)", "Who", "What", "Outcome", "Documents"];
const LISTED_DOCUMENTS = 2;

export async function activityView(api, parameters) {
  const any = (options) => [["", "Any"], ...options];
  const spelt = (values) => any([...values].map((value) => [value, words(value)]));
  const form = lookup(
    "#activity",
    "Search",
    field("User", "user", parameters),
    field("Document id", "document", parameters),
    field("Request id", "request_id", parameters),
    choice("Kind", "kind", parameters, any(KINDS)),
    choice("Outcome", "outcome", parameters, spelt(OUTCOME_TONES.keys())),
    choice("Intent", "intent", parameters, spelt(INTENTS)),
    field("From (UTC)", "since", parameters, { type: "date" }),
    field("To (UTC)", "until", parameters, { type: "date" }),
  );
  form.classList.add("card", "filters");
  const results = await recordTable(api, parameters).catch(errorNotice);
  return [heading("Activity", "Every record, the newest first. Open one to follow its request."), form, el("section.card.stack", exports(api, parameters), results)];
}

/** The records that match, with a button for older ones. */
async function recordTable(api, parameters) {
  const fetchPage = (before = "") => api.get(address("/v1/audit", [...parameters, ["before", String(before)]]));
  let page = await fetchPage();
  const shown = table(COLUMNS, page.records.map(cells), "No record matches.");
  const problem = output();
  const onclick = into(problem, async () => {
    page = await fetchPage(page.before);
    shown.querySelector("tbody").append(...page.records.map(cells).map(tableRow));
    older.hidden = page.before == null;
  });
  const older = el("button.button", { hidden: page.before == null, onclick }, "Show older");
  return [shown, problem, older];
}

function cells({ time, actor, kind, request_id, outcome, intent, facts, documents, damaged }) {
  const ids = [...new Set(documents.map(({ id }) => id))];
  const more = ids.length - LISTED_DOCUMENTS;
  const detail = kind === "prompt" ? `${facts.provider} · ${facts.model}` : (intent ?? facts.view);
  return [
    when(time),
    actorLink(actor),
    [requestLink(request_id, kindName(kind)), detail && !damaged && el("div.muted.small.text", kind === "prompt" ? detail : words(detail))],
    damaged ? badge("bad", "damaged record") : outcomeBadge(outcome),
    [ids.slice(0, LISTED_DOCUMENTS).map((id) => el("div", documentLink(id))), more > 0 && el("div.muted.small", `and ${more} more`)],
  ];
}

function exports(api, parameters) {
  const problem = output();
  const button = (format, label) => {
    const onclick = into(problem, async () => {
      const response = await api.fetch("GET", address("/v1/audit/export", [...parameters, ["format", format]]));
      const cutShort = new Error("The export stopped before its end. Verify the log under Integrity.");
      save(await response.blob().catch(() => Promise.reject(cutShort)), `ragward-audit.${format}`);
    });
    return el("button.button", { onclick }, label);
  };
  return [el("div.row", el("h2", "Records"), el("div.row.push", button("csv", "Export CSV"), button("jsonl", "Export JSON Lines"))), problem];
}
