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

// A program need not use all of this. The rules keep their learned shape and numbers.
#![allow(dead_code, clippy::approx_constant, clippy::excessive_precision)]
#![allow(clippy::enum_variant_names, clippy::if_same_then_else)]
#![allow(clippy::manual_range_contains)]

use std::collections::HashMap;

/// What the rules answer. A retrain keeps each label's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// The label "Don't".
    Dont = 1,
    /// The label "Play".
    Play = 2,
}

impl Label {
    /// The label as the training data spelled it.
    pub fn as_str(self) -> &'static str {
        match self {
            Label::Dont => "Don't",
            Label::Play => "Play",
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
pub fn classify(features: &Features) -> Label {
    let outlook = features.outlook.as_deref().unwrap_or("");
    let humidity = features.humidity.unwrap_or(f64::NAN);
    let windy = features.windy.as_deref().unwrap_or("");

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
pub type Cells = HashMap<String, String>;

impl Features {
    /// Reads a record as training did, or says why it cannot.
    #[rustfmt::skip]
    pub fn from_cells(cells: &Cells) -> Result<Self, String> {
        Ok(Self {
            outlook: read_category(cells, "outlook")?,
            humidity: read_number(cells, "humidity")?,
            windy: read_category(cells, "windy")?,
        })
    }
}

/// A trimmed cell, which is empty if the value is missing.
fn read_text<'a>(cells: &'a Cells, name: &str) -> Result<&'a str, String> {
    let mut cell = cells.get(name);
    if cell.is_none() {
        let alike = cells.keys().filter(|key| plain_key(key) == plain_key(name));
        let mut found = alike.map(|key| &cells[key]);
        cell = found.next();
        if found.any(|other| Some(other) != cell) {
            return Err(format!("{name:?} matches several keys"));
        }
    }
    let cell = cell.map_or("", String::as_str);
    let text = cell.trim_matches(|c| " \t\n\u{b}\u{c}\r".contains(c));
    Ok(text)
}

/// What a key shares with its column's name.
fn plain_key(key: &str) -> String {
    let joined: String = key.split_whitespace().collect();
    joined.trim_matches(['\u{feff}', '"']).to_lowercase()
}

fn read_category(cells: &Cells, name: &str) -> Result<Option<String>, String> {
    let text = read_text(cells, name)?;
    let pair = variants(name).iter().find(|pair| pair.0 == text);
    let text = pair.map_or(text, |pair| pair.1);
    Ok((!text.is_empty()).then(|| text.to_owned()))
}

#[rustfmt::skip]
const NO_NUMBER: &[&str] = &[
    "", "?", "na", "n/a", "n.a.", "null", "nan", "<na>", "\\n", "none", "nil",
    "missing", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
    "#null!", ".", "-", "--", "---", "\u{2013}", "\u{2014}",
];

fn read_number(cells: &Cells, name: &str) -> Result<Option<f64>, String> {
    let text = read_text(cells, name)?;
    if NO_NUMBER.contains(&text.to_lowercase().as_str()) {
        return Ok(None);
    }
    match text.parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(format!("{name:?} must be a number, not {text:?}")),
    }
}

/// Other spellings of the values that the rules name.
#[rustfmt::skip]
fn variants(name: &str) -> &'static [(&'static str, &'static str)] {
    match name {
        "windy" => &[
            ("TRUE", "yes"),
            ("True", "yes"),
            ("true", "yes"),
        ],
        _ => &[],
    }
}
