using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Game.Inventory;
using Dalamud.Plugin.Services;
using Dalamud.Utility;
using FFXIVClientStructs.FFXIV.Client.UI.Misc;
using static Dalamud.Game.Inventory.GameInventoryType;

namespace XivMcp.Game.Readers;

/// <summary>Where an item is kept. For what is not open it reads the copies that the game's own item search uses.</summary>
internal sealed class StorageReader(IGameInventory inventory, GameMemory game)
{
    // The shards, crystals and clusters have a slot each, in the order of their ids.
    private const uint FirstCrystal = 2;

    private static readonly GameInventoryType[] Saddlebags = [SaddleBag1, SaddleBag2, PremiumSaddleBag1, PremiumSaddleBag2];

    public Task<JsonObject> LocateAsync(string itemId)
    {
        var item = uint.TryParse(itemId, CultureInfo.InvariantCulture, out var id) && id != 0
            ? id
            : throw new Refusal("\"itemId\" is no item's id. Look it up with FindItem.");
        return game.ReadAsync(() =>
        {
            List<Storage> storages =
            [
                new("bags", InContainers(item, [.. Inventory.Bags, Crystals], Age.Seconds(0))),
                new("armoury", InContainers(item, Inventory.Armoury, Age.Seconds(0))),
                new("equipped", InContainers(item, [EquippedItems], Age.Seconds(0))),
                new("saddlebag", InContainers(item, Saddlebags, Age.ThisLogin) ?? InSaddlebagCopy(item)),
                .. WithRetainers(item),
            ];
            return new JsonObject
            {
                ["searched"] = storages.Where(storage => storage.Stock is not null).Select(Describe).ToJson(),
                ["unseen"] = storages.Where(storage => storage.Stock is null).Select(Describe).ToJson(),
            };
        });
    }

    private static JsonObject Describe(Storage storage)
    {
        var row = new JsonObject { ["storage"] = storage.Kind, ["retainer"] = storage.Retainer };
        if (storage.Stock is { } stock)
        {
            (row["count"], row["hq"], row["age"]) = (stock.Count, stock.Hq, stock.Age);
        }

        return row;
    }

    private Stock? InContainers(uint item, GameInventoryType[] containers, JsonNode age)
    {
        Stock? stock = null;
        foreach (var container in containers.Where(Inventory.IsLoaded))
        {
            stock ??= new(item, age);
            foreach (var slot in inventory.GetInventoryItems(container))
            {
                stock.Add(slot.ItemId, slot.Quantity);
            }
        }

        return stock;
    }

    private static unsafe Stock? InSaddlebagCopy(uint item)
    {
        var finder = GameMemory.Require(ItemFinderModule.Instance());
        if (!finder->IsSaddleBagCached)
        {
            return null;
        }

        var stock = new Stock(item, Age.Unknown);
        stock.Add(finder->SaddleBagItemIds, finder->SaddleBagItemCount);
        stock.Add(finder->PremiumSaddleBagItemIds, finder->PremiumSaddleBagItemCount);
        return stock;
    }

    private static IEnumerable<Storage> WithRetainers(uint item)
    {
        var copies = InRetainerCopies(item);

        // Before the game has fetched its list, the copies have no names, and one may be missing.
        return RetainerReader.List()?.Select(retainer => new Storage("retainer", copies.GetValueOrDefault(retainer.RetainerId), retainer.NameString))
            ?? copies.Values.DefaultIfEmpty().Select(stock => new Storage("retainer", stock));
    }

    private static unsafe Dictionary<ulong, Stock> InRetainerCopies(uint item)
    {
        var finder = GameMemory.Require(ItemFinderModule.Instance());
        Dictionary<ulong, Stock> stocks = [];
        foreach (var entry in finder->RetainerInventories)
        {
            var copy = GameMemory.Require(entry.Item2.Value);
            var stock = stocks[entry.Item1] = new(item, finder->IsRetainerCurrent(entry.Item1) ? Age.ThisLogin : Age.Unknown);
            stock.Add(copy->ItemIds, copy->ItemCount);
            foreach (var worn in copy->EquippedItemIds)
            {
                stock.Add(worn, 1);
            }

            for (var slot = 0; slot < copy->CrystalQuantities.Length; slot++)
            {
                stock.Add(FirstCrystal + (uint)slot, copy->CrystalQuantities[slot]);
            }
        }

        return stocks;
    }

    /// <summary>Without a stock, the game has no copy of it.</summary>
    private sealed record Storage(string Kind, Stock? Stock, string? Retainer = null);

    /// <summary>Counts one item among the slots that it is shown.</summary>
    private sealed class Stock(uint item, JsonNode age)
    {
        public long Count { get; private set; }

        public long Hq { get; private set; }

        public JsonNode Age => age;

        public void Add(uint rawId, int quantity)
        {
            if (ItemUtil.GetBaseId(rawId).ItemId == item)
            {
                Count += quantity;
                Hq += ItemUtil.IsHighQuality(rawId) ? quantity : 0;
            }
        }

        public void Add(ReadOnlySpan<uint> rawIds, ReadOnlySpan<ushort> quantities)
        {
            for (var slot = 0; slot < rawIds.Length; slot++)
            {
                Add(rawIds[slot], quantities[slot]);
            }
        }
    }
}
