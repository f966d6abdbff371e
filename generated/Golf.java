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

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Rules that give the label for a record. */
public final class Golf {
    private Golf() {}

    /** What the rules answer. A retrain keeps each one's ordinal. */
    public enum Label {
        DONT("Don't"),
        PLAY("Play");

        private final String text;

        Label(String text) {
            this.text = text;
        }

        /** As the training data spelled it. */
        @Override
        public String toString() {
            return text;
        }
    }

    /** What the rules test. A field that is left as it is holds a missing value. */
    public static final class Features {
        // Column "outlook": "overcast", "rain", "sunny".
        public String outlook;
        // Column "humidity".
        public Double humidity;
        // Column "windy": "no", "yes".
        public String windy;
    }

    /** The label for a record. */
    public static Label classify(Features features) {
        var outlook = spelled(orEmpty(features.outlook), OUTLOOK_TEXTS);
        var humidity = orNaN(features.humidity);
        var windy = spelled(orEmpty(features.windy), YES_TEXTS);

        if (outlook.equals("overcast")) {
            return Label.PLAY; // 4 cases
        } else if (outlook.equals("rain")) {
            if (windy.equals("yes")) {
                return Label.DONT; // 2 cases
            } else { // windy is "no"
                return Label.PLAY; // 3 cases
            }
        } else { // outlook is "sunny"
            if (humidity <= 75) {
                return Label.PLAY; // 2 cases
            } else {
                return Label.DONT; // 3 cases
            }
        }
    }

    private static double orNaN(Number number) {
        return number == null ? Double.NaN : number.doubleValue();
    }

    private static String orEmpty(Object value) {
        return value == null ? "" : value.toString();
    }

    /** Reads a record from text, by column name, or throws IllegalArgumentException. */
    public static Features fromCells(Map<String, String> cells) {
        var features = new Features();
        features.outlook = new Cell(cells, false, "outlook").text;
        features.humidity = new Cell(cells, false, "humidity").number();
        features.windy = new Cell(cells, false, "windy").text;
        return features;
    }

    /** A record's value in one column, as trimmed text that is empty if it is missing. */
    private static final class Cell {
        final String name;
        String text;

        Cell(Map<String, String> cells, boolean isOptional, String... names) {
            name = names[0];
            var keys = List.of(names).stream().filter(cells::containsKey).limit(1).toList();
            if (keys.isEmpty()) {
                keys = cells.keySet().stream().filter(k -> plainKey(k).equals(plainKey(name))).toList();
            }
            if (keys.size() > 1 || (keys.isEmpty() && !isOptional)) {
                throw new IllegalArgumentException("\"" + name + "\" must be in the record, under one key");
            }
            String cell = keys.isEmpty() ? "" : orEmpty(cells.get(keys.get(0)));
            // The built-in trim would also take other control characters.
            text = cell.replaceAll("\\A\\s+|(?<!\\s)\\s++\\z", "");
        }

        IllegalArgumentException refusal(String fault) {
            return new IllegalArgumentException("\"" + name + "\" " + fault + " \"" + text + "\"");
        }

        Double number() {
            if (text.isEmpty() || NO_NUMBER.contains(text.toLowerCase(Locale.ROOT))) {
                return null;
            }
            if (!NUMBER.matcher(text).matches()) {
                throw refusal("must be a number, not");
            }
            return Double.valueOf(text.replaceAll("(?i)inf.*", "Infinity").replaceAll("(?i)nan", "NaN"));
        }
    }

    /** A key may differ from its column's name in letter case and spacing. */
    private static String plainKey(String key) {
        String joined = key.replaceAll("(?U)\\s", "").toLowerCase(Locale.ROOT);
        return joined.replaceAll("^[\ufeff\"]+|[\ufeff\"]+$", "");
    }

    private static String spelled(String text, Map<String, String> spellings) {
        return spellings.getOrDefault(text.toLowerCase(Locale.ROOT), text);
    }

    private static final Pattern NUMBER = Pattern.compile("(?i)[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)");
    private static final List<String> NO_NUMBER = List.of((
            "? na n/a n.a. null nan -nan <na> \\n none nil missing #n/a #na "
            + "#div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014").split(" "));

    private static final Map<String, String> OUTLOOK_TEXTS = Map.<String, String>ofEntries(
            Map.entry("overcast", "overcast"),
            Map.entry("rain", "rain"));

    private static final Map<String, String> YES_TEXTS = Map.<String, String>ofEntries(
            Map.entry("1", "yes"),
            Map.entry("1.0", "yes"),
            Map.entry("true", "yes"),
            Map.entry("yes", "yes"));
}
