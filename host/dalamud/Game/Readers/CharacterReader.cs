using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Game.Inventory;
using FFXIVClientStructs.FFXIV.Client.Game;
using FFXIVClientStructs.FFXIV.Client.Game.UI;
using Lumina.Excel;
using Lumina.Excel.Sheets;

namespace XivMcp.Game.Readers;

/// <summary>The character's jobs and gear, and the caps on its currencies.</summary>
internal sealed class CharacterReader(Services services, GameMemory game, Sheets sheets)
{
    private const uint ConditionPerPercent = 300;

    // The three Grand Companies' seals, in the order of the companies.
    private const uint FirstSeal = 20, LastSeal = 22;

    private static readonly string[] Slots =
    [
        "main_hand", "off_hand", "head", "body", "hands", "waist", "legs", "feet",
        "ears", "neck", "wrists", "right_ring", "left_ring", "soul_crystal",
    ];

    public Task<JsonObject> GetAsync()
    {
        var jobs = services.Data.GetExcelSheet<ClassJob>().Where(job => job.Name.ExtractText() != "").ToList();
        var (growth, items) = (services.Data.GetExcelSheet<ParamGrow>(), services.Data.GetExcelSheet<Item>());
        return game.ReadAsync(() => Describe(jobs, growth, items));
    }

    public async Task<JsonObject> GetCurrencyCapsAsync()
    {
        var (items, kinds) = (services.Data.GetExcelSheet<Item>(), services.Data.GetExcelSheet<Tomestones>());
        var limited = services.Data.GetExcelSheet<TomestonesItem>()
            .Where(stone => kinds.GetRowOrDefault(stone.Tomestones.RowId)?.WeeklyLimit > 0)
            .Select(stone => (uint?)stone.Item.RowId)
            .LastOrDefault();
        return await game.ReadAsync(() => new JsonObject { ["caps"] = Caps(items), ["weekly"] = limited is { } id ? Weekly(id) : null });
    }

    private unsafe JsonObject Describe(List<ClassJob> jobs, ExcelSheet<ParamGrow> growth, ExcelSheet<Item> items)
    {
        var player = services.Player;
        var maxLevel = GameMemory.Require(PlayerState.Instance())->MaxLevel;
        return new()
        {
            ["job"] = sheets.JobName(player.ClassJob.RowId),
            ["level"] = player.Level,
            ["syncedLevel"] = player.IsLevelSynced ? player.EffectiveLevel : null,
            ["itemLevel"] = GameMemory.Require(UIState.Instance())->CurrentItemLevel,
            ["jobs"] = (
                from job in jobs
                let level = player.GetClassJobLevel(job)
                where level > 0 && IsUnlocked(job)
                select new JsonObject
                {
                    ["name"] = job.Name.ExtractText(),
                    ["abbreviation"] = job.Abbreviation.ExtractText(),
                    ["level"] = level,
                    ["exp"] = player.GetClassJobExperience(job),
                    ["expNeeded"] = level < maxLevel ? growth.GetRowOrDefault((uint)level)?.ExpToNext : null,
                }).ToJson(),
            ["gear"] = Gear(items),
        };
    }

    // A job has its class's level even before its quest is done.
    private static bool IsUnlocked(ClassJob job) =>
        job.ClassJobParent.RowId == job.RowId || QuestManager.IsQuestComplete(job.UnlockQuest.RowId);

    private JsonArray Gear(ExcelSheet<Item> items) => services.Inventory.GetInventoryItems(GameInventoryType.EquippedItems).ToArray()
        .Zip(Slots, (piece, slot) => (piece, slot))
        .Where(worn => !worn.piece.IsEmpty)
        .Select(worn => new JsonObject
        {
            ["slot"] = worn.slot,
            ["id"] = Json.Id(worn.piece.BaseItemId),
            ["name"] = sheets.ItemName(worn.piece.BaseItemId),
            ["itemLevel"] = items.GetRowOrDefault(worn.piece.BaseItemId)?.LevelItem.RowId ?? 0,
            ["hq"] = worn.piece.IsHq,
            ["conditionPercent"] = worn.piece.Condition / ConditionPerPercent,
            ["materia"] = worn.piece.MateriaEntries.Count,
        })
        .ToJson();

    private JsonObject Caps(ExcelSheet<Item> items)
    {
        var held = new Inventory(services.Inventory);
        if (!held.Read())
        {
            throw new Refusal("The game has not loaded the inventory yet. Try again in a moment.");
        }

        return new(
            from id in held.Currencies.Keys
            let cap = CapOf(id, items)
            where cap > 0
            select KeyValuePair.Create(Json.Id(id), (JsonNode?)cap));
    }

    private static unsafe uint CapOf(uint currency, ExcelSheet<Item> items)
    {
        var wallet = GameMemory.Require(CurrencyManager.Instance());
        return currency switch
        {
            >= FirstSeal and <= LastSeal => GameMemory.Require(InventoryManager.Instance())->GetMaxCompanySeals((byte)(currency - FirstSeal + 1)),
            _ when wallet->HasItem(currency) => wallet->GetItemMaxCount(currency),
            _ => items.GetRowOrDefault(currency)?.StackSize ?? 0,
        };
    }

    private unsafe JsonObject Weekly(uint tomestone) => new()
    {
        ["id"] = Json.Id(tomestone),
        ["name"] = sheets.ItemName(tomestone),
        ["earned"] = GameMemory.Require(InventoryManager.Instance())->GetWeeklyAcquiredTomestoneCount(),
        ["limit"] = InventoryManager.GetLimitedTomestoneWeeklyLimit(),
    };
}
