# Decision rules learned by treegen.
#
# Hand edits are overwritten. To change a rule, pin it in a policy.
#
# Predicts:  "folder", one of "alerts", "billing", "support"
# Data:      alerts.mbox, billing.mbox, support.mbox, 41 cases, sha256 75b2db35
# Options:   --algorithm list
# Rules:     4, wrong on 0 training cases
# Retrain:   treegen update sort_mail.tree.json
#
# A missing or unseen value fails every comparison, so it takes the else branch.
# A rule's counts date from its last material change; `treegen show` has today's.

namespace eval sort_mail {
    namespace export classify decide
}

proc sort_mail::decide {body from subject} {
    if {"invoice" in $body || "payment" in $body} {
        return "billing" ;# 14 cases
    } elseif {"alert" in $subject} {
        return "alerts" ;# 9 cases
    } elseif {"@example.org" in $from && "resolved" ni $subject} {
        return "support" ;# 14 cases
    } else {
        return "alerts" ;# 4 cases
    }
}

# The label for a dict from column names to values.
proc sort_mail::classify {record} {
    return [decide \
        [read_words $record "body"] \
        [read_words $record "from"] \
        [read_words $record "subject"]]
}

# A key may differ from its column's name in letter case and spacing.
proc sort_mail::plain_key {key} {
    return [string tolower [string trim [regsub -all {[\s\ufeff]} $key ""] \"]]
}

# The value as trimmed text, which is empty if the value is missing.
proc sort_mail::read_text {record name} {
    set key $name
    if {![dict exists $record $key]} {
        foreach other [dict keys $record] {
            if {[plain_key $other] eq [plain_key $name]} {
                set key $other
                break
            }
        }
    }
    if {![dict exists $record $key]} {
        return ""
    }
    return [string trim [dict get $record $key] " \t\n\v\f\r"]
}

# A word is a run of letters and digits, or one Chinese or Japanese character.
set sort_mail::word [join {
    {[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0239\u0250-\u02af\u0300-\u036f}
    {\u0386\u0388-\u03ff\u0400-\u052f\u0531-\u0556\u0561-\u0587\u05d0-\u05ea}
    {\u0620-\u0669\u066e-\u06d3\u0900-\u0963\u0966-\u0eff\u10d0-\u10ff}
    {\u1e00-\u1fff\uac00-\ud7a3]+}
    {|[\u3041-\u30ff\u3400-\u9fff]}
} ""]

# The lower-cased words of a text. With them come:
# - each address, and its domain: "ann@example.com", "@example.com"
proc sort_mail::read_words {record name} {
    variable word
    # These letters have two spellings, or a lower case that differs between languages.
    set folds {
        I\u0307 i  \u0130 i  \u03a3 \u03c3
        \u03c2 \u03c3
    }
    set text [string map $folds [read_text $record $name]]
    set words [lmap match [regexp -all -inline $word $text] {string tolower $match}]
    set found $words
    set pattern {[0-9A-Za-z_+-]+(?:[.@][0-9A-Za-z_+-]+)*}
    foreach match [regexp -all -inline $pattern [read_text $record $name]] {
        set address [string tolower $match]
        if {[regexp {@[^@]*$} $address domain]} {
            lappend found $address $domain
        } elseif {[string match *.* $address]} {
            lappend found $address
        }
    }
    return [lsort -unique $found]
}
