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

#ifndef TREEGEN_GOLF_H
#define TREEGEN_GOLF_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

// Short doubles and x87 arithmetic move thresholds, and -ffast-math mistakes NAN for a number.
#if DBL_MANT_DIG != 53 || FLT_EVAL_METHOD == 2 || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#ifndef GOLF_ALLOW_INEXACT
#error "These rules need IEEE doubles. Define GOLF_ALLOW_INEXACT to do without."
#endif
#endif

typedef enum {
    GOLF_LABEL_DONT, // "Don't"
    GOLF_LABEL_PLAY
} golf_label;

typedef enum {
    GOLF_OUTLOOK_MISSING = 0,
    GOLF_OUTLOOK_UNSEEN, // any value not listed here
    GOLF_OUTLOOK_OVERCAST,
    GOLF_OUTLOOK_RAIN,
    GOLF_OUTLOOK_SUNNY
} golf_outlook;

typedef enum {
    GOLF_WINDY_MISSING = 0,
    GOLF_WINDY_UNSEEN, // any value not listed here
    GOLF_WINDY_NO,
    GOLF_WINDY_YES
} golf_windy;

// Start from golf_all_missing(): a number that is left at zero is the number 0.
typedef struct {
    golf_outlook outlook;
    double humidity; // NAN if missing
    golf_windy windy;
} golf_features;

static inline golf_label golf_classify(const golf_features *f) {
    if (f->outlook == GOLF_OUTLOOK_OVERCAST) {
        return GOLF_LABEL_PLAY; // 4 cases
    } else if (f->outlook == GOLF_OUTLOOK_RAIN) {
        if (f->windy == GOLF_WINDY_YES) {
            return GOLF_LABEL_DONT; // 2 cases
        } else { // windy is "no"
            return GOLF_LABEL_PLAY; // 3 cases
        }
    } else { // outlook is "sunny"
        if (f->humidity <= 75) {
            return GOLF_LABEL_PLAY; // 2 cases
        } else {
            return GOLF_LABEL_DONT; // 3 cases
        }
    }
}

// A record with no values, to fill in.
static inline golf_features golf_all_missing(void) {
    golf_features f;
    f.outlook = GOLF_OUTLOOK_MISSING;
    f.humidity = NAN;
    f.windy = GOLF_WINDY_MISSING;
    return f;
}

// The label as the training data spelled it, in UTF-8.
static inline const char *golf_label_name(golf_label label) {
    switch (label) {
    case GOLF_LABEL_DONT: return "Don't";
    case GOLF_LABEL_PLAY: return "Play";
    }
    return NULL;
}

// Whether the text is the value, but for blanks around it and, if so asked, ASCII capitals.
static inline int golf_spells(const char *text, const char *value, int in_any_case) {
    const char *const blanks = " \t\n\v\f\r";
    for (text += strspn(text, blanks); *value; text++, value++) {
        const int is_capital = in_any_case && *text >= 'A' && *text <= 'Z';
        if (*text + is_capital * ('a' - 'A') != *value) return 0;
    }
    return text[strspn(text, blanks)] == '\0';
}

static inline golf_outlook golf_outlook_from_string(const char *text) {
    if (text == NULL || golf_spells(text, "", 0)) return GOLF_OUTLOOK_MISSING;
    if (golf_spells(text, "overcast", 1)) return GOLF_OUTLOOK_OVERCAST;
    if (golf_spells(text, "rain", 1)) return GOLF_OUTLOOK_RAIN;
    if (golf_spells(text, "sunny", 1)) return GOLF_OUTLOOK_SUNNY;
    return GOLF_OUTLOOK_UNSEEN;
}

static inline golf_windy golf_windy_from_string(const char *text) {
    if (text == NULL || golf_spells(text, "", 0)) return GOLF_WINDY_MISSING;
    if (golf_spells(text, "no", 1)) return GOLF_WINDY_NO;
    if (golf_spells(text, "yes", 1)) return GOLF_WINDY_YES;
    if (golf_spells(text, "true", 1)) return GOLF_WINDY_YES;
    if (golf_spells(text, "1", 1)) return GOLF_WINDY_YES;
    if (golf_spells(text, "1.0", 1)) return GOLF_WINDY_YES;
    if (golf_spells(text, "false", 1)) return GOLF_WINDY_NO;
    if (golf_spells(text, "0", 1)) return GOLF_WINDY_NO;
    if (golf_spells(text, "0.0", 1)) return GOLF_WINDY_NO;
    return GOLF_WINDY_UNSEEN;
}

#endif // TREEGEN_GOLF_H
