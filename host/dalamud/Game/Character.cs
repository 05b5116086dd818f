using System;
using System.Numerics;
using Dalamud.Game.ClientState.Conditions;
using Dalamud.Plugin.Services;
using Lumina.Excel.Sheets;

namespace XivMcp.Game;

/// <summary>Who and where the character is. For the framework thread only; nothing here allocates.</summary>
internal sealed class Character(
    IClientState client, IPlayerState player, IObjectTable objects, ICondition condition, Sheets sheets)
{
    public bool IsLoggedIn => client.IsLoggedIn;

    /// <summary>Zero while it is not known.</summary>
    public ulong Id => player.IsLoaded ? player.ContentId : 0;

    public string Name => player.CharacterName;

    public uint Zone => client.TerritoryType;

    public uint World => player.CurrentWorld.RowId;

    public uint HomeWorld => player.HomeWorld.RowId;

    public Map? Map => sheets.Map(client.MapId);

    /// <summary>Between zones or on the way out, when the game's memory says nothing that can be trusted.</summary>
    public bool IsLoading =>
        condition[ConditionFlag.BetweenAreas] || condition[ConditionFlag.BetweenAreas51] ||
        condition[ConditionFlag.LoggingOut] || objects.LocalPlayer is null;

    public Conditions Conditions =>
        When(Conditions.Duty, ConditionFlag.BoundByDuty, ConditionFlag.BoundByDuty56, ConditionFlag.BoundByDuty95) |
        When(Conditions.Combat, ConditionFlag.InCombat) |
        When(Conditions.Crafting, ConditionFlag.Crafting, ConditionFlag.PreparingToCraft) |
        When(Conditions.Gathering, ConditionFlag.Gathering, ConditionFlag.Fishing) |
        (client.IsPvPExcludingDen ? Conditions.Pvp : Conditions.None) |
        (IsLoading ? Conditions.Loading : Conditions.None);

    public bool IsCasting => condition[ConditionFlag.Casting];

    public bool IsAtBell => condition[ConditionFlag.OccupiedSummoningBell];

    public Vector3? Position => IsLoading ? null : objects.LocalPlayer?.Position;

    public MapPoint? OnMap => Position is { } position && Map is { } map ? MapPoint.Of(position, map) : null;

    private Conditions When(Conditions result, params ReadOnlySpan<ConditionFlag> anyOf)
    {
        foreach (var flag in anyOf)
        {
            if (condition[flag])
            {
                return result;
            }
        }

        return Conditions.None;
    }
}
