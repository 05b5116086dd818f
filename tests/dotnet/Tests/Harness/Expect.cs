using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Tests.Harness;

internal sealed class Unmet(string message) : Exception(message);

internal static class Expect
{
    public static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

    public static void That(bool condition, [CallerArgumentExpression(nameof(condition))] string text = "")
    {
        if (!condition)
        {
            throw new Unmet($"Expected {text}");
        }
    }

    public static void Equal<T>(T expected, T actual)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual))
        {
            throw new Unmet($"Expected {expected}, got {actual}");
        }
    }

    public static void Contains(string part, object? whole)
    {
        if (whole?.ToString()?.Contains(part, StringComparison.Ordinal) != true)
        {
            throw new Unmet($"Expected \"{part}\" in {whole}");
        }
    }

    /// <summary>Objects may hold more fields than the pattern. Arrays match element by element.</summary>
    public static void Like(string pattern, JsonNode? actual)
    {
        if (!Matches(JsonNode.Parse(pattern), actual))
        {
            throw new Unmet($"Expected {pattern}, got {actual?.ToJsonString()}");
        }
    }

    /// <summary>Repeats a check until it holds.</summary>
    public static async Task Eventually(Func<Task> check)
    {
        for (var clock = Stopwatch.StartNew(); ; await Task.Delay(20))
        {
            try
            {
                await check();
                return;
            }
            catch (Exception error) when (error is Unmet or HttpRequestException or IOException && clock.Elapsed < Patience)
            {
            }
        }
    }

    public static Task Until(Func<bool> condition, [CallerArgumentExpression(nameof(condition))] string text = "") =>
        Eventually(() =>
        {
            That(condition(), text);
            return Task.CompletedTask;
        });

    private static bool Matches(JsonNode? pattern, JsonNode? actual) => (pattern, actual) switch
    {
        (JsonObject fields, JsonObject) => fields.All(field => Matches(field.Value, actual[field.Key])),
        (JsonArray some, JsonArray all) => some.Count == all.Count && some.Zip(all).All(pair => Matches(pair.First, pair.Second)),
        _ => JsonNode.DeepEquals(pattern, actual),
    };
}
