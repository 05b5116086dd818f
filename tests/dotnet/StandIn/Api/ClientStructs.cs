using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using FFXIVClientStructs.Interop;
using FFXIVClientStructs.STD;

namespace FFXIVClientStructs.STD
{
    public record struct StdPair<T1, T2>(T1 Item1, T2 Item2);

    public struct StdMap<TKey, TValue> where TKey : unmanaged where TValue : unmanaged
    {
        private Entries entries;
        private int count;

        public Span<StdPair<TKey, TValue>>.Enumerator GetEnumerator() =>
            MemoryMarshal.CreateSpan(ref entries[0], count).GetEnumerator();

        internal void HoldOnly(TKey key, TValue value) => (entries[0], count) = (new(key, value), 1);

        [InlineArray(8)]
        private struct Entries
        {
            private StdPair<TKey, TValue> first;
        }
    }

    /// <summary>The game's one instance of a structure, at a fixed address.</summary>
    internal static unsafe class Singleton<T> where T : unmanaged
    {
        public static readonly T* Address = (T*)NativeMemory.AllocZeroed((nuint)sizeof(T));
    }
}

namespace FFXIVClientStructs.FFXIV.Client.Game
{
    public enum InventoryType : uint { EquippedItems = 1000, SaddleBag1 = 4000, PremiumSaddleBag2 = 4101, RetainerMarket = 12002 }

    public struct InventoryContainer
    {
        public bool IsLoaded;
    }

    public unsafe struct InventoryManager
    {
        internal fixed ulong Prices[20];
        private InventoryContainer worn, market, saddlebag, carried;

        public static InventoryManager* Instance() => Singleton<InventoryManager>.Address;

        /// <summary>All containers but these are loaded together.</summary>
        public InventoryContainer* GetInventoryContainer(InventoryType inventoryType) => inventoryType switch
        {
            InventoryType.EquippedItems => &Instance()->worn,
            InventoryType.RetainerMarket => &Instance()->market,
            >= InventoryType.SaddleBag1 and <= InventoryType.PremiumSaddleBag2 => &Instance()->saddlebag,
            _ => &Instance()->carried,
        };

        public ulong GetRetainerMarketPrice(short slot) => Prices[slot];

        public readonly uint GetMaxCompanySeals(byte grandcompanyId) => grandcompanyId == 1 ? 10_000u : 0;

        public readonly int GetWeeklyAcquiredTomestoneCount() => 120;

        public static int GetLimitedTomestoneWeeklyLimit() => 450;
    }

    public unsafe struct CurrencyManager
    {
        public StdMap<uint, SpecialCurrencyItem> SpecialItemBucket;
        public StdMap<uint, CurrencyItem> ItemBucket;

        public static CurrencyManager* Instance() => Singleton<CurrencyManager>.Address;

        public readonly bool HasItem(uint itemId) => itemId == StandIn.GameData.Scrip;

        public readonly uint GetItemMaxCount(uint itemId) => HasItem(itemId) ? 4000u : 0;

        public record struct SpecialCurrencyItem(uint Count);

        public record struct CurrencyItem(ushort Count);
    }

    public unsafe struct RetainerManager
    {
        public bool IsReady;
        private Fixed<Retainer> retainers;

        public Span<Retainer> Retainers => retainers.OfLength(10);

        internal static string? LastSelected { get; set; }

        public static RetainerManager* Instance() => Singleton<RetainerManager>.Address;

        public readonly Retainer* GetActiveRetainer()
        {
            Singleton<Retainer>.Address->Name = new(LastSelected ?? "");
            return LastSelected is null ? null : Singleton<Retainer>.Address;
        }

        public struct Retainer
        {
            public ulong RetainerId;
            public byte ClassJob, Level, ItemCount, MarketItemCount;
            public uint Gil, VentureComplete;
            public ushort VentureId;
            internal FixedText Name;

            public readonly string NameString => Name.ToString();
        }
    }
}

namespace FFXIVClientStructs.FFXIV.Client.UI
{
    public unsafe struct RaptureAtkModule
    {
        internal bool TextInputActive;

        public static RaptureAtkModule* Instance() => Singleton<RaptureAtkModule>.Address;

        public readonly bool IsTextInputActive() => TextInputActive;
    }
}

namespace FFXIVClientStructs.FFXIV.Client.UI.Agent
{
    public record struct FlagMapMarker(uint TerritoryId, uint MapId, float XFloat, float YFloat);

    public unsafe struct AgentMap
    {
        public byte FlagMarkerCount;
        private FlagMapMarker flag;

        public Span<FlagMapMarker> FlagMapMarkers => MemoryMarshal.CreateSpan(ref flag, 1);

        public static AgentMap* Instance() => Singleton<AgentMap>.Address;
    }
}
