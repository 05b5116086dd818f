using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game;
using Lumina.Excel.Sheets;

namespace XivMcp.Game.Readers;

/// <summary>The quests that the character has accepted or finished.</summary>
internal sealed class QuestReader(IDataManager data, GameMemory game)
{
    // The game's memory counts quests from 0, and their sheet from here.
    private const uint FirstRow = 65536;

    private readonly NameIndex<Quest> quests = new(() => data.GetExcelSheet<Quest>(), quest => quest.RowId, NameOf);

    public async Task<JsonObject> FindAsync(string search)
    {
        var found = quests.Find(search);
        return quests.Reply(search, await game.ReadAsync(() => found.ConvertAll(quest => Describe(quest, Steps()))));
    }

    public Task<JsonObject> GetAsync()
    {
        var sheet = data.GetExcelSheet<Quest>();
        return game.ReadAsync(() =>
        {
            var steps = Steps();
            return new JsonObject
            {
                ["quests"] = steps.Keys.Select(sheet.GetRowOrDefault).OfType<Quest>().Select(quest => Describe(quest, steps)).ToJson(),
                ["leveAllowances"] = LeveAllowances(),
            };
        });
    }

    // Some names open with an icon from the game's font.
    private static string NameOf(Quest quest) =>
        string.Concat(quest.Name.ExtractText().Where(letter => letter is < '\uE000' or > '\uF8FF')).Trim();

    private static unsafe byte LeveAllowances() => GameMemory.Require(QuestManager.Instance())->NumLeveAllowances;

    private static unsafe Dictionary<uint, byte> Steps()
    {
        Dictionary<uint, byte> steps = [];
        foreach (var accepted in GameMemory.Require(QuestManager.Instance())->NormalQuests)
        {
            if (accepted.QuestId != 0)
            {
                steps[FirstRow + accepted.QuestId] = accepted.Sequence;
            }
        }

        return steps;
    }

    private static JsonObject Describe(Quest quest, Dictionary<uint, byte> steps) => new()
    {
        ["id"] = quest.RowId,
        ["name"] = NameOf(quest),
        ["level"] = quest.ClassJobLevel[0],
        ["complete"] = QuestManager.IsQuestComplete(quest.RowId),
        ["step"] = steps.TryGetValue(quest.RowId, out var step) ? step : null,
    };
}
