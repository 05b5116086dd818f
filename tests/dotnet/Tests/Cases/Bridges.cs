using Tests.Imitations;

namespace Tests.Cases;

/// <summary>Each built-in bridge, through CallGate, against an imitation of its target.</summary>
internal static class Bridges
{
    public static async Task ArtisanCraftsByNameAndRunsAList(Session session)
    {
        var artisan = await LoadArtisanAsync(session);
        Like("""{"crafted":1,"item":"Iron Ingot"}""", await ResultAsync(session, "artisan_craft", """{"item":"iron ingot","count":1}"""));
        Contains("do not fit", await session.Assistant.ErrorOfAsync("artisan_craft", """{"item":"Iron Ingot","count":-1}"""));
        Contains("takes 12 Iron Ore, and the character holds 9", await session.Assistant.ErrorOfAsync("artisan_craft", """{"item":"Iron Ingot","count":4}"""));
        Contains("RecipeID not found. Artisan 1.0.0.0 is loaded", await session.Assistant.ErrorOfAsync("artisan_craft", """{"recipe":65535,"count":1}"""));

        Like("""{"lists":[{"id":4711,"name":"Ingots"},{},{}]}""", await ResultAsync(session, "artisan_lists"));
        Contains("2 of Artisan's lists", await session.Assistant.ErrorOfAsync("artisan_run_list", """{"list":"twin"}"""));
        Like("""{"gained":[{"name":"Iron Ingot","count":2}]}""", await ResultAsync(session, "artisan_run_list", """{"list":"ingots"}"""));
        Contains("making 1 of 5", await session.Assistant.ErrorOfAsync("artisan_craft", $$"""{"recipe":{{Artisan.Recipe}},"count":5}"""));
        Equal(4, artisan.Ingots);
        await session.Api.SeePluginAsync("ArtisanBridge", """{"state":"enabled","held":false}""");
    }

    public static async Task ArtisanIsStoppedAgainWhenTheFirstStopWasLost(Session session)
    {
        var artisan = await LoadArtisanAsync(session);
        artisan.Frozen = true;
        var call = session.Assistant.ErrorOfAsync("artisan_craft", """{"item":"Iron Ingot","count":4}""");
        await StopEverythingAsync(session, () => artisan.IsBusy);
        await Until(() => artisan.Stops > 0);
        artisan.Frozen = false;
        await call;
        await session.Api.SeePluginAsync("ArtisanBridge", """{"callsInFlight":0}""");
        That(!artisan.IsBusy && !artisan.WouldResume && artisan.Ingots < 4);
    }

    public static async Task AListThatArtisanPausesFailsTheCall(Session session)
    {
        var artisan = await LoadArtisanAsync(session);
        artisan.ListPaused = true;
        Contains("The list is paused", await session.Assistant.ErrorOfAsync("artisan_run_list", """{"list":"4711"}"""));
    }

    public static async Task AutoDutyRunsBareWithSupportAndKeepsThePlayersSettings(Session session)
    {
        var duty = new AutoDuty(session);
        await duty.LoadAsync(tools: 1, "vnavmesh", "BossMod");
        Contains("no path", await session.Assistant.ErrorOfAsync("autoduty_run", """{"territory":5}"""));
        Contains("refused that duty", await session.Assistant.ErrorOfAsync("autoduty_run", $$"""{"territory":{{AutoDuty.Refused}}}"""));
        That(duty.HasPlayersSettings);
        Like("""{"territory":1037,"runs":2}""", await ResultAsync(session, "autoduty_run", """{"duty":"tam-tara deepcroft","runs":2}"""));

        duty.Frozen = true;
        var call = session.Assistant.ErrorOfAsync("autoduty_run", """{"territory":1037}""");
        await StopEverythingAsync(session, () => !duty.IsStopped);
        await Task.WhenAll(call, Until(() => duty.IsStopped && duty.HasPlayersSettings));
        Equal("", string.Join(", ", duty.Harm));
    }

    public static async Task GatherBuddyFinishesItsNodeAndItsWayHome(Session session)
    {
        var buddy = new GatherBuddy(session);
        await buddy.LoadAsync(tools: 1, "vnavmesh", "Lifestream");
        var call = ResultAsync(session, "gatherbuddy_gather", """{"item":"Iron Ore","count":13}""");
        await session.Api.AnswerAsync("{}", "once");
        Like("""{"held":16,"gained":[{"count":4}]}""", await call);
        That(!buddy.Enabled);

        var error = session.Assistant.ErrorOfAsync("gatherbuddy_gather", """{"item":"Iron Ore","count":30}""");
        await session.Api.AnswerAsync("{}", "once");
        Contains("20 of 30 Iron Ore. Its last status was 'No available items", await error);
        That(!buddy.IsGoingHome && buddy.Aborts == 0);
    }

    public static async Task GatherBuddyIsStoppedWithItsTripAndItsRefusalIsSeen(Session session)
    {
        var buddy = new GatherBuddy(session) { Refuses = true, Frozen = true };
        await buddy.LoadAsync(tools: 1, "vnavmesh", "Lifestream");
        var call = session.Assistant.ErrorOfAsync("gatherbuddy_gather");
        await session.Api.AnswerAsync("{}", "once");
        Contains("refused to start", await call);

        buddy.Refuses = false;
        call = session.Assistant.ErrorOfAsync("gatherbuddy_gather");
        await session.Api.AnswerAsync("{}", "once");
        await StopEverythingAsync(session, () => buddy.Enabled);
        await Task.WhenAll(call, Until(() => !buddy.Enabled && buddy.Aborts == 2));
    }

