using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.Json.Nodes;

namespace XivMcp.Game.Readers;

/// <summary>Finds a sheet's rows by id or name. It reads every row at the first search, so it is not for the framework thread.</summary>
internal sealed class NameIndex<T>(Func<IEnumerable<T>> rows, Func<T, uint> idOf, Func<T, string> nameOf)
{
    private const int MaxMatches = 10;

    // The share of its letters that a misspelt name may have wrong.
    private const double MaxMistakes = 0.3;

    private readonly Lazy<(string Key, T Row)[]> entries =
        new(() => [.. rows().Select(row => (Key: KeyOf(nameOf(row)), row)).Where(entry => entry.Key != "")]);

    public List<T> Find(string search)
    {
        if (uint.TryParse(search, CultureInfo.InvariantCulture, out var id))
        {
            return [.. entries.Value.Select(entry => entry.Row).Where(row => idOf(row) == id).Take(1)];
        }

        // Two names may differ in their punctuation alone.
        var key = KeyOf(search);
        var alike = entries.Value.Where(entry => entry.Key == key).Select(entry => entry.Row).ToList();
        var exact = alike.FindAll(row => nameOf(row).Equals(search.Trim(), StringComparison.OrdinalIgnoreCase));
        return [.. (exact.Count > 0 ? exact : alike).DistinctBy(idOf).Take(MaxMatches)];
    }

    /// <summary>The reply to a search. Without a match it suggests names.</summary>
    public JsonObject Reply(string search, IEnumerable<JsonNode> matches)
    {
        var found = matches.ToJson();
        var similar = found.Count == 0 ? Similar(KeyOf(search)) : [];
        return new() { ["matches"] = found, ["similar"] = similar.Select(name => (JsonNode)name).ToJson() };
    }

    /// <summary>A name's letters and digits in lower case, without an opening "the".</summary>
    private static string KeyOf(string name)
    {
        name = name.Trim().ToLowerInvariant();
        return string.Concat((name.StartsWith("the ", StringComparison.Ordinal) ? name[4..] : name).Where(char.IsLetterOrDigit));
    }

    private IEnumerable<string> Similar(string wanted) => wanted == "" ? [] : entries.Value
        .Select(entry => (entry.Row, Edits: EditsIfSimilar(entry.Key, wanted)))
        .Where(entry => entry.Edits is not null)
        .OrderBy(entry => entry.Edits)
        .Select(entry => nameOf(entry.Row))
        .Distinct()
        .Take(MaxMatches);

    private static int? EditsIfSimilar(string key, string wanted)
    {
        var (allowed, difference) = (Math.Max(key.Length, wanted.Length) * MaxMistakes, Math.Abs(key.Length - wanted.Length));
        if (key.Contains(wanted, StringComparison.Ordinal))
        {
            return difference;
        }

        return difference <= allowed && EditDistance(key, wanted) is var edits && edits <= allowed ? edits : null;
    }

    /// <summary>The Levenshtein distance, for which .NET has no function.</summary>
    private static int EditDistance(string from, string to)
    {
        var row = Enumerable.Range(0, to.Length + 1).ToArray();
        foreach (var letter in from)
        {
            var diagonal = row[0]++;
            for (var at = 1; at <= to.Length; at++)
            {
                var replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
                (diagonal, row[at]) = (row[at], Math.Min(replaced, Math.Min(row[at], row[at - 1]) + 1));
            }
        }

        return row[^1];
    }
}
