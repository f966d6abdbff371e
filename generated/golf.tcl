# Decision rules learned by treegen.
#
# Hand edits are overwritten. To change a rule, pin it in a policy.
#
# Predicts:  "Result", one of "Don't", "Play"
# Data:      golf.csv, 14 cases, sha256 d5f58a39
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
        [spelled [text [cell $record "outlook"]] outlook_texts] \
        [number [cell $record "humidity"]] \
        [spelled [text [cell $record "windy"]] yes_texts]]
}

set golf::readings(outlook_texts) {
    "overcast" "overcast"
    "rain" "rain"
}

set golf::readings(yes_texts) {
    "1" "yes"
    "1.0" "yes"
    "true" "yes"
    "yes" "yes"
}

proc golf::plain_key {key} {
    return [string tolower [string trim [regsub -all {[\s\ufeff]} $key ""] \"]]
}

# A record's value in one column. Its text is trimmed, and empty if the value is missing.
proc golf::optional_cell {record name args} {
    set keys [lmap key [list $name {*}$args] {if {![dict exists $record $key]} continue; set key}]
    set keys [lrange $keys 0 0]
    if {![llength $keys]} {
        set keys [lmap key [dict keys $record] {
            if {[plain_key $key] ne [plain_key $name]} continue
            set key
        }]
    }
    if {[llength $keys] > 1} {
        error "\"$name\" must be in the record, under one key"
    }
    set text ""
    if {[llength $keys]} {
        set text [string trim [dict get $record [lindex $keys 0]] " \t\n\v\f\r"]
    }
    return [dict create name $name keys $keys text $text]
}

proc golf::cell {record name args} {
    set cell [optional_cell $record $name {*}$args]
    if {![llength [dict get $cell keys]]} {
        error "\"$name\" must be in the record"
    }
    return $cell
}

proc golf::text {cell} {
    return [dict get $cell text]
}

proc golf::refuse {cell fault} {
    error "\"[dict get $cell name]\" $fault \"[text $cell]\""
}

proc golf::spelled {text table} {
    variable readings
    if {[dict exists $readings($table) [string tolower $text]]} {
        return [dict get $readings($table) [string tolower $text]]
    }
    return $text
}

proc golf::number {cell} {
    set no_number "? na n/a n.a. null nan -nan <na> \\n none nil missing #n/a #na\
        #div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014"
    if {[string tolower [text $cell]] in [list "" {*}[split $no_number]]} {
        return NaN
    }
    # Left to itself, Tcl would read 010 as eight and take 0x10.
    set grammar {^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$}
    if {![regexp -nocase $grammar [dict get $cell text]]} {
        refuse $cell "must be a number, not"
    }
    if {[scan [dict get $cell text] %f number] < 1} {
        return NaN
    }
    return $number
}
