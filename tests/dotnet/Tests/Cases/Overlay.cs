namespace Tests.Cases;

/// <summary>The overlay, and the entry in the server info bar.</summary>
internal static class Overlay
{
    private const string Window = "###xivmcp-overlay";
    private const string Waiting = """{"name":"Wait for the boat","steps":[{"tool":"wait","args":{"seconds":3600}}]}""";
    private const string Walking = """{"name":"Fetch the post","steps":[{"tool":"wait_until_arrived","args":{"x":30,"y":30}}]}""";

    public static async Task ARunningJobShowsInACutsceneAndCanBePausedThere(Session session)
    {
        await session.LoadAsync();
        await SeeBarAsync(session, "xivmcp: idle");
        Equal(0, session.Game.Display.Seen.Count);

        session.Game.InCutscene = true;
        await session.Assistant.CallAsync("start_job", Waiting);
        await session.Player.SeeAsync("Wait for the boat: wait", Window);
        await SeeBarAsync(session, "xivmcp: 1 running");
        That(await session.Game.Do(() => session.Game.Display.FocusedWindow) != Window);

        await session.Player.ClickAsync("Pause", Window);
        await session.Api.SeeAsync("""{"jobs":[{"state":"paused"}]}""");
        await SeeBarAsync(session, "xivmcp: 1 paused");
        await Until(() => session.Game.Display.Seen.Count == 0 && !session.XivMcp.DisableCutsceneUiHide);
    }

    public static async Task WhatWaitsForThePlayerBringsAHiddenOverlayBack(Session session)
    {
        await session.LoadAsync();
        await session.Assistant.CallAsync("start_job", Waiting);
        await session.Player.ClickAsync("Hide", Window);
        await Until(() => session.Game.Display.Seen.Count == 0);

        await session.Assistant.CallAsync("start_job", Walking);
        await session.Player.SeeAsync("Fetch the post: Go to*", Window);
        await SeeBarAsync(session, "xivmcp: 1 waiting for you");
        Contains("(30.0, 30.0)", session.Game.InfoBar.Entries["xivmcp"].Tooltip);
        await session.Game.Do(() => session.Game.InfoBar.Entries["xivmcp"].OnClick!(new()));
        await session.Player.SeeAsync("1 job waiting for you");
        await session.Player.PointAtAsync("Stop everything", Window);
        await session.Player.ScreenshotAsync("overlay");

        await session.Player.ClickAsync("Stop everything", Window);
        await SeeBarAsync(session, "xivmcp: stopped");
        await Until(() => session.Player.Find("Pause", Window) is null);
        await session.XivMcp.UnloadAsync(canUnloadAsync: true);
        That(session.Game.InfoBar.Entries.IsEmpty);
    }

    public static async Task AnOverlayThatAppearsUnderThePointerIgnoresTheClick(Session session)
    {
        await session.LoadAsync();
        await session.Assistant.CallAsync("start_job", Waiting);
        await session.Player.ClickAsync("Pause", Window);
        await Until(() => session.Game.Display.Seen.Count == 0);

        session.Game.Display.TimeStands = true;
        await session.Assistant.CallAsync("start_job", Waiting);
        That(!(await session.Player.SeeAsync("Pause", Window)).Enabled);
        await session.Player.ClickAtAsync(session.Game.Display.Pointer);
        session.Game.Display.TimeStands = false;
        await session.Player.PointAtAsync("Pause", Window);
        await session.Api.SeeAsync("""{"jobs":[{"state":"running"},{"state":"paused"}]}""");
    }

    private static Task SeeBarAsync(Session session, string text) =>
        Until(() => session.Game.InfoBar.Entries["xivmcp"].Text?.TextValue == text, text);
}
