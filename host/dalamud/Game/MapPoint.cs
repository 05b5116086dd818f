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

    public JsonObject ToJson() => new() { ["x"] = X, ["y"] = Y };
}
