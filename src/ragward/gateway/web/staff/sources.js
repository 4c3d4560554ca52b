// Cited passages.

import { badge, el, errorNotice, fill, notice, openDialog, sensitivityBadge } from "../dom.js";
import { prose } from "./prose.js";

export function citationMark(api, citation, say) {
  const label = `Source ${citation.number}: ${titleOf(citation)}`;
  const onclick = () => openSource(api, citation, say);
  return el("button.cite", { "aria-label": label, title: label, onclick }, citation.number);
}

export function sourceList(api, citations, say) {
  const item = (citation) =>
    el(
      "button.source",
      { onclick: () => openSource(api, citation, say) },
      el("span.cite", citation.number),
      el("span.title", titleOf(citation), el("span.muted", placeOf(citation, say, " · "))),
      sensitivityBadge(citation.sensitivity),
    );
  const items = citations.map((citation) => el("li", item(citation)));
  return el("div", el("h3.eyebrow", say("Sources")), el("ol.sources", items));
}

/** The document is fetched anew, so a citation opens only while the reader may still read it. */
async function openSource(api, citation, say) {
  const body = el("div.stack", el("p.muted", "Opening…"));
  openDialog(titleOf(citation), body);
  try {
    const found = await api.get(`/v1/documents/${encodeURIComponent(citation.document_id)}`);
    fill(body, documentView(found, citation, say));
    body.querySelector(".cited")?.scrollIntoView({ block: "center" });
  } catch (error) {
    const gone = notice("warn", "lock", say("This document has been removed, or you may no longer read it."));
    fill(body, error.status === 404 ? gone : errorNotice(error));
  }
}

function documentView(found, citation, say) {
  const cited = found.passages.find((passage) => unnumbered(passage.text) === unnumbered(citation.text));
  const passages = found.passages.map((passage, place) => {
    const where = placeOf(passage, say);
    const isNewPlace = where && (place === 0 || where !== placeOf(found.passages[place - 1], say));
    const raised = passage.sensitivity !== found.sensitivity && sensitivityBadge(passage.sensitivity);
    return el(
      passage === cited ? "section.passage.cited" : "section.passage",
      (isNewPlace || raised) && el("div.row", isNewPlace && el("h3.text", where), raised),
      el("p.text", prose(passage.text)),
      passage === cited && citation.quotes.length > 0 && quoteList(citation.quotes, say),
    );
  });
  return [
    el("div.row.small.muted", sensitivityBadge(found.sensitivity), badge(null, found.collection), el("span.text", found.id)),
    !cited && notice("info", "info", say("The cited passage has changed since this answer was given.")),
    el("div", passages),
  ];
}

function quoteList(quotes, say) {
  return el("div", el("h3.eyebrow", say("The answer rests on")), quotes.map((quote) => el("p.text.quote", prose(`“${quote}”`))));
}

/** Each request numbers its placeholders afresh. */
function unnumbered(text) {
  return text.replace(/_\d+>/g, ">");
}

function titleOf(passage) {
  return passage.title || passage.document_id;
}

function placeOf({ title, heading, page }, say, prefix = "") {
  const headings = heading.split(" > ").filter((name) => name && name !== title);
  const place = [headings.join(" › "), page != null && say("page {page}", { page })].filter(Boolean).join(", ");
  return place && prefix + place;
}
