// Decision rules learned by treegen.
//
// Hand edits are overwritten. To change a rule, pin it in a policy.
//
// Predicts:  "Result", one of "Don't", "Play"
// Data:      golf.csv, 14 cases, sha256 d5f58a39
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
    outlook: spelled(new Cell(record, ["outlook"]).text, OUTLOOK_TEXTS),
    humidity: new Cell(record, ["humidity"]).number(),
    windy: spelled(new Cell(record, ["windy"]).text, YES_TEXTS),
  });
}

/** A record's value in one column, as trimmed text: empty if it is missing. */
class Cell {
  constructor(/** @type {Row} */ record, /** @type {string[]} */ names) {
    this.name = names[0] ?? "";
    // Only a record's own keys count: "constructor" is in every object.
    let keys = names.filter((key) => Object.hasOwn(record, key)).slice(0, 1);
    if (keys.length === 0) {
      const wanted = plainKey(this.name);
      keys = Object.keys(record).filter((key) => plainKey(key) === wanted);
    }
    if (keys.length !== 1) {
      throw new TypeError(`"${this.name}" must be in the record, under a key`);
    }
    const [value] = keys.map((key) => record[key]);
    const shown = value instanceof Date ? value.toJSON() : value;
    const text = Number.isNaN(shown) ? "" : String(shown ?? "");
    // The built-in trim would also take blanks outside ASCII.
    const blanks = " \t\n\v\f\r";
    let [start, end] = [0, text.length];
    while (start < end && blanks.includes(text.charAt(start))) start++;
    while (start < end && blanks.includes(text.charAt(end - 1))) end--;
    this.value = value;
    this.text = text.slice(start, end);
  }

  refusal(/** @type {string} */ fault) {
    return new TypeError(`"${this.name}" ${fault} "${this.text}"`);
  }

  number() {
    if (typeof this.value === "boolean") return Number(this.value);
    if (["", ...NO_NUMBER].includes(this.text.toLowerCase())) return NaN;
    const plain = this.text.replace(/inf(inity)?$/i, "Infinity");
    if (NUMBER.test(plain)) return Number(plain);
    throw this.refusal("must be a number, not");
  }
}

/** A key may differ from its column's name in letter case and spacing. */
function plainKey(/** @type {string} */ key) {
  const joined = key.replace(/\s/g, "").toLowerCase();
  return joined.replace(/^"+|"+$/g, "");
}

function spelled(/** @type {string} */ text, /** @type {Map<string, string>} */ spellings) {
  return spellings.get(text.toLowerCase()) ?? text;
}

const NUMBER =
  /^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$/i;
const NO_NUMBER =
  `? na n/a n.a. null nan -nan <na> \\n none nil missing #n/a #na
  #div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014`.split(/\s+/);

/** @type {Map<string, string>} */
const OUTLOOK_TEXTS = new Map([
  ["overcast", "overcast"],
  ["rain", "rain"],
]);

/** @type {Map<string, string>} */
const YES_TEXTS = new Map([
  ["1", "yes"],
  ["1.0", "yes"],
  ["true", "yes"],
  ["yes", "yes"],
]);
