# Decision rules learned by treegen.
#
# Hand edits are overwritten. To change a rule, pin it in a policy.
#
# Predicts:  "Result", one of "Don't", "Play"
# Data:      golf.csv, 14 cases, sha256 8d0510a2
# Options:   --algorithm c45
# Rules:     5, wrong on 0 training cases
# Retrain:   treegen update golf.tree.json
#
# A missing or unseen value fails every comparison, so it takes the else branch.
# A rule's counts date from its last material change; `treegen show` has today's.

namespace eval golf {
    namespace export classify decide
}

proc golf::decide {outlook humidity windy} {
    if {$outlook eq "overcast"} {
        return "Play" ;# 4 cases
    } elseif {$outlook eq "rain"} {
        if {$windy eq "yes"} {
            return "Don't" ;# 2 cases
        } else { ;# windy is "no"
            return "Play" ;# 3 cases
        }
    } else { ;# outlook is "sunny"
        if {$humidity <= 75} {
            return "Play" ;# 2 cases
        } else {
            return "Don't" ;# 3 cases
        }
    }
}

# The label for a dict from column names to values.
proc golf::classify {record} {
    return [decide \
        [read_text $record "outlook"] \
        [read_number $record "humidity"] \
        [read_category $record "windy"]]
}

# Other spellings of the values that the rules name.
set golf::variants {
    "windy" {"TRUE" "yes" "True" "yes" "true" "yes"}
}

# A key may differ from its column's name in letter case and spacing.
proc golf::plain_key {key} {
    return [string tolower [string trim [regsub -all {[\s\ufeff]} $key ""] \"]]
}

# The value as trimmed text, which is empty if the value is missing.
proc golf::read_text {record name} {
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

# The value as the rules spell it.
proc golf::read_category {record name} {
    variable variants
    set text [read_text $record $name]
    if {[dict exists $variants $name $text]} {
        return [dict get $variants $name $text]
    }
    return $text
}

# What any program may write for no number.
set golf::no_number [split [join {
    "? na n/a n.a. null nan <na> \\n none nil missing #n/a #na "
    "#div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014 "
} ""]]

# The value as a double, which is NaN if the value is missing.
proc golf::read_number {record name} {
    variable no_number
    set text [read_text $record $name]
    if {[string tolower $text] in $no_number} {
        return NaN
    }
    # Left to itself, Tcl would read 010 as eight and take 0x10.
    set grammar {^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$}
    if {![regexp -nocase $grammar $text]} {
        error "\"$name\" must be a number, not \"$text\""
    }
    if {[scan $text %f number] < 1} {
        return NaN
    }
    return $number
}
