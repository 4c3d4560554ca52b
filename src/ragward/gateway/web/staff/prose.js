// An answer's or a passage's text, with its citations and placeholders picked out.
// Links and images in the text stay text, so a document cannot make the browser fetch anything.

import { el } from "../dom.js";

// A marker takes the word before it along, so that it never starts a line alone.
const PIECES = /(<[A-Z][A-Z_]*_\d+>|[^\s<>*`[\]]{0,20} ?\[\d+(?:, ?\d+)*\]|\*\*[^*\n]+\*\*|`[^`\n]+`)/;
const ENTITY_NAMES = new Map([
  ["PERSON", "name"],
  ["CREDIT_CARD", "card number"],
  ["IBAN_CODE", "bank account"],
  ["IP_ADDRESS", "IP address"],
  ["US_SSN", "social security number"],
  ["UK_NHS", "NHS number"],
  ["UK_NINO", "national insurance number"],
]);

export function entityName(type) {
  return ENTITY_NAMES.get(type) ?? type.toLowerCase().replaceAll("_", " ");
}

/** `cite(n)` gives the element for the marker [n], or nothing to leave it as text. */
export function prose(text, cite = () => null) {
  return text.split(PIECES).map((piece, place) => (place % 2 ? marked(piece, cite) : piece));
}

function marked(piece, cite) {
  if (piece.startsWith("**")) return el("strong", prose(piece.slice(2, -2), cite));
  if (piece.startsWith("`")) return el("code", piece.slice(1, -1));
  if (piece.endsWith("]")) {
    const [word, numbers] = piece.split("[");
    const marks = numbers.match(/\d+/g).map((number) => cite(Number(number)));
    return marks.every(Boolean) ? el("span.unbroken", word, marks) : piece;
  }
  return el("span.masked", { title: "Hidden from you by policy" }, piece);
}
