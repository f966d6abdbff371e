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

/** What the rules answer. */
// prettier-ignore
export const LABELS = [
  "Don't",
  "Play",
] as const;

export type Label = (typeof LABELS)[number];

/** What the rules test. A field that is left out holds a missing value. */
export interface Features {
  /** Column "outlook": "overcast", "rain", "sunny". */
  outlook?: string | null;
  /** Column "humidity". */
  humidity?: number | null;
  /** Column "windy": "no", "yes". */
  windy?: string | null;
}

/** The label for a record. */
export function classify(features: Features): Label {
  const outlook = features.outlook ?? "";
  const humidity = features.humidity ?? NaN;
  const windy = features.windy ?? "";

  if (outlook === "overcast") {
    return "Play"; // 4 cases
  } else if (outlook === "rain") {
    if (windy === "yes") {
      return "Don't"; // 2 cases
    } else {
      // windy is "no"
      return "Play"; // 3 cases
    }
  } else {
    // outlook is "sunny"
    if (humidity <= 75) {
      return "Play"; // 2 cases
    } else {
      return "Don't"; // 3 cases
    }
  }
}

/** A record as text, by column name. */
export type Cells = Readonly<Record<string, string | null | undefined>>;

/** Reads a record as training did, or throws a TypeError. */
export function fromCells(cells: Cells): Features {
  return {
    outlook: readCategory(cells, "outlook"),
    humidity: readNumber(cells, "humidity"),
    windy: readCategory(cells, "windy"),
  };
}

/** A trimmed cell, which is empty if the value is missing. */
function readText(cells: Cells, name: string): string {
  // Only a record's own keys count: "constructor" is in every object.
  let key = Object.hasOwn(cells, name) ? name : undefined;
  key ??= Object.keys(cells).find((each) => plainKey(each) === plainKey(name));
  if (key === undefined) return "";
  const cell = cells[key] ?? "";
  if (typeof cell !== "string") throw new TypeError(`"${name}" must be text`);
  return trim(cell);
}

/** What a key shares with its column's name. */
function plainKey(key: string): string {
  const joined = key.replace(/\s/g, "").toLowerCase();
  return joined.replace(/^"+|"+$/g, "");
}

/** Unlike the built-in trim, this leaves blanks outside ASCII. */
function trim(text: string): string {
  const blanks = " \t\n\u000b\u000c\r";
  let [start, end] = [0, text.length];
  while (start < end && blanks.includes(text.charAt(start))) start++;
  while (start < end && blanks.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function readCategory(cells: Cells, name: string): string | null {
  const text = readText(cells, name);
  const pair = VARIANTS.get(name)?.find(([spelling]) => spelling === text);
  if (pair) return pair[1];
  return text === "" ? null : text;
}

const NUMBER =
  /^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$/i;
// prettier-ignore
const NO_NUMBER = [
  "", "?", "na", "n/a", "n.a.", "null", "nan", "<na>", "\\n", "none", "nil",
  "missing", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
  "#null!", ".", "-", "--", "---", "\u2013", "\u2014",
];

function readNumber(cells: Cells, name: string): number | null {
  const text = readText(cells, name);
  if (NO_NUMBER.includes(text.toLowerCase())) return null;
  if (!NUMBER.test(text)) {
    throw new TypeError(`"${name}" must be a number, not "${text}"`);
  }
  return Number(text.replace(/inf.*/i, "Infinity"));
}

// Other spellings of the values that the rules name.
// prettier-ignore
const VARIANTS = new Map<string, [string, string][]>([
  ["windy", [
    ["TRUE", "yes"],
    ["True", "yes"],
    ["true", "yes"],
  ]],
]);
