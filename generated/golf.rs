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

// A program need not use all of this. The rules keep their learned shape and numbers.
#![allow(dead_code, clippy::approx_constant, clippy::excessive_precision)]
#![allow(clippy::enum_variant_names, clippy::if_same_then_else)]
#![allow(clippy::manual_range_contains)]

/// What the rules answer. A retrain keeps each one's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// The data's "Don't".
    Dont = 1,
    /// The data's "Play".
    Play = 2,
}

impl Label {
    /// As the training data spelled it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dont => "Don't",
            Self::Play => "Play",
        }
    }
}

/// What the rules test. A field's default is a missing value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    /// Column "outlook": "overcast", "rain", "sunny".
    pub outlook: Option<String>,
    /// Column "humidity".
    pub humidity: Option<f64>,
    /// Column "windy": "no", "yes".
    pub windy: Option<String>,
}

/// The label for a record.
#[rustfmt::skip]
pub fn classify(features: &Features) -> Label {
    let outlook = spelled(features.outlook.as_deref().unwrap_or(""), OUTLOOK_TEXTS);
    let humidity = features.humidity.unwrap_or(f64::NAN);
    let windy = spelled(features.windy.as_deref().unwrap_or(""), YES_TEXTS);

    if outlook == "overcast" {
        Label::Play // 4 cases
    } else if outlook == "rain" {
        if windy == "yes" {
            Label::Dont // 2 cases
        } else {
            // windy is "no"
            Label::Play // 3 cases
        }
    } else {
        // outlook is "sunny"
        if humidity <= 75.0 {
            Label::Play // 2 cases
        } else {
            Label::Dont // 3 cases
        }
    }
}

/// A record as text, by column name.
pub type Cells = std::collections::HashMap<String, String>;

impl Features {
    /// Reads a record as training did, or says why it cannot.
    #[rustfmt::skip]
    pub fn from_cells(cells: &Cells) -> Result<Self, String> {
        Ok(Self {
            outlook: Cell::new(cells, false, &["outlook"])?.text(),
            humidity: Cell::new(cells, false, &["humidity"])?.number()?,
            windy: Cell::new(cells, false, &["windy"])?.text(),
        })
    }
}

/// A record's value in one column, as trimmed text that is empty if it is missing.
struct Cell<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> Cell<'a> {
    fn new(cells: &'a Cells, is_optional: bool, names: &[&'a str]) -> Result<Self, String> {
        let name = names[0];
        let mut found = Vec::from_iter(names.iter().find_map(|key| cells.get(*key)));
        if found.is_empty() {
            let alike = cells.keys().filter(|key| plain_key(key) == plain_key(name));
            found.extend(alike.map(|key| &cells[key]));
        }
        let text = match found[..] {
            [cell] => cell.trim_matches(|c| " \t\n\u{b}\u{c}\r".contains(c)),
            [] if is_optional => "",
            _ => return Err(format!("{name:?} must be in the record, under one key")),
        };
        Ok(Self { name, text })
    }

    fn refusal(&self, fault: &str) -> String {
        format!("{:?} {fault} {:?}", self.name, self.text)
    }

    fn text(&self) -> Option<String> {
        (!self.text.is_empty()).then(|| self.text.to_owned())
    }

    fn number(&self) -> Result<Option<f64>, String> {
        let lowered = self.text.to_lowercase();
        if lowered.is_empty() || NO_NUMBER.split(' ').any(|marker| marker == lowered) {
            return Ok(None);
        }
        let number = self.text.parse().map(Some);
        number.map_err(|_| self.refusal("must be a number, not"))
    }
}

/// A key may differ from its column's name in letter case and spacing.
fn plain_key(key: &str) -> String {
    let joined: String = key.split_whitespace().collect();
    joined.trim_matches(['\u{feff}', '"']).to_lowercase()
}

type Spellings = &'static [(&'static str, &'static str)];

fn spelled(text: &str, spellings: Spellings) -> &str {
    let lowered = text.to_lowercase();
    let pair = spellings.iter().find(|pair| pair.0 == lowered);
    pair.map_or(text, |pair| pair.1)
}

const NO_NUMBER: &str = "? na n/a n.a. null nan -nan <na> \\n none nil missing #n/a #na \
    #div/0! #value! #ref! #num! #name? #null! . - -- --- \u{2013} \u{2014}";

#[rustfmt::skip]
const OUTLOOK_TEXTS: Spellings = &[
    ("overcast", "overcast"),
    ("rain", "rain"),
];

#[rustfmt::skip]
const YES_TEXTS: Spellings = &[
    ("1", "yes"),
    ("1.0", "yes"),
    ("true", "yes"),
    ("yes", "yes"),
];