    public static async Task LifestreamMustHaveMovedTheCharacter(Session session)
    {
        var lifestream = new Lifestream(session);
        await lifestream.LoadAsync(tools: 2);
        Contains("still where it was", await session.Assistant.ErrorOfAsync("lifestream_aethernet", """{"destination":"Nowhere"}"""));
        Like("""{"zone":"Middle La Noscea"}""", await ResultAsync(session, "lifestream_aethernet", """{"destination":"Zephyr Gate"}"""));
        Contains("has no apartment", await session.Assistant.ErrorOfAsync("lifestream_home", """{"place":"apartment"}"""));
        Contains("did not get there", await session.Assistant.ErrorOfAsync("lifestream_home", """{"place":"free_company"}"""));
        Like("""{"zone":"Mizzenmast Inn"}""", await ResultAsync(session, "lifestream_home"));

        lifestream.Frozen = true;
        var call = session.Assistant.ErrorOfAsync("lifestream_home");
        await StopEverythingAsync(session, () => lifestream.IsBusy);
        await Task.WhenAll(call, Until(() => !lifestream.IsBusy));
    }

    public static async Task QuestionableDoesOneQuestAndOnlyIfItCanBeStopped(Session session)
    {
        var questionable = new Questionable(session) { Frozen = true };
        await questionable.LoadAsync(tools: 1, "vnavmesh", "Lifestream", "TextAdvance");
        async Task<T> AskAsync<T>(Func<string, string, Task<T>> call)
        {
            var reply = call("questionable_quest", """{"quest":"It's Probably Pirates"}""");
            await session.Api.AnswerAsync("{}", "once");
            return await reply;
        }

        var stopped = AskAsync(session.Assistant.ErrorOfAsync);
        await StopEverythingAsync(session, () => questionable.IsRunning);
        await Task.WhenAll(stopped, Until(() => !questionable.IsRunning));
        await session.Api.ActAsync("""{"action":"release"}""");

        (questionable.Frozen, questionable.GivesUp) = (false, true);
        Contains("stopped before", await AskAsync(session.Assistant.ErrorOfAsync));
        questionable.GivesUp = false;
        Like("""{"result":{"complete":true}}""", await AskAsync(session.Assistant.CallAsync));
        Contains("complete already", await AskAsync(session.Assistant.ErrorOfAsync));

        questionable.RemoveStop();
        Contains("Questionable.Stop is missing, so nothing was started. Questionable 1.0.0.0", await AskAsync(session.Assistant.ErrorOfAsync));
        Equal(3, questionable.Starts);
    }

    public static async Task AutoRetainerGivesOnlyThePickedFields(Session session)
    {
        await new AutoRetainer(session).LoadAsync(tools: 1);
        var overview = await ResultAsync(session, "autoretainer_overview");
        Like(
            """
            {"characters":[{"name":"Mira Tidewalker","ventures":40,"submarines":[{"name":"Nautilus","minutesLeft":0}],
              "retainers":[{"name":"Pipin","listings":3,"minutesLeft":30},{"name":"Idle","minutesLeft":null}]}]}
            """,
            overview);
        That(!overview.ToJsonString().Contains("ExchangePlan"));
    }

    public static async Task AllaganToolsCountsByStorage(Session session)
    {
        var tools = new AllaganTools(session);
        await tools.LoadAsync(tools: 2);
        Contains("still starting", await session.Assistant.ErrorOfAsync("allagantools_count", """{"item":"Iron Ore"}"""));
        tools.IsInitialized = true;
        Like(
            """{"bags":12,"saddlebag":20,"retainers":300,"listed":5,"allCharacters":1337}""",
            await ResultAsync(session, "allagantools_count", """{"item":"Iron Ore"}"""));
        Like("""{"lists":[{"name":"Ingots","makes":[{"item":"Iron Ingot","count":10}]}]}""", await ResultAsync(session, "allagantools_craft_lists"));
    }

    public static async Task AGateWithAnotherSignatureNamesTheVersions(Session session)
    {
        await session.StartAsync();
        var plugin = await session.LoadBareAsync("AutoRetainer");
        await session.Api.EnableAsync("AutoRetainerBridge", tools: 1);
        Contains("No plugin provides it", await session.Assistant.ErrorOfAsync("autoretainer_overview"));
        plugin.GetIpcProvider<bool, List<ulong>>("AutoRetainer.GetRegisteredCIDs").RegisterFunc(_ => []);
        var error = await session.Assistant.ErrorOfAsync("autoretainer_overview");
        Array.ForEach(["signature", "AutoRetainer 1.0.0.0 is loaded", "written for 4.6.0.8"], part => Contains(part, error));
    }

    private static async Task<Artisan> LoadArtisanAsync(Session session)
    {
        var artisan = new Artisan(session);
        await session.Game.Do(() => session.Game.Bags.Set(Dalamud.Game.Inventory.GameInventoryType.Crystals, Artisan.Shard, 99));
        await artisan.LoadAsync(tools: 3);
        return artisan;
    }

    private static async Task<JsonNode> ResultAsync(Session session, string tool, string args = "{}")
    {
        var reply = await session.Assistant.CallAsync(tool, args);
        That(reply["flagged"] is null);
        return reply["result"]!;
    }

    private static async Task StopEverythingAsync(Session session, Func<bool> hasStarted)
    {
        await Until(hasStarted);
        await session.Api.ActAsync("""{"action":"stop_all"}""");
    }
}
