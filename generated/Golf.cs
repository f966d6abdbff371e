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

#nullable enable

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

/// <summary>Rules that give the label for a record.</summary>
public static class Golf
{
    /// <summary>What the rules answer. A retrain keeps each label's number.</summary>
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
        var outlook = features.Outlook ?? "";
        var humidity = features.Humidity ?? double.NaN;
        var windy = features.Windy ?? "";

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

    /// <summary>The label as the training data spelled it.</summary>
    public static string TextOf(Label label) => label switch
    {
        Label.Dont => "Don't",
        Label.Play => "Play",
        _ => throw new ArgumentOutOfRangeException(nameof(label)),
    };

    /// <summary>Reads a record from text, by column name, or throws FormatException.</summary>
    public static Features FromCells(IReadOnlyDictionary<string, string> cells) => new()
    {
        Outlook = ReadCategory(cells, "outlook"),
        Humidity = ReadNumber(cells, "humidity"),
        Windy = ReadCategory(cells, "windy"),
    };

    private static readonly char[] Blanks = " \t\n\u000b\u000c\r".ToCharArray();

    // A trimmed cell, which is empty if the value is missing.
    private static string ReadText(IReadOnlyDictionary<string, string> cells, string name)
    {
        var key = cells.ContainsKey(name) ? name : null;
        if (key is null)
        {
            var alike = cells.Keys.Where(each => PlainKey(each) == PlainKey(name)).ToList();
            if (alike.DistinctBy(each => cells[each]).Count() > 1)
            {
                throw new FormatException($"\"{name}\" matches several keys");
            }
            key = alike.FirstOrDefault();
        }
        if (key is null)
        {
            return "";
        }
        var text = cells[key]?.Trim(Blanks) ?? "";
        return text;
    }

    // What a key shares with its column's name.
    private static string PlainKey(string key) =>
        string.Concat(key.Split()).Trim('\ufeff', '"').ToLowerInvariant();

    private static string? ReadCategory(IReadOnlyDictionary<string, string> cells, string name)
    {
        var text = ReadText(cells, name);
        text = Variants.GetValueOrDefault(name, []).FirstOrDefault(pair => pair.Text == text).Value ?? text;
        return text == "" ? null : text;
    }

    private static readonly Regex NumberPattern = new("^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$");
    private static readonly string[] NoNumber =
    [
        "", "?", "na", "n/a", "n.a.", "null", "nan", "<na>", "\\n", "none", "nil",
        "missing", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
        "#null!", ".", "-", "--", "---", "\u2013", "\u2014",
    ];

    private static double? ReadNumber(IReadOnlyDictionary<string, string> cells, string name)
    {
        var text = ReadText(cells, name);
        if (NoNumber.Contains(text.ToLowerInvariant()))
        {
            return null;
        }
        var plain = text.ToLowerInvariant();
        if (!NumberPattern.IsMatch(plain))
        {
            throw new FormatException($"\"{name}\" must be a number, not \"{text}\"");
        }
        var number = double.Parse(Regex.Replace(plain, "inf.*", "Infinity"), CultureInfo.InvariantCulture);
        return number;
    }

    // Other spellings of the values that the rules name.
    private static readonly Dictionary<string, (string Text, string Value)[]> Variants = new()
    {
        ["windy"] =
        [
            ("TRUE", "yes"),
            ("True", "yes"),
            ("true", "yes"),
        ],
    };
}
