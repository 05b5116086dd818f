using Dalamud.Game.Inventory;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game;
using static Dalamud.Game.Inventory.GameInventoryType;

namespace StandIn;

/// <summary>What the game shows of a character's inventory. For the framework thread only.</summary>
public sealed unsafe class Bags : IGameInventory
{
    private const int Slots = 35;

    private readonly Framework framework;
    private readonly GameInventoryItem[] bare = new GameInventoryItem[Slots];
    private readonly Dictionary<GameInventoryType, GameInventoryItem[]> containers =
        Enum.GetValues<GameInventoryType>().ToDictionary(type => type, _ => new GameInventoryItem[Slots]);
    private bool changed;

    internal Bags(Framework framework)
    {
        (this.framework, Showing) = (framework, Sight.Clear);
        Set(EquippedItems, GameData.Sword, 1);
        Set(Currency, GameData.Gil, 100_000);
        Set(Currency, GameData.Poetics, 800);
        Set(Inventory1, GameData.IronOre, 12);
        SetScrips(500);
    }

    public event IGameInventory.InventoryChangelogDelegate? InventoryChanged;

    public enum Sight { Clear, NoContainers, BareSlots, BareBags, BagsNotLoaded }

    /// <summary>How the game fails to show what is there, as it may around a loading screen.</summary>
    public Sight Showing
    {
        get;
        set
        {
            (field, changed) = (value, true);
            InventoryManager.Instance()->GetInventoryContainer(InventoryType.EquippedItems)->IsLoaded = true;
            InventoryManager.Instance()->GetInventoryContainer(default)->IsLoaded = value != Sight.BagsNotLoaded;
        }
    }

    /// <summary>How many times a container has been read.</summary>
    public int Reads { get; private set; }

    public int Gil
    {
        get => containers[Currency].First(slot => slot.ItemId == GameData.Gil).Quantity;
        set => Set(Currency, GameData.Gil, value);
    }

    public ReadOnlySpan<GameInventoryItem> GetInventoryItems(GameInventoryType type)
    {
        Reads++;
        return framework.Checked(Showing) switch
        {
            Sight.NoContainers => [],
            Sight.BareSlots => bare,
            Sight.BareBags or Sight.BagsNotLoaded when type != EquippedItems => bare,
            _ => containers[type],
        };
    }

    /// <summary>Makes a container hold that many of an item, and gives the slot.</summary>
    public int Set(GameInventoryType container, uint item, int quantity, bool hq = false, bool melded = false)
    {
        var (slots, id) = (containers[container], item + (hq ? GameInventoryItem.Hq : 0));
        var slot = Array.FindIndex(slots, held => held.ItemId == id);
        slot = slot >= 0 ? slot : Array.FindIndex(slots, held => held.IsEmpty);
        (slots[slot], changed) = (quantity == 0 ? default : new(id, quantity, (uint)slot) { IsMelded = melded }, true);
        return slot;
    }

    /// <summary>Scrips are in no container, and raise no event.</summary>
    public void SetScrips(uint count) => CurrencyManager.Instance()->SpecialItemBucket.HoldOnly(GameData.Scrip, new(count));

    public void PutOnMarket(uint item, int quantity, ulong price) =>
        InventoryManager.Instance()->Prices[Set(RetainerMarket, item, quantity)] = price;

    internal void RaiseChanges()
    {
        if (changed)
        {
            changed = false;
            InventoryChanged?.Invoke([]);
        }
    }
}
