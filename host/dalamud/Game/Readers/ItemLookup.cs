using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Plugin.Services;
using Lumina.Excel.Sheets;

namespace XivMcp.Game.Readers;

/// <summary>What the game's data says about an item: its recipes, gathering places and prices.</summary>
internal sealed class ItemLookup
{
    // The crafts are numbered in the order of their jobs.
    private const uint FirstCraftingJob = 8;

    private readonly IDataManager data;
    private readonly IPlayerState player;
    private readonly GameMemory game;
    private readonly Sheets sheets;
    private readonly NameIndex<Item> items;
    private readonly GatheringPlaces gathering;
    private readonly Lazy<ILookup<uint, Recipe>> recipes;
    private readonly Lazy<HashSet<uint>> soldForGil;

    public ItemLookup(Services services, GameMemory game, Sheets sheets)
    {
        (data, player, this.game, this.sheets) = (services.Data, services.Player, game, sheets);
        items = new(() => data.GetExcelSheet<Item>(), item => item.RowId, item => item.Name.ExtractText());
        gathering = new(data, sheets);
        recipes = new(() => data.GetExcelSheet<Recipe>().ToLookup(recipe => recipe.ItemResult.RowId));
        soldForGil = new(() => [.. data.GetSubrowExcelSheet<GilShopItem>().Flatten().Select(ware => ware.Item.RowId)]);
    }

    public async Task<JsonObject> FindAsync(string search)
    {
        var found = items.Find(search);
        var crafts = found.SelectMany(item => recipes.Value[item.RowId]).Select(JobOf).ToHashSet();
        var jobs = data.GetExcelSheet<ClassJob>().Where(job => crafts.Contains(job.RowId)).ToList();
        var levels = await game.ReadIfLoggedInAsync(() => jobs.ToDictionary(job => job.RowId, player.GetClassJobLevel));
        return items.Reply(search, found.Select(item => new JsonObject
        {
            ["id"] = Json.Id(item.RowId),
            ["name"] = item.Name.ExtractText(),
            ["marketable"] = item.ItemSearchCategory.RowId != 0 && !item.IsUntradable,

            // Every item has an asking price, also those that nobody sells.
            ["vendorPrice"] = soldForGil.Value.Contains(item.RowId) ? item.PriceMid : null,
            ["vendorPays"] = item.PriceLow > 0 ? item.PriceLow : null,
            ["recipes"] = recipes.Value[item.RowId].Select(recipe => Describe(recipe, levels?.GetValueOrDefault(JobOf(recipe)))).ToJson(),
            ["gathering"] = gathering.Of(item.RowId),
        }));
    }

    private static uint JobOf(Recipe recipe) => FirstCraftingJob + recipe.CraftType.RowId;

    private JsonObject Describe(Recipe recipe, short? characterLevel) => new()
    {
        ["id"] = recipe.RowId,
        ["job"] = sheets.JobName(JobOf(recipe)),
        ["level"] = data.GetExcelSheet<RecipeLevelTable>().GetRowOrDefault(recipe.RecipeLevelTable.RowId)?.ClassJobLevel ?? 0,
        ["characterLevel"] = characterLevel,
        ["yields"] = recipe.AmountResult,
        ["ingredients"] = recipe.Ingredient
            .Zip(recipe.AmountIngredient, (item, count) => (Id: item.RowId, Name: sheets.ItemName(item.RowId), Count: count))
            .Where(part => part.Count > 0 && part.Name != "")
            .Select(part => new JsonObject { ["id"] = Json.Id(part.Id), ["name"] = part.Name, ["count"] = part.Count })
            .ToJson(),
    };
}
