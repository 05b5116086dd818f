using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.Json.Nodes;

namespace XivMcp;

/// <summary>
/// Shorthands for JSON nodes. The plugin serialises no type of its own by reflection, because the
/// serialiser's caches would keep it in memory after it is unloaded.
/// </summary>
internal static class Json
{
    public static T Need<T>(this JsonNode? fields, string name) =>
        fields is JsonObject && fields[name] is JsonValue value && value.TryGetValue<T>(out var found)
            ? found
            : throw new Refusal($"\"{name}\" is missing or of the wrong type. See docs/game-link.md.");

    /// <summary>An item's or a currency's id, which is text on the wire.</summary>
    public static string Id(uint id) => id.ToString(CultureInfo.InvariantCulture);

    public static JsonArray ToJson(this IEnumerable<JsonNode> nodes) => new([.. nodes.Cast<JsonNode?>()]);
}
