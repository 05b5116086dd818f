using XivMcp;

namespace Tests.Cases;

/// <summary>Enter and double clicks, in the game's window.</summary>
internal static class Forms
{
    public static async Task EnterSubmitsTheFormOfItsField(Session session)
    {
        await session.StartAsync();
        await session.EnableAsync("Shop", 1, mcp => mcp.AddTool(Probe.Acting("shop_buy", McpCapabilities.SpendGil), _ => null));
        await session.Game.Type("/xivmcp");
        foreach (var control in new[] { "Shop", "Remembered answers and spending approvals", "Give a spending approval…" })
        {
            await session.Player.ClickAsync(control);
        }

        await session.Player.SubmitAsync("10,000", "2500");
        await session.Api.SeeAsync("""{"spending":[{"amount":2500}]}""");
        await session.Player.PointAtAsync("Give a spending approval…");
        await session.Player.ScreenshotAsync("approval");

        await session.Player.ClickAsync("Limits");
        await session.Player.SubmitAsync("An amount of gil", "700");
        await session.Api.SeeAsync("""{"limits":{"gilFloor":700}}""");
        await session.Player.SeeAsync("An amount of gil");
    }

    public static async Task ADoubleClickActsOnceAlsoWhenTheHostAnswersBetweenItsHalves(Session session)
    {
        await session.LoadAsync();
        await session.Assistant.CallAsync("save_job", """{"name":"Look around","steps":[{"tool":"get_position"}]}""");
        await session.Game.Type("/xivmcp");
        await session.Player.ClickAsync("Jobs");
        await session.Player.ClickAsync("Saved jobs");
        await session.Player.PointAtAsync("Run");

        await session.Game.Do(() => session.Game.Display.TimeStands = true);
        await session.Player.ClickAtAsync(session.Game.Display.Pointer);
        await session.Player.SeeAsync("Completed");
        await session.Player.ClickAtAsync(session.Game.Display.Pointer);
        await session.Game.Do(() => session.Game.Display.TimeStands = false);

        // Events are handled in order, so a second run would have started by now.
        await session.Player.ClickAsync("Limits");
        await session.Player.SeeAsync("Gil floor");
        Like("""{"jobs":[{"state":"completed"}]}""", await session.Api.StateAsync());
    }
}
