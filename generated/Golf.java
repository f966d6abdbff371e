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

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Rules that give the label for a record. */
public final class Golf {
    private Golf() {}

    /** What the rules answer. A retrain keeps each label's ordinal. */
    public enum Label {
        DONT("Don't"),
        PLAY("Play");

        private final String text;

        Label(String text) {
            this.text = text;
        }

        /** The label as the training data spelled it. */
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
        var outlook = orEmpty(features.outlook);
        var humidity = orNaN(features.humidity);
        var windy = orEmpty(features.windy);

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

    private static double orNaN(Double number) {
        return number == null ? Double.NaN : number;
    }

    private static String orEmpty(String value) {
        return value == null ? "" : value;
    }

    /** Reads a record from text, by column name, or throws IllegalArgumentException. */
    public static Features fromCells(Map<String, String> cells) {
        var features = new Features();
        features.outlook = readCategory(cells, "outlook");
        features.humidity = readNumber(cells, "humidity");
        features.windy = readCategory(cells, "windy");
        return features;
    }

    /** A trimmed cell, which is empty if the value is missing. */
    private static String readText(Map<String, String> cells, String name) {
        String key = name;
        if (!cells.containsKey(name)) {
            String plain = plainKey(name);
            var alike = cells.keySet().stream().filter(k -> plainKey(k).equals(plain)).toList();
            if (alike.stream().map(cells::get).distinct().count() > 1) {
                throw new IllegalArgumentException("\"" + name + "\" matches several keys");
            }
            key = alike.isEmpty() ? name : alike.get(0);
        }
        String text = cells.get(key) == null ? "" : trim(cells.get(key));
        return text;
    }

    /** What a key shares with its column's name. */
    private static String plainKey(String key) {
        String joined = key.replaceAll("(?U)\\s", "").toLowerCase(Locale.ROOT);
        return joined.replaceAll("^[\ufeff\"]+|[\ufeff\"]+$", "");
    }

    /** Unlike the built-in trim, this leaves other control characters, as training did. */
    private static String trim(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && " \t\n\u000b\u000c\r".indexOf(text.charAt(start)) >= 0) {
            start++;
        }
        while (start < end && " \t\n\u000b\u000c\r".indexOf(text.charAt(end - 1)) >= 0) {
            end--;
        }
        return text.substring(start, end);
    }

    private static String readCategory(Map<String, String> cells, String name) {
        String text = readText(cells, name);
        for (var pair : VARIANTS.getOrDefault(name, List.of())) {
            if (pair.getKey().equals(text)) {
                return pair.getValue();
            }
        }
        return text.isEmpty() ? null : text;
    }

    private static final Pattern NUMBER = Pattern.compile(
            "^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$",
            Pattern.CASE_INSENSITIVE);
    private static final List<String> NO_NUMBER = List.of(
            "", "?", "na", "n/a", "n.a.", "null", "nan", "<na>", "\\n", "none", "nil",
            "missing", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
            "#null!", ".", "-", "--", "---", "\u2013", "\u2014");

    private static Double readNumber(Map<String, String> cells, String name) {
        String text = readText(cells, name);
        if (NO_NUMBER.contains(text.toLowerCase(Locale.ROOT))) {
            return null;
        }
        if (!NUMBER.matcher(text).matches()) {
            throw refusal(name, "must be a number, not", text);
        }
        String spelled = text.replaceAll("(?i)inf.*", "Infinity").replaceAll("(?i)nan", "NaN");
        return Double.valueOf(spelled);
    }

    private static IllegalArgumentException refusal(String name, String fault, String text) {
        return new IllegalArgumentException("\"" + name + "\" " + fault + " \"" + text + "\"");
    }

    // Other spellings of the values that the rules name.
    private static final Map<String, List<Map.Entry<String, String>>> VARIANTS = Map.ofEntries(
            Map.entry("windy", List.<Map.Entry<String, String>>of(
                    Map.entry("TRUE", "yes"),
                    Map.entry("True", "yes"),
                    Map.entry("true", "yes"))));
}
