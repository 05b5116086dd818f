using System.Collections;
using System.Numerics;
using Dalamud.Game.ClientState.Conditions;
using Dalamud.Game.ClientState.Objects.Enums;
using Dalamud.Game.ClientState.Objects.SubKinds;
using Dalamud.Game.ClientState.Objects.Types;
using Dalamud.Game.Text.SeStringHandling;
using Dalamud.Game.Text.SeStringHandling.Payloads;
using Dalamud.Plugin.Services;
using Dalamud.Utility;
using FFXIVClientStructs.FFXIV.Client.Game;
using FFXIVClientStructs.FFXIV.Client.Game.UI;
using FFXIVClientStructs.FFXIV.Client.UI.Agent;
using Lumina.Excel;
using Lumina.Excel.Sheets;

namespace StandIn;

/// <summary>The character and what is around it. For the framework thread only.</summary>
public sealed unsafe class World : IClientState, IPlayerState, ICondition, IGameGui
{
    public const string FirstCharacter = "Mira Tidewalker";

    private readonly Framework framework;
    private readonly Bags bags;
    private readonly HashSet<ConditionFlag> conditions = [];
    private (ulong Id, string Name) character = (0x40_0000_1234_5678, FirstCharacter);
    private uint zone = GameData.Limsa;
    private uint map = 12;

    internal World(Framework framework, Bags bags)
    {
        (this.framework, this.bags) = (framework, bags);
        Objects = new(framework, this);
        *AgentMap.Instance() = default;
        RetainerManager.LastSelected = null;
        Telepo.Rebuild = RebuildAetheryteList;
    }

    public event IClientState.LogoutDelegate? Logout;

    public Thing Player { get; } = new(1, ObjectKind.Pc, new(FirstCharacter));

    public List<Thing> Things { get; } =
    [
        new(2, ObjectKind.EventObj, new("Summoning Bell")) { Position = new(-60, 18, 20) },
        new(3, ObjectKind.Aetheryte, new("Aetheryte"), 8) { Position = new(-84, 18, 0) },
        new(4, ObjectKind.Aetheryte, new("Aethernet Shard"), 49) { Position = new(5, 18, 0) },
        new(5, ObjectKind.Pc, new("Summoning Bell")) { Position = new(1, 18, 1) },
    ];

    public bool IsLoggedIn => framework.Checked(character.Id != 0);
    public bool IsPvPExcludingDen { get; set; }
    public uint TerritoryType => IsLoggedIn ? zone : 0;
    public uint MapId => IsLoggedIn ? map : 0;
    public bool IsLoaded => IsLoggedIn;
    public string CharacterName => framework.Checked(character.Name);
    public ulong ContentId => framework.Checked(character.Id);
    public short Level => 90;
    public short EffectiveLevel => Level;
    public bool IsLevelSynced => false;
    public RowRef<ClassJob> ClassJob => new(19);
    public RowRef<Lumina.Excel.Sheets.World> CurrentWorld => new(IsLoggedIn ? 33u : 0);
    public RowRef<Lumina.Excel.Sheets.World> HomeWorld => CurrentWorld;

    public Vector3? Flag => AgentMap.Instance()->FlagMapMarkers[0] is { TerritoryId: not 0 } flag ? new(flag.XFloat, 18, flag.YFloat) : null;

    public List<TeleportInfo> Attuned { get; } = [new(8, (ushort)GameData.Limsa, 0, 100), new(52, (ushort)GameData.MiddleLaNoscea, 0, 216)];

    public int AetheryteListRebuilds { get; private set; }

    internal ObjectTable Objects { get; }

    public bool this[ConditionFlag flag]
    {
        get => framework.Checked(conditions.Contains(flag));
        set => _ = value ? conditions.Add(flag) : conditions.Remove(flag);
    }

    public short GetClassJobLevel(ClassJob classJob) =>
        framework.Checked<short>(classJob.ClassJobParent.RowId switch { 1 => Level, 3 => 100, 9 => 22, _ => 0 });

    public int GetClassJobExperience(ClassJob classJob) => framework.Checked(1200);

    /// <summary>Starts a loading screen, in which the character and all it has seem gone.</summary>
    public void BeginLoading(Bags.Sight sight = Bags.Sight.NoContainers) =>
        (this[ConditionFlag.BetweenAreas], bags.Showing) = (true, sight);

    public void EndLoading(uint arriveIn)
    {
        (zone, map) = (arriveIn, GameData.Row<TerritoryType>(arriveIn).Map.RowId);
        (this[ConditionFlag.BetweenAreas], bags.Showing) = (false, Bags.Sight.Clear);
    }

    public void LogOut() => EndSession(type: 1, code: 10000);

    public void LoseConnection() => EndSession(type: 2, code: 90002);

    public void LogIn(ulong id = 0x40_0000_1234_5678, string name = FirstCharacter) =>
        (character, bags.Showing) = ((id, name), Bags.Sight.Clear);

    public void SummonRetainer(string name)
    {
        (this[ConditionFlag.OccupiedSummoningBell], RetainerManager.LastSelected) = (true, name);
        InventoryManager.Instance()->GetInventoryContainer(InventoryType.RetainerMarket)->IsLoaded = true;
        Things.Add(new(6, ObjectKind.Retainer, new(name)));
    }

    public bool OpenMapWithMapLink(MapLinkPayload mapLink)
    {
        var spot = framework.Checked(mapLink.Spot);
        var at = (spot.At - MapUtil.Origin(GameData.Row<Map>(spot.Map))) * MapUtil.YalmsPerUnit;
        AgentMap.Instance()->FlagMapMarkers[0] = new(spot.Zone, spot.Map, at.X, at.Y);
        AgentMap.Instance()->FlagMarkerCount = 1;
        return true;
    }

    private List<TeleportInfo> RebuildAetheryteList()
    {
        AetheryteListRebuilds++;
        return Objects.LocalPlayer is null ? throw new InvalidOperationException("The game would have crashed.") : Attuned;
    }

    private void EndSession(int type, int code)
    {
        Logout?.Invoke(type, code);
        character = (0, "");
        bags.Showing = Bags.Sight.BareSlots;
    }

    public sealed record Thing(ulong GameObjectId, ObjectKind ObjectKind, SeString Name, uint BaseId = 0) : IPlayerCharacter
    {
        public Vector3 Position { get; set; } = new(0, 18, 0);
        public bool IsTargetable => true;
    }

    internal sealed class ObjectTable(Framework framework, World world) : IObjectTable
    {
        public IPlayerCharacter? LocalPlayer => IsFilled ? world.Player : null;

        private bool IsFilled => framework.IsInFrameworkUpdateThread
            ? world.IsLoggedIn && !world[ConditionFlag.BetweenAreas]
            : throw new InvalidOperationException("The object table was used off the main thread.");

        public IEnumerator<IGameObject> GetEnumerator() => (IsFilled ? world.Things.Prepend(world.Player) : []).GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
