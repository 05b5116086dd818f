using System;
using System.Numerics;
using System.Text.Json.Nodes;
using Dalamud.Utility;
using Lumina.Excel.Sheets;

namespace XivMcp.Game;

/// <summary>Map coordinates, to two decimals: half a yalm.</summary>
internal readonly record struct MapPoint(double X, double Y)
{
    public static MapPoint Of(Vector3 world, Map map)
    {
        var point = MapUtil.WorldToMap(new Vector2(world.X, world.Z), map);
        return new(Math.Round(point.X, 2), Math.Round(point.Y, 2));
    }

    /// <summary>A point of the map's picture, which is 2048 pixels wide.</summary>
    public static MapPoint OfPixel(int x, int y, Map map) =>
        new(Math.Round(1 + (2.0 * x / map.SizeFactor), 2), Math.Round(1 + (2.0 * y / map.SizeFactor), 2));

    public JsonObject ToJson() => new() { ["x"] = X, ["y"] = Y };
}
