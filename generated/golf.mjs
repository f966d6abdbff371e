// Decision rules learned by treegen.
//
// Hand edits are overwritten. To change a rule, pin it in a policy.
//
// Predicts:  "Result", one of "Don't", "Play"
// Data:      golf.csv, 14 cases, sha256 8d0510a2
// Options:   --algorithm c45
// Rules:     5, wrong on 0 training cases
// Retrain:   treegen update golf.tree.json
//
// A missing or unseen value fails every comparison, so it takes the else branch.
// A rule's counts date from its last material change; `treegen show` has today's.

/// <reference lib="es2022" />

export const LABELS = /** @type {const} */ ([
  "Don't",
  "Play",
]);

/** @typedef {(typeof LABELS)[number]} Label */
/** @typedef {Readonly<Record<string, unknown>>} Row */

/**
 * @param {object} values
 * @param {string} values.outlook
 * @param {number} values.humidity
 * @param {string} values.windy
 * @returns {Label}
 */
export function decide({ outlook, humidity, windy }) {
  if (outlook === "overcast") {
    return "Play"; // 4 cases
  } else if (outlook === "rain") {
    if (windy === "yes") {
      return "Don't"; // 2 cases
    } else { // windy is "no"
      return "Play"; // 3 cases
    }
  } else { // outlook is "sunny"
    if (humidity <= 75) {
      return "Play"; // 2 cases
    } else {
      return "Don't"; // 3 cases
    }
  }
}

/**
 * The label for an object from column names to raw or typed values.
 * @param {Row} record
 * @returns {Label}
 */
export function classify(record) {
  return decide({
    outlook: readText(record, "outlook"),
    humidity: readNumber(record, "humidity"),
    windy: readCategory(record, "windy"),
  });
}

// Other spellings of the values that the rules name.
/** @type {Map<string, Map<string, string>>} */
const VARIANTS = new Map([
  ["windy", new Map([
    ["TRUE", "yes"],
    ["True", "yes"],
    ["true", "yes"],
  ])],
]);

// How the training data spelled what a caller may pass as a number or a boolean.
/** @type {Map<string, Map<string, string>>} */
const TYPED = new Map([
  ["windy", new Map([
    ["1", "yes"],
    ["true", "yes"],
  ])],
]);

/**
 * Only a record's own keys count: "constructor" is in every object.
 * @param {Row} record
 * @param {string} name
 */
function lookUp(record, name) {
  if (Object.hasOwn(record, name)) return record[name];
  // A key may differ in letter case and spacing.
  const plain = (key = "") => key.replace(/\s/g, "").replace(/^"+|"+$/g, "").toLowerCase();
  for (const key of Object.keys(record)) if (plain(key) === plain(name)) return record[key];
  return null;
}

/**
 * Unlike the built-in trim, this leaves blanks outside ASCII, as training did.
 * @param {string} text
 */
function trim(text) {
  let [start, end] = [0, text.length];
  while (start < end && " \t\n\v\f\r".includes(text[start])) start++;
  while (start < end && " \t\n\v\f\r".includes(text[end - 1])) end--;
  return text.slice(start, end);
}

/**
 * The value as trimmed text, which is empty if the value is missing.
 * @param {Row} record
 * @param {string} name
 */
function readText(record, name) {
  const value = lookUp(record, name);
  if (typeof value !== "string") return Number.isNaN(value) ? "" : String(value ?? "");
  return trim(value);
}

/**
 * The value as the rules spell it.
 * @param {Row} record
 * @param {string} name
 */
function readCategory(record, name) {
  const text = readText(record, name);
  const isText = typeof lookUp(record, name) === "string";
  const spellings = isText ? VARIANTS : TYPED;
  return spellings?.get(name)?.get(text) ?? text;
}

const NUMBER = /^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$/i;
// What any program may write for no number.
const NO_NUMBER = (
  "? na n/a n.a. null nan <na> \\n none nil missing #n/a #na " +
  "#div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014 "
).split(" ");

/**
 * The value as a number, which is NaN if the value is missing.
 * @param {Row} record
 * @param {string} name
 */
function readNumber(record, name) {
  const value = lookUp(record, name);
  if (["number", "bigint", "boolean"].includes(typeof value)) return Number(value);
  const text = readText(record, name);
  if (text === "" || NO_NUMBER.includes(text.toLowerCase())) return NaN;
  if (!NUMBER.test(text)) throw new TypeError(`"${name}" must be a number, not "${text}"`);
  return Number(text.replace(/inf.*/i, "Infinity"));
}
