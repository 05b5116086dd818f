using System.Diagnostics;

namespace Tests.Cases;

internal static class Lifecycle
{
    public static async Task StartsTheHostInItsConfigFolder(Session session)
    {
        await session.LoadAsync();
        Equal(Path.Combine(session.Folder, "pluginConfigs", "XivMcp"), (string?)session.ReadyLine["dataDir"]);
        That(File.Exists(Path.Combine(session.DataDir, "audit.jsonl")));
        Like("""{"linked":true,"practice":false,"character":"Mira Tidewalker"}""", await session.Assistant.CallAsync("get_game_status"));
    }

    public static async Task JoinsARunningHostAndLeavesItRunning(Session session)
    {
        using var host = Process.Start(new ProcessStartInfo(session.HostProgram, ["serve", "--json", "--data-dir", session.DataDir])
        {
            RedirectStandardOutput = true,
            Environment = { ["RUST_LOG"] = "error" },
        })!;
        try
        {
            await host.StandardOutput.ReadLineAsync();
            await session.LoadAsync();
            Equal(host.Id, session.HostPid);

            await session.XivMcp.UnloadAsync(canUnloadAsync: true);
            await session.Api.SeeAsync("""{"game":{"linked":false}}""");
        }
        finally
        {
            host.Kill();
            await host.WaitForExitAsync();
        }
    }

    public static async Task UnloadingLeavesNoProcessGateOrHandler(Session session)
    {
        await session.LoadAsync();
        await session.Hello.LoadAsync();
        await session.Game.Type("/xivmcp");
        await session.Player.SeeAsync("Enable", Player.Notification);
        var host = session.HostPid;

        await session.XivMcp.UnloadAsync(canUnloadAsync: true);
        That(!Session.IsRunning(host));
        await session.Hello.UnloadAsync();
        await session.Game.Frames(2);
        Equal("", string.Join(' ', session.Game.Gates.InUse.Concat(session.Game.Commands)));
        Equal(0, session.Game.Display.Seen.Count);

        // Any handler, timer or task that was left would keep the plugin's code in memory.
        await Until(() =>
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            return !session.XivMcp.Code.IsAlive;
        });
    }

    public static async Task UnloadingOnTheFrameworkThreadDoesNotDeadlock(Session session)
    {
        await session.LoadAsync();
        await session.Hello.LoadAsync();
        var host = session.HostPid;
        await session.XivMcp.UnloadAsync(canUnloadAsync: false);
        That(!Session.IsRunning(host));
    }

    public static async Task TheHostEndsWhenTheGameCrashes(Session session)
    {
        string[] arguments = [typeof(Session).Assembly.Location, Session.PlayForever, Path.Combine(session.Folder, "doomed")];
        using var game = Process.Start(new ProcessStartInfo(Environment.ProcessPath!, arguments)
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
        })!;
        var host = int.Parse((await game.StandardOutput.ReadLineAsync())!);
        That(Session.IsRunning(host));
        game.Kill();
        await Until(() => !Session.IsRunning(host));
    }

    public static async Task AHostThatCrashesIsStartedAgainAndPluginsRegisterAgain(Session session)
    {
        await session.StartAsync();
        await session.EnableHelloAsync();
        var (started, cancelled) = (new TaskCompletionSource(), new TaskCompletionSource());
        await session.EnableAsync("Slow", 1, mcp => mcp.AddLongRunningTool(Probe.Reading("slow_look"), async call =>
        {
            call.Cancellation.Register(cancelled.SetResult);
            started.SetResult();
            await Task.Delay(Timeout.Infinite, call.Cancellation);
            return null;
        }));
        await session.Assistant.CallAsync("start_job", """{"name":"Look","steps":[{"tool":"slow_look"}]}""");
        await started.Task;

        var first = session.HostPid;
        session.KillHost();
        await cancelled.Task;
        await Until(() => session.HostPid != first);
        await session.LinkedAsync();
        await session.Assistant.SeeToolAsync("hello_character");
        Like("""{"result":{"name":"Mira Tidewalker"}}""", await session.Assistant.CallAsync("hello_character"));
        await session.Api.SeeAsync("""{"game":{"gil":100000},"jobs":[{"state":"paused"}]}""");
    }

    public static async Task PluginsThatLoadedFirstRegisterOnReadyAndAfterAReloadOfXivmcp(Session session)
    {
        await session.Hello.LoadAsync();
        await session.StartAsync();
        await session.Api.EnableAsync("HelloMcp", tools: 2);

        await session.XivMcp.UnloadAsync(canUnloadAsync: true);
        await session.LoadAsync();
        await session.Assistant.SeeToolAsync("hello_character");
    }

    public static async Task AReloadedPluginComesBackWithoutAskingAgain(Session session)
    {
        await session.StartAsync();
        await session.EnableHelloAsync();
        await session.Hello.UnloadAsync();
        await session.Assistant.SeeToolAsync("hello_character", listed: false);

        // Without a pause, the new connection races with the end of the old one.
        for (var reload = 0; reload < 10; reload++)
        {
            await session.Hello.LoadAsync();
            await session.Hello.UnloadAsync();
        }

        await session.Hello.LoadAsync();
        await session.Assistant.SeeToolAsync("hello_remind");
        Like("""{"state":"enabled","additions":[]}""", await session.Api.PluginAsync("HelloMcp"));
        Like("""{"result":{"level":90}}""", await session.Assistant.CallAsync("hello_character"));
    }

    public static async Task APluginThatUnloadsWithoutAWordLosesItsTools(Session session)
    {
        await session.StartAsync();
        var plugin = await session.LoadBareAsync("Careless");
        plugin.Gate("RegisterTool", "Careless", """{"name":"careless_look","description":"Looks.","readOnly":true}""");
        await session.Api.EnableAsync("Careless", tools: 1);
        await session.Assistant.SeeToolAsync("careless_look");

        await plugin.UnloadAsync();
        await session.Assistant.SeeToolAsync("careless_look", listed: false);
        Probe.Refused("That call is over", plugin.Gate("FailCall", "call-1", "A handler that wound down late."));
    }

    public static async Task TheWindowSaysWhyTheHostIsDownAndItRecovers(Session session)
    {
        session.Configure("prot: 5");
        await session.XivMcp.LoadAsync();
        await session.Game.Do(() => session.XivMcp.PressInstallerButton(settings: true));
        await session.Player.SeeAsync("Not connected to the host");
        await session.Player.SeeAsync("prot*");
        await session.Player.SeeAsync("The host ended with exit code 1.*");
        await session.Player.ScreenshotAsync("host-down");
        var plugin = await session.LoadBareAsync("Early");
        That(!plugin.GetIpcSubscriber<bool>("XivMcp.IsReady").InvokeFunc());
        Probe.Refused("xivmcp is not running", plugin.Gate("GetStatus", "Early"));

        session.Configure("");
        await session.Player.SeeAsync("Stop everything");
    }

    public static async Task AMissingHostProgramIsNamed(Session session)
    {
        File.Delete(session.HostProgram);
        await session.XivMcp.LoadAsync();
        await session.Game.Type("/xivmcp");
        await session.Player.SeeAsync($"{session.HostProgram} could not be started*");
    }
}
