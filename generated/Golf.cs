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

#nullable enable

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

/// <summary>Rules that give the label for a record.</summary>
public static class Golf
{
    /// <summary>What the rules answer. A retrain keeps each one's number.</summary>
    public enum Label
    {
        Dont = 1,
        Play = 2,
    }

    /// <summary>What the rules test. A property that is not set holds a missing value.</summary>
    public sealed record Features
    {
        // Column "outlook": "overcast", "rain", "sunny".
        public string? Outlook { get; init; }
        // Column "humidity".
        public double? Humidity { get; init; }
        // Column "windy": "no", "yes".
        public string? Windy { get; init; }
    }

    /// <summary>The label for a record.</summary>
    public static Label Classify(Features features)
    {
        var outlook = Spelled(features.Outlook ?? "", OutlookTexts);
        var humidity = features.Humidity ?? double.NaN;
        var windy = Spelled(features.Windy ?? "", YesTexts);

        if (outlook == "overcast")
        {
            return Label.Play; // 4 cases
        }
        else if (outlook == "rain")
        {
            if (windy == "yes")
            {
                return Label.Dont; // 2 cases
            }
            else
            {
                // windy is "no"
                return Label.Play; // 3 cases
            }
        }
        else
        {
            // outlook is "sunny"
            if (humidity <= 75)
            {
                return Label.Play; // 2 cases
            }
            else
            {
                return Label.Dont; // 3 cases
            }
        }
    }

    /// <summary>As the training data spelled it.</summary>
    public static string TextOf(Label? value) => value switch
    {
        Label.Dont => "Don't",
        Label.Play => "Play",
        null => "",
        _ => throw new ArgumentOutOfRangeException(nameof(value)),
    };

    /// <summary>Reads a record from text, by column name, or throws FormatException.</summary>
    public static Features FromCells(IReadOnlyDictionary<string, string> cells) => new()
    {
        Outlook = new Cell(cells, false, "outlook").Text,
        Humidity = new Cell(cells, false, "humidity").Number(),
        Windy = new Cell(cells, false, "windy").Text,
    };

    // A record's value in one column, as trimmed text that is empty if it is missing.
    private sealed class Cell
    {
        private readonly string name;

        public Cell(IReadOnlyDictionary<string, string> cells, bool isOptional, params string[] names)
        {
            name = names[0];
            var keys = names.Where(cells.ContainsKey).Take(1).ToList();
            keys = keys.Count > 0 ? keys : cells.Keys.Where(key => PlainKey(key) == PlainKey(name)).ToList();
            if (keys.Count > 1 || (keys.Count == 0 && !isOptional))
            {
                throw new FormatException($"\"{name}\" must be in the record, under one key");
            }
            Text = keys.Select(key => cells[key]).FirstOrDefault()?.Trim(" \t\n\u000b\u000c\r".ToCharArray()) ?? "";
        }

        public string Text { get; private set; }

        public double? Number()
        {
            if (Text == "" || NoNumber.Contains(Text.ToLowerInvariant()))
            {
                return null;
            }
            var digits = Text.ToLowerInvariant();
            return NumberPattern.IsMatch(digits)
                ? double.Parse(Regex.Replace(digits, "inf.*", "Infinity"), CultureInfo.InvariantCulture)
                : throw Refusal("must be a number, not");
        }

        private FormatException Refusal(string fault) => new($"\"{name}\" {fault} \"{Text}\"");
    }

    // A key may differ from its column's name in letter case and spacing.
    private static string PlainKey(string key) =>
        string.Concat(key.Split()).Trim('\ufeff', '"').ToLowerInvariant();

    private static string Spelled(string text, Dictionary<string, string> spellings) =>
        spellings.GetValueOrDefault(text.ToLowerInvariant(), text);

    private static readonly Regex NumberPattern = new("^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$");
    private static readonly string[] NoNumber = (
        "? na n/a n.a. null nan -nan <na> \\n none nil missing #n/a #na "
        + "#div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014").Split(' ');

    private static readonly Dictionary<string, string> OutlookTexts = new()
    {
        ["overcast"] = "overcast",
        ["rain"] = "rain",
    };

    private static readonly Dictionary<string, string> YesTexts = new()
    {
        ["1"] = "yes",
        ["1.0"] = "yes",
        ["true"] = "yes",
        ["yes"] = "yes",
    };
}
