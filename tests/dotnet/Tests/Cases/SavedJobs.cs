using static Tests.Harness.Player;

namespace Tests.Cases;

/// <summary>Saved jobs and notifications, as the player meets them in the game.</summary>
internal static class SavedJobs
{
    private const string Greeting = """{"name":"Say hello","steps":[{"tool":"notify","args":{"text":"Hello, 100%"}}]}""";

    public static async Task TheChatCommandRunsASavedJobWhoseNotificationShows(Session session)
    {
        await session.StartAsync();
        await session.Assistant.CallAsync("save_job", Greeting);
        await session.Game.Type("/xivmcp", "run say helo");
        await Printed(session, "Did you mean \"Say hello\"?");

        await session.Game.Type("/xivmcp", "RUN  say hello");
        await session.Player.SeeAsync("The assistant says: Hello, 100%", Notification);
        await Printed(session, "[xivmcp] The assistant says: Hello, 100%");
        await session.Api.SeeAsync("""{"jobs":[{"name":"Say hello","owner":"assistant","state":"completed"}]}""");
        Equal(1, session.Game.Toasts.Raised);
    }

    public static async Task ThePlayerSchedulesASavedJobInTheJobsTab(Session session)
    {
        await session.StartAsync();
        await session.Assistant.CallAsync("save_job", Greeting);
        await session.Game.Type("/xivmcp");
        foreach (var control in new[] { "Jobs", "Saved jobs", "Schedule…", "Weekly reset" })
        {
            await session.Player.ClickAsync(control);
        }

        await session.Player.SeeAsync("Every Tuesday at 08:00 UTC.");
        await session.Player.ScreenshotAsync("schedule");
        await session.Player.ClickAsync("Set the schedule");
        await session.Api.SeeAsync("""{"savedJobs":[{"schedule":{"kind":"weekly_reset"}}]}""");
    }

    private static Task Printed(Session session, string words) => Until(() => session.Game.Chat.Printed.Any(line => line.Contains(words)));
}
