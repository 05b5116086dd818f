using Dalamud.Game.ClientState.Conditions;
using Dalamud.Game.Inventory;

namespace Tests.Cases;

/// <summary>The tools that read the character and the game's data, through the real host.</summary>
internal static class GameTools
{
    public static async Task AnItemIsLookedUpWithoutAFrameReadingASheet(Session session)
    {
        await session.LoadAsync();
        Like(
            """
            {"id":"5057","marketable":true,"vendorPrice":null,"vendorPays":1,"gathering":[],"recipes":[
              {"id":43,"job":"blacksmith","level":16,"characterLevel":22,"crafts":10,"ingredients":[
                {"name":"Iron Ore","needed":30,"held":12,"lacking":18},{"name":"Fire Shard","lacking":10}]},
              {"id":189,"job":"armorer","characterLevel":0}]}
            """,
            await LookUpAsync(session, "IRON ingot", quantity: 10));
        Like(
            """
            {"vendorPrice":18,"gathering":[
              {"job":"miner","level":15,"zone":{"id":134},"place":"Summerford Farms","x":29.48,"y":16.48,"eorzeaHours":null},
              {"job":"botanist","level":50,"x":null,"eorzeaHours":["10:00-12:00","22:00-00:00"]}]}
            """,
            await LookUpAsync(session, "5111"));
        Like("""{"gathering":[{},{"eorzeaHours":["20:00-00:00"]}]}""", await LookUpAsync(session, "fire shard"));
        Like("""{"gathering":[{"job":"fisher","level":5,"x":23,"y":22}]}""", await LookUpAsync(session, "Striped Goby"));
        Like("""{"gathering":[{"job":"fisher","level":65}]}""", await LookUpAsync(session, "Wentletrap"));
        Like("""{"id":"33913"}""", await LookUpAsync(session, "purple crafters’ scrip"));

        Contains("Did you mean \"Iron Ingot\"?", await session.Assistant.ErrorOfAsync("lookup_item", """{"item":"Iron Ignot"}"""));
        Contains("\"Iron Ore\" or \"Iron Ingot\"", await session.Assistant.ErrorOfAsync("lookup_item", """{"item":"iron"}"""));
        Contains("No item is called", await session.Assistant.ErrorOfAsync("lookup_item", """{"item":"0"}"""));

        await session.Game.Do(session.Game.World.LogOut);
        Like("""{"held":null,"recipes":[{"characterLevel":null},{}]}""", await LookUpAsync(session, "Iron Ingot"));
    }

    public static async Task JobsGearAndCapsAreRead(Session session)
    {
        await session.Game.Do(() => session.Game.Bags.Set(GameInventoryType.Currency, 20, 1500));
        await session.LoadAsync();

        // The warrior has the marauder's level, but not its quest.
        Like(
            """
            {"name":"Mira Tidewalker","job":"paladin","level":90,"syncedLevel":null,"itemLevel":5,
             "jobs":[{"name":"gladiator"},{"name":"marauder","level":100,"expNeeded":null},
                     {"abbreviation":"BSM","level":22,"exp":1200,"expNeeded":30600},{"name":"paladin","level":90}],
             "gear":[{"slot":"main_hand","id":"1601","itemLevel":5,"conditionPercent":87,"materia":0}]}
            """,
            await session.Assistant.CallAsync("get_character"));
        Like(
            """
            {"currencies":[{"id":"28","cap":2000},{"id":"33913","cap":4000},{"id":"20","cap":10000}],
             "weeklyTomestones":{"id":"49","earned":120,"limit":450}}
            """,
            await session.Assistant.CallAsync("get_currencies"));

        await session.Game.Do(() => session.Game.World.BeginLoading());
        Contains("loading screen", await session.Assistant.ErrorOfAsync("get_character"));
        Like("""{"gil":100000}""", await session.Assistant.CallAsync("get_currencies"));
    }

