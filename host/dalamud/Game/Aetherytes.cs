using System.Linq;
using System.Text.Json.Nodes;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game.UI;
using Lumina.Excel;
using Lumina.Excel.Sheets;

namespace XivMcp.Game;

/// <summary>The aetherytes that the character is attuned to. For the framework thread only.</summary>
internal sealed class Aetherytes(IDataManager data, Character character, Sheets sheets)
{
    private const byte MarksAetheryte = 3;

    private readonly SubrowExcelSheet<MapMarker> markers = data.GetSubrowExcelSheet<MapMarker>();

    /// <summary>Not through Dalamud's IAetheryteList, which has the game rebuild the list twice for each entry.</summary>
    public unsafe ILookup<uint, TeleportInfo> ReadByZone()
    {
        // Without a character, rebuilding the list crashes the game.
        var telepo = character.IsLoading ? null : Telepo.Instance();
        TeleportInfo[] attuned = [];
        if (telepo is not null)
        {
            telepo->UpdateAetheryteList();
            attuned = telepo->TeleportList.AsSpan().ToArray();
        }

        return attuned.ToLookup(entry => (uint)entry.TerritoryId);
    }

    public JsonObject Describe(TeleportInfo entry) => new()
    {
        ["id"] = entry.AetheryteId,
        ["subIndex"] = entry.SubIndex,
        ["name"] = sheets.AetheryteName(entry.AetheryteId),
        ["cost"] = entry.GilCost,
        ["position"] = PositionOf(entry)?.ToJson(),
    };

    // An estate has no marker.
    private MapPoint? PositionOf(TeleportInfo entry)
    {
        if (sheets.MapOfZone(entry.TerritoryId) is not { } map || markers.GetRowOrDefault(map.MapMarkerRange) is not { } onMap)
        {
            return null;
        }

        return onMap
            .Where(marker => marker.DataType == MarksAetheryte && marker.DataKey.RowId == entry.AetheryteId)
            .Select(marker => (MapPoint?)MapPoint.OfPixel(marker.X, marker.Y, map))
            .FirstOrDefault();
    }
}
