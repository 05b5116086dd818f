using System.Collections.Generic;
using System.Runtime.InteropServices;
using Dalamud.Game.Inventory;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game;
using static Dalamud.Game.Inventory.GameInventoryType;

namespace XivMcp.Game;

/// <summary>What the character has, as last read from the game.</summary>
internal sealed class Inventory(IGameInventory inventory)
{
    private const uint GilItem = 1;

    private static readonly GameInventoryType[] Carried =
    [
        Inventory1, Inventory2, Inventory3, Inventory4, Crystals, KeyItems,
        ArmoryMainHand, ArmoryOffHand, ArmoryHead, ArmoryBody, ArmoryHands, ArmoryLegs, ArmoryFeets,
        ArmoryEar, ArmoryNeck, ArmoryWrist, ArmoryRings, ArmorySoulCrystal,
    ];

    // Scrips and the like lie outside the inventory and raise no event. One that the game stops listing
    // is unknown, so it keeps its count.
    private readonly Dictionary<uint, long> wallet = [];

    private readonly HashSet<GameInventoryType> everLoaded = [];

    public long Gil { get; private set; }

    public Dictionary<uint, long> Items { get; } = [];

    public Dictionary<uint, long> Currencies { get; } = [];

    public static unsafe bool IsLoaded(GameInventoryType type)
    {
        var manager = InventoryManager.Instance();
        var container = manager is null ? null : manager->GetInventoryContainer((InventoryType)type);
        return container is not null && container->IsLoaded;
    }

    public void ForgetWallet() => wallet.Clear();

    /// <summary>Reads everything. False if the game does not have it at hand, which is not having nothing.</summary>
    public bool Read()
    {
        Items.Clear();
        Currencies.Clear();

        // No character can put their weapon away, so bare slots are slots that have not been filled yet.
        if (!Count(EquippedItems, Items) || Items.Count == 0 || !Count(Currency, Currencies))
        {
            return false;
        }

        foreach (var container in Carried)
        {
            if (!Count(container, Items))
            {
                return false;
            }
        }

        Currencies.Remove(GilItem, out var gil);
        Gil = gil;
        ReadWallet();
        foreach (var (id, count) in wallet)
        {
            if (count > 0)
            {
                Currencies.TryAdd(id, count);
            }
        }

        return true;
    }

    /// <summary>Tells whether a currency outside the inventory has changed. Allocates only for a new one.</summary>
    public unsafe bool ReadWallet()
    {
        var manager = CurrencyManager.Instance();
        if (manager is null)
        {
            return false;
        }

        var changed = false;
        foreach (var entry in manager->SpecialItemBucket)
        {
            changed |= Note(entry.Item1, entry.Item2.Count);
        }

        foreach (var entry in manager->ItemBucket)
        {
            changed |= Note(entry.Item1, entry.Item2.Count);
        }

        return changed;
    }

    private bool Note(uint id, long count)
    {
        ref var known = ref CollectionsMarshal.GetValueRefOrAddDefault(wallet, id, out _);
        var changed = known != count;
        known = count;
        return changed;
    }

    private bool Count(GameInventoryType container, Dictionary<uint, long> counts)
    {
        // Dalamud shows a container that is not loaded as bare slots. One that never was holds nothing to lose.
        if (!IsLoaded(container))
        {
            return container != Currency && !everLoaded.Contains(container);
        }

        everLoaded.Add(container);
        var slots = inventory.GetInventoryItems(container);
        foreach (var slot in slots)
        {
            if (!slot.IsEmpty && slot.Quantity > 0)
            {
                CollectionsMarshal.GetValueRefOrAddDefault(counts, slot.BaseItemId, out _) += slot.Quantity;
            }
        }

        return !slots.IsEmpty;
    }
}
