using System.Text.Json.Nodes;

namespace XivMcp.Game.Readers;

/// <summary>How old the game's copy of something is, as the host reads it.</summary>
internal static class Age
{
    public static JsonNode ThisLogin => "this_login";

    public static JsonNode Unknown => "unknown";

    public static JsonNode Seconds(long seconds) => new JsonObject { ["seconds"] = seconds };
}