    public static async Task WhatTheGameHasNoCopyOfIsNotCountedAsNone(Session session)
    {
        const string Ore = """{"item":"Iron Ore"}""";
        await session.LoadAsync();
        Contains("use a summoning bell", await session.Assistant.ErrorOfAsync("get_retainers"));
        Like("""{"total":12,"unseen":[{"storage":"saddlebag"},{"storage":"retainer"}]}""", await session.Assistant.CallAsync("find_item", Ore));

        await session.Game.Do(() => session.Game.Progress.KeepCopies(summonedThisLogin: false));
        Like(
            """
            {"total":41,"places":[{"storage":"bags","count":12,"asOf":"now"},{"storage":"saddlebag","count":5},
              {"storage":"retainer","retainer":null,"count":24,"hq":4,"asOf":"when last opened, perhaps before this login"}]}
            """,
            await session.Assistant.CallAsync("find_item", Ore));

        await session.Game.Do(() =>
        {
            session.Game.Progress.KeepCopies(summonedThisLogin: true);
            session.Game.Progress.FetchRetainers(new(2020, 1, 2, 3, 4, 5, TimeSpan.Zero));
        });
        Like(
            """{"places":[{"retainer":"Pipin","count":99,"asOf":"earlier in this login"}],"unseen":[{"retainer":"Momo"}]}""",
            await session.Assistant.CallAsync("find_item", """{"item":"Fire Shard"}"""));
        Like(
            """
            {"asOf":"earlier in this login","retainers":[
              {"name":"Pipin","job":"miner","gil":2500,"listings":3,"ventureEnds":"2020-01-02T03:04:05Z","ventureMinutesLeft":0},
              {"name":"Momo","job":null,"ventureEnds":null}]}
            """,
            await session.Assistant.CallAsync("get_retainers"));

        await session.Game.Do(() => session.Game.World.SummonRetainer("Pipin"));
        await Eventually(async () => Like("""{"asOf":"now"}""", await session.Assistant.CallAsync("get_retainers")));
    }

    public static async Task QuestsPartyDutyAndWeatherAreRead(Session session)
    {
        await session.LoadAsync();
        var (assistant, progress) = (session.Assistant, session.Game.Progress);
        Like(
            """{"leveAllowances":42,"quests":[{"id":65781,"name":"It's Probably Pirates","level":15,"complete":false,"step":2}]}""",
            await assistant.CallAsync("get_quests"));
        Like("""{"quests":[{"complete":true,"step":null}]}""", await assistant.CallAsync("get_quests", """{"quest":65643}"""));
        Like("""{"quests":[{"id":65644},{"id":65645}]}""", await assistant.CallAsync("get_quests", """{"quest":"close to home"}"""));

        Like("""{"weather":"Rain"}""", await assistant.CallAsync("get_weather"));
        var elsewhere = await assistant.CallAsync("get_weather", """{"zone":"Middle La Noscea"}""");
        Like("""{"weather":"Clear Skies"}""", elsewhere);
        Like("""{"weather":"Fair Skies"}""", elsewhere["forecast"]![0]);

        Like("""{"members":[]}""", await assistant.CallAsync("get_party"));
        await session.Game.Do(() => progress.JoinAcrossWorlds("Far Friend"));
        Like("""{"members":[{"name":"Far Friend","world":"Twintania","job":"paladin","leader":true}]}""", await assistant.CallAsync("get_party"));
        await session.Game.Do(() =>
        {
            progress.Party.Add(new(session.Game.World.ContentId, new(World.FirstCharacter), new(19), 90));
            progress.Party.Add(new(9, new("Far Friend"), new(0), 0));
            (progress.Duty, session.Game.World[ConditionFlag.BoundByDuty]) = (2, true);
        });
        Like("""{"members":[{"you":true,"leader":false},{"job":null,"level":null,"leader":true}]}""", await assistant.CallAsync("get_party"));
        Like("""{"duty":{"territoryId":1037,"name":"the Tam–Tara Deepcroft","level":16}}""", await assistant.CallAsync("get_game_status"));
    }

    private static Task<JsonNode> LookUpAsync(Session session, string item, int quantity = 1) =>
        session.Assistant.CallAsync("lookup_item", new JsonObject { ["item"] = item, ["quantity"] = quantity }.ToJsonString());
}
