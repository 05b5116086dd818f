using System.Runtime.InteropServices;
using System.Text;
using FFXIVClientStructs.FFXIV.Application.Network.WorkDefinitions;
using FFXIVClientStructs.Interop;
using FFXIVClientStructs.STD;

// The structures that the game tools read. Names and types are those of FFXIVClientStructs.
namespace FFXIVClientStructs.Interop
{
    public readonly unsafe struct Pointer<T>(T* value) where T : unmanaged
    {
        public T* Value => value;
    }

    /// <summary>An array or a text that a structure holds. Its memory is never freed.</summary>
    internal unsafe struct Fixed<T> where T : unmanaged
    {
        private T* first;
        private int length;

        public Fixed(ReadOnlySpan<T> values) => values.CopyTo(OfLength(values.Length));

        public readonly Span<T> Span => new(first, length);

        public Span<T> OfLength(int wanted)
        {
            if (first is null)
            {
                first = (T*)NativeMemory.AllocZeroed((nuint)(wanted * sizeof(T)));
                length = wanted;
            }

            return Span;
        }
    }

    internal readonly struct FixedText(string text)
    {
        private readonly Fixed<byte> bytes = new(Encoding.UTF8.GetBytes(text));

        public override string ToString() => Encoding.UTF8.GetString(bytes.Span);
    }
}

namespace FFXIVClientStructs.FFXIV.Application.Network.WorkDefinitions
{
    public record struct QuestWork(ushort QuestId, byte Sequence);
}

namespace FFXIVClientStructs.FFXIV.Client.Game
{
    public unsafe struct QuestManager
    {
        public byte NumLeveAllowances;
        private Fixed<QuestWork> accepted;

        public Span<QuestWork> NormalQuests => accepted.OfLength(30);

        internal static HashSet<ushort> Complete { get; } = [];

        public static QuestManager* Instance() => Singleton<QuestManager>.Address;

        public static bool IsQuestComplete(uint questId) => Complete.Contains((ushort)(questId & 0xFFFF));
    }

    public unsafe struct WeatherManager
    {
        public byte WeatherId;

        public static WeatherManager* Instance() => Singleton<WeatherManager>.Address;

        public readonly byte GetCurrentWeather() => WeatherId;

        /// <summary>Here every zone has the weathers 1 and 2 in turn.</summary>
        public readonly byte GetWeatherForDaytime(ushort territoryTypeId, int daytimeOffset) => (byte)(1 + (daytimeOffset % 2));
    }
}

namespace FFXIVClientStructs.FFXIV.Client.Game.UI
{
    public unsafe struct PlayerState
    {
        public byte MaxLevel;

        public static PlayerState* Instance() => Singleton<PlayerState>.Address;
    }

    public unsafe struct UIState
    {
        public ushort CurrentItemLevel;

        public static UIState* Instance() => Singleton<UIState>.Address;
    }
}

namespace FFXIVClientStructs.FFXIV.Client.UI.Misc
{
    public unsafe struct ItemFinderModule
    {
        public bool IsSaddleBagCached;
        public StdMap<ulong, Pointer<ItemFinderRetainerInventory>> RetainerInventories;
        internal ulong SummonedThisLogin;
        private Fixed<uint> ids, premiumIds;
        private Fixed<ushort> counts, premiumCounts;

        public Span<uint> SaddleBagItemIds => ids.OfLength(70);
        public Span<uint> PremiumSaddleBagItemIds => premiumIds.OfLength(70);
        public Span<ushort> SaddleBagItemCount => counts.OfLength(70);
        public Span<ushort> PremiumSaddleBagItemCount => premiumCounts.OfLength(70);

        public static ItemFinderModule* Instance() => Singleton<ItemFinderModule>.Address;

        public readonly bool IsRetainerCurrent(ulong retainerId) => retainerId == SummonedThisLogin;
    }

    public struct ItemFinderRetainerInventory
    {
        private Fixed<uint> equipped, ids;
        private Fixed<ushort> counts, crystals;

        public Span<uint> EquippedItemIds => equipped.OfLength(14);
        public Span<uint> ItemIds => ids.OfLength(175);
        public Span<ushort> ItemCount => counts.OfLength(175);
        public Span<ushort> CrystalQuantities => crystals.OfLength(18);
    }
}

namespace FFXIVClientStructs.FFXIV.Client.UI.Info
{
    public unsafe struct InfoProxyCrossRealm
    {
        public byte LocalPlayerGroupIndex;
        public bool IsInCrossRealmParty;
        private Fixed<CrossRealmGroup> groups;

        public Span<CrossRealmGroup> CrossRealmGroups => groups.OfLength(6);

        public static InfoProxyCrossRealm* Instance() => Singleton<InfoProxyCrossRealm>.Address;
    }

    public struct CrossRealmGroup
    {
        public byte GroupMemberCount;
        private Fixed<CrossRealmMember> members;

        public Span<CrossRealmMember> GroupMembers => members.OfLength(8);
    }

    public struct CrossRealmMember
    {
        public ulong ContentId;
        public byte Level, ClassJobId;
        public short HomeWorld;
        public bool IsPartyLeader;
        internal FixedText Name;

        public readonly string NameString => Name.ToString();
    }
}
