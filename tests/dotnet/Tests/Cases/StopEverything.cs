using System.Runtime.Versioning;
using static Tests.Harness.Player;

namespace Tests.Cases;

/// <summary>Stop everything, clicked in the game.</summary>
internal static class StopEverything
{
    private const string Overlay = "###xivmcp-overlay", Late = "The stop has not arrived*";
    private const string Waiting = """{"name":"Wait for the boat","steps":[{"tool":"wait","args":{"seconds":3600}}]}""";

    public static async Task AClickInTheWindowCancelsTheRunningStepAndRefusesMore(Session session)
    {
        await session.StartAsync();
        var (started, cancelled) = (false, false);
        await session.EnableAsync("Miner", 1, mcp => mcp.AddLongRunningTool(Probe.Acting("miner_dig"), async call =>
        {
            using var _ = call.Cancellation.Register(() => cancelled = true);
            started = true;
            await Task.Delay(Timeout.Infinite, call.Cancellation);
            return null;
        }), "game_ui");
        await session.Assistant.CallAsync("start_job", """{"name":"Dig","steps":[{"tool":"miner_dig"}]}""");
        await Until(() => started);

        await session.Game.Type("/xivmcp");
        await session.Player.ClickAsync("Stop everything");
        await Until(() => cancelled);
        await session.Api.SeeAsync("""{"stopped":true,"jobs":[{"state":"paused"}]}""");
        await session.Player.SeeAsync("Everything is stopped");
        Contains("Stop everything", await session.Assistant.ErrorOfAsync("miner_dig"));

        await session.Player.ClickAsync("Release");
        await session.Api.SeeAsync("""{"stopped":false,"jobs":[{"state":"paused"}]}""");
    }

    [SupportedOSPlatform("linux")]
    public static async Task TheWindowAndTheOverlaySayThatItHasNotReachedAHostThatStalls(Session session)
    {
        await StartJobAsync(session);
        await session.WhileHostStallsAsync(async () =>
        {
            // This request is stuck, and the stop does not wait for it.
            await session.Player.ClickAsync("Jobs");
            await session.Player.ClickAsync("Stop everything", Overlay);
            await session.Player.SeeAsync(Late, Overlay);
            await session.Player.SeeAsync(Late, Main);
            await session.Player.ScreenshotAsync("stop-late");
        });
        await SeeStoppedAsync(session);
    }

    [SupportedOSPlatform("linux")]
    public static async Task ItIsSentAgainToTheHostThatTakesAStalledOnesPlace(Session session)
    {
        await StartJobAsync(session);
        session.Signal("STOP");
        try
        {
            await session.Player.ClickAsync("Stop everything");
            await session.Player.SeeAsync(Late);
        }
        finally
        {
            session.KillHost();
        }

        await SeeStoppedAsync(session);
    }

    private static async Task StartJobAsync(Session session)
    {
        await session.LoadAsync();
        await session.Assistant.CallAsync("start_job", Waiting);
        await session.Game.Type("/xivmcp");
        await session.Player.SeeAsync("Stop everything");
        await session.Player.SeeAsync("Stop everything", Overlay);
    }

    private static async Task SeeStoppedAsync(Session session)
    {
        await session.Api.SeeAsync("""{"stopped":true,"jobs":[{"state":"paused"}]}""");
        await session.Player.SeeAsync("Release");
        await Until(() => session.Player.Find(Late) is null);
    }
}
