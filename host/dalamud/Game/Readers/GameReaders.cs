using System;
using System.Text.Json.Nodes;
using System.Threading.Tasks;

namespace XivMcp.Game.Readers;

/// <summary>
/// Answers the requests that only read. They run on the thread pool, where the game's sheets are
/// loaded and searched, and take a frame's time only to copy values out of the game.
/// </summary>
internal sealed class GameReaders
{
    private readonly CharacterReader characters;
    private readonly ItemLookup items;
    private readonly StorageReader storages;
    private readonly RetainerReader retainers;
    private readonly QuestReader quests;
    private readonly PartyReader party;
    private readonly ZoneReader zones;

    public GameReaders(Services services, FrameQueue frames)
    {
        var sheets = new Sheets(services.Data);
        var character = new Character(services.Client, services.Player, services.Objects, services.Condition, sheets);
        var game = new GameMemory(frames, character);
        characters = new(services, game, sheets);
        items = new(services, game, sheets);
        storages = new(services.Inventory, game);
        retainers = new(character, game, sheets);
        quests = new(services.Data, game);
        party = new(services.Party, character, game, sheets);
        zones = new(services, game);
    }

    /// <summary>Called once a frame, on the framework thread.</summary>
    public void Tick() => retainers.Tick();

    /// <summary>Null if the request is not a reader's.</summary>
    public Task<JsonObject>? AnswerAsync(string method, JsonObject given)
    {
        Func<Task<JsonObject>>? read = method switch
        {
            "FindItem" => () => items.FindAsync(given.Need<string>("search")),
            "FindDuty" => () => Task.FromResult(zones.FindDuty(given.Need<string>("search"))),
            "FindQuest" => () => quests.FindAsync(given.Need<string>("search")),
            "GetCharacter" => characters.GetAsync,
            "GetCurrencyCaps" => characters.GetCurrencyCapsAsync,
            "GetRetainers" => retainers.GetAsync,
            "LocateItem" => () => storages.LocateAsync(given.Need<string>("itemId")),
            "GetQuests" => quests.GetAsync,
            "GetParty" => party.GetAsync,
            "GetDuty" => zones.GetDutyAsync,
            "GetWeather" => () => zones.GetWeatherAsync(given.Need<uint>("zoneId"), given.Need<byte>("periods")),
            _ => null,
        };
        return read is null ? null : Task.Run(read);
    }
}
