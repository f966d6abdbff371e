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
	// The data's "Don't".
	LabelDont Label = 1
	// The data's "Play".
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
	outlook := spelled(features.Outlook, outlookTexts)
	humidity := orNaN(features.Humidity)
	windy := spelled(features.Windy, yesTexts)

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

func orNaN[Number int64 | float64](number *Number) float64 {
	if number == nil {
		return math.NaN()
	}
	return float64(*number)
}

// FromCells reads a record from text, by column name, as training did.
func FromCells(cells map[string]string) (Features, error) {
	r, features := &reader{cells: cells}, Features{}
	features.Outlook = r.cell(false, "outlook").text
	features.Humidity = r.cell(false, "humidity").number()
	features.Windy = r.cell(false, "windy").text
	return features, errors.Join(r.faults...)
}

type reader struct {
	cells  map[string]string
	faults []error
}

// A cell is a record's value in one column, as trimmed text that is empty if it is missing.
type cell struct {
	*reader
	name, text string
}

func (r *reader) cell(isOptional bool, names ...string) cell {
	var found []string
	for _, key := range names {
		if text, ok := r.cells[key]; ok && found == nil {
			found = []string{text}
		}
	}
	if found == nil {
		for key, text := range r.cells {
			if plainKey(key) == plainKey(names[0]) {
				found = append(found, text)
			}
		}
	}
	if len(found) > 1 || (found == nil && !isOptional) {
		r.faults = append(r.faults, fmt.Errorf("%q must be in the record, under one key", names[0]))
	}
	text := strings.Trim(append(found, "")[0], " \t\n\u000b\u000c\r")
	return cell{r, names[0], text}
}

// A key may differ from its column's name in letter case and spacing.
func plainKey(key string) string {
	return strings.ToLower(strings.Trim(strings.Join(strings.Fields(key), ""), "\ufeff\""))
}

func (c cell) refuse(fault string) {
	c.faults = append(c.faults, fmt.Errorf("%q %s %q", c.name, fault, c.text))
}

var numberPattern = regexp.MustCompile("(?i)^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$")

var noNumber = strings.Fields("? na n/a n.a. null nan -nan <na> \\n none nil missing #n/a #na " +
	"#div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014")

func (c cell) number() *float64 {
	if c.text == "" || slices.Contains(noNumber, strings.ToLower(c.text)) {
		return nil
	}
	// A number out of range is infinite.
	number, err := strconv.ParseFloat(c.text, 64)
	if errors.Is(err, strconv.ErrSyntax) || !numberPattern.MatchString(c.text) {
		c.refuse("must be a number, not")
	}
	return &number
}

func spelled(text string, spellings [][2]string) string {
	lowered := strings.ToLower(text)
	for _, pair := range spellings {
		if pair[0] == lowered {
			return pair[1]
		}
	}
	return text
}

var outlookTexts = [][2]string{
	{"overcast", "overcast"},
	{"rain", "rain"},
}

var yesTexts = [][2]string{
	{"1", "yes"},
	{"1.0", "yes"},
	{"true", "yes"},
	{"yes", "yes"},
}
