using System.Numerics;
using Dalamud.Game.ClientState.Objects.Enums;
using Dalamud.Game.Text;
using Dalamud.Game.Text.SeStringHandling;
using Lumina.Excel;
using Lumina.Excel.Sheets;
using Lumina.Text.ReadOnly;

namespace Dalamud.Game.Chat
{
    public interface IChatMessage
    {
        XivChatType LogKind { get; }
        XivChatRelationKind SourceKind { get; }
        ReadOnlySeString OriginalSender { get; }
    }

    public interface IHandleableChatMessage : IChatMessage;
}

namespace Dalamud.Game.ClientState.Conditions
{
    public enum ConditionFlag
    {
        Crafting = 5, Gathering, InCombat = 26, Casting, BoundByDuty = 34, PreparingToCraft = 41, Fishing = 43, BetweenAreas = 45,
        OccupiedSummoningBell = 50, BetweenAreas51, LoggingOut = 53, BoundByDuty56 = 56, BoundByDuty95 = 95,
    }
}

namespace Dalamud.Game.ClientState.GamePad
{
    [Flags]
    public enum GamepadButtons : ushort { None = 0, South = 0x0020 }
}

namespace Dalamud.Game.ClientState.Objects.Enums
{
    public enum ObjectKind : byte
    {
        Pc = 1, EventNpc = 3, Treasure, Aetheryte, GatheringPoint, EventObj, Retainer = 10, HousingEventObject = 12,
    }
}

namespace Dalamud.Game.ClientState.Objects.Types
{
    public interface IGameObject
    {
        SeString Name { get; }
        ulong GameObjectId { get; }
        uint BaseId { get; }
        ObjectKind ObjectKind { get; }
        bool IsTargetable { get; }
        Vector3 Position { get; }
    }
}

namespace Dalamud.Game.ClientState.Objects.SubKinds
{
    public interface IPlayerCharacter : Types.IGameObject;
}

namespace Dalamud.Game.ClientState.Party
{
    public interface IPartyMember
    {
        ulong ContentId { get; }
        SeString Name { get; }
        RowRef<World> World { get; }
        RowRef<ClassJob> ClassJob { get; }
        byte Level { get; }
    }
}

namespace Dalamud.Game.Command
{
    public sealed class CommandInfo(Action<string, string> handler)
    {
        public Action<string, string> Handler => handler;
        public string HelpMessage { get; set; } = "";
    }
}

namespace Dalamud.Game.Inventory
{
    public enum GameInventoryType : uint
    {
        Inventory1, Inventory2, Inventory3, Inventory4,
        EquippedItems = 1000, Currency = 2000, Crystals, KeyItems = 2004,
        ArmoryOffHand = 3200, ArmoryHead, ArmoryBody, ArmoryHands, ArmoryLegs = 3205, ArmoryFeets, ArmoryEar, ArmoryNeck,
        ArmoryWrist, ArmoryRings = 3300, ArmorySoulCrystal = 3400, ArmoryMainHand = 3500, RetainerMarket = 12002,
        SaddleBag1 = 4000, SaddleBag2, PremiumSaddleBag1 = 4100, PremiumSaddleBag2,
    }

    public readonly record struct GameInventoryItem(uint ItemId, int Quantity, uint InventorySlot)
    {
        internal const uint Hq = 1_000_000;

        public bool IsEmpty => ItemId == 0;
        public bool IsHq => ItemId > Hq;
        public uint BaseItemId => ItemId % Hq;
        public uint Condition => 26_100;
        public IReadOnlyList<Records.MateriaEntry> MateriaEntries => IsMelded ? [new(1, 0)] : [];

        internal bool IsMelded { get; init; }
    }
}

namespace Dalamud.Game.Inventory.Records
{
    public record MateriaEntry(ushort TypeId, byte GradeValue);
}

namespace Dalamud.Game.Inventory.InventoryEventArgTypes
{
    public abstract class InventoryEventArgs;
}

namespace Dalamud.Game.Text
{
    public enum XivChatType : ushort
    {
        Debug = 1, Say = 10, Shout, TellOutgoing, TellIncoming, Party, Alliance, Ls1, Ls8 = 23, FreeCompany,
        NoviceNetwork = 27, CustomEmote, StandardEmote, Yell, CrossParty = 32, PvPTeam = 36, CrossLinkShell1, Echo = 56,
        CrossLinkShell2 = 101, CrossLinkShell8 = 107,
    }

    public sealed class XivChatEntry
    {
        public XivChatType? Type { get; set; }
        public SeString Name { get; set; } = new("");
    }

    public enum XivChatRelationKind : byte { None, LocalPlayer, OtherPlayer = 4 }
}

namespace Dalamud.Game.Text.SeStringHandling
{
    public sealed record SeString(string TextValue)
    {
        public static implicit operator SeString(string text) => new(text);
    }
}

namespace Dalamud.Game.Text.SeStringHandling.Payloads
{
    public sealed class MapLinkPayload(uint territoryTypeId, uint mapId, float niceXCoord, float niceYCoord, float fudgeFactor = 0.05f)
    {
        internal (uint Zone, uint Map, Vector2 At) Spot => (territoryTypeId, mapId, new Vector2(niceXCoord, niceYCoord) + new Vector2(fudgeFactor));
    }
}

namespace Dalamud.Utility
{
    public enum ItemKind : uint { Normal, Hq = 1_000_000 }

    public static class ItemUtil
    {
        public static bool IsHighQuality(uint itemId) => itemId >= (uint)ItemKind.Hq;

        public static (uint ItemId, ItemKind Kind) GetBaseId(uint rawItemId) =>
            IsHighQuality(rawItemId) ? (rawItemId - (uint)ItemKind.Hq, ItemKind.Hq) : (rawItemId, ItemKind.Normal);
    }

    public static class MapUtil
    {
        internal const float YalmsPerUnit = 50;

        public static Vector2 WorldToMap(Vector2 worldCoordinates, Map map) => Origin(map) + (worldCoordinates / YalmsPerUnit);

        /// <summary>Where the world's origin lies on a map of 2048 pixels.</summary>
        internal static Vector2 Origin(Map map) =>
            new Vector2(1 + (2048f / map.SizeFactor)) + (new Vector2(map.OffsetX, map.OffsetY) / YalmsPerUnit);
    }

    public static class Util
    {
        internal static int Flashes { get; set; }
        internal static bool InFront { get; set; }

        public static bool ApplicationIsActivated() => InFront;

        public static void FlashWindow(bool flashIfOpen = false) => Flashes++;
    }
}
