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

package golf

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Label is what the rules answer. A retrain keeps each label's number.
type Label int

const (
	// The label "Don't".
	LabelDont Label = 1
	// The label "Play".
	LabelPlay Label = 2
)

// String gives the label as the training data spelled it.
func (label Label) String() string {
	switch label {
	case LabelDont:
		return "Don't"
	case LabelPlay:
		return "Play"
	}
	return fmt.Sprintf("Label(%d)", int(label))
}

// Features holds what the rules test. A field's zero value is a missing value.
type Features struct {
	// Column "outlook": "overcast", "rain", "sunny".
	Outlook string
	// Column "humidity".
	Humidity *float64
	// Column "windy": "no", "yes".
	Windy string
}

// Classify gives the label for a record.
func Classify(features Features) Label {
	outlook := features.Outlook
	humidity := orNaN(features.Humidity)
	windy := features.Windy

	if outlook == "overcast" {
		return LabelPlay // 4 cases
	} else if outlook == "rain" {
		if windy == "yes" {
			return LabelDont // 2 cases
		} else {
			// windy is "no"
			return LabelPlay // 3 cases
		}
	} else {
		// outlook is "sunny"
		if humidity <= 75 {
			return LabelPlay // 2 cases
		} else {
			return LabelDont // 3 cases
		}
	}
}

func orNaN(number *float64) float64 {
	if number == nil {
		return math.NaN()
	}
	return *number
}

// FromCells reads a record from text, by column name, as training did.
func FromCells(cells map[string]string) (Features, error) {
	r, features := reader{cells: cells}, Features{}
	features.Outlook = r.readCategory("outlook")
	features.Humidity = r.readNumber("humidity")
	features.Windy = r.readCategory("windy")
	return features, errors.Join(r.faults...)
}

type reader struct {
	cells  map[string]string
	faults []error
}

// readText gives a trimmed cell, which is empty if the value is missing.
func (r *reader) readText(name string) string {
	cell, ok := r.cells[name]
	if !ok {
		for key, each := range r.cells {
			if plainKey(key) == plainKey(name) {
				if ok && each != cell {
					r.faults = append(r.faults, fmt.Errorf("%q matches several keys", name))
				}
				cell, ok = each, true
			}
		}
	}
	if !ok {
		return ""
	}
	cell = strings.Trim(cell, " \t\n\u000b\u000c\r")
	return cell
}

// plainKey gives what a key shares with its column's name.
func plainKey(key string) string {
	return strings.ToLower(strings.Trim(strings.Join(strings.Fields(key), ""), "\ufeff\""))
}

func (r *reader) readCategory(name string) string {
	text := r.readText(name)
	for _, pair := range variants[name] {
		if text == pair[0] {
			return pair[1]
		}
	}
	return text
}

var numberPattern = regexp.MustCompile("(?i)" + "^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$")

var noNumber = []string{
	"", "?", "na", "n/a", "n.a.", "null", "nan", "<na>", "\\n", "none", "nil",
	"missing", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
	"#null!", ".", "-", "--", "---", "\u2013", "\u2014",
}

func (r *reader) readNumber(name string) *float64 {
	text := r.readText(name)
	if slices.Contains(noNumber, strings.ToLower(text)) {
		return nil
	}
	if !numberPattern.MatchString(text) {
		r.faults = append(r.faults, fmt.Errorf("%q must be a number, not %q", name, text))
		return nil
	}
	// A number out of range is infinite. Only a NaN with a sign fails to parse.
	number, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil
	}
	return &number
}

// Other spellings of the values that the rules name.
var variants = map[string][][2]string{
	"windy": {
		{"TRUE", "yes"},
		{"True", "yes"},
		{"true", "yes"},
	},
}
