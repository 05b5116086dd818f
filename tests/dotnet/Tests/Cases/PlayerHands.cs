using Dalamud.Game.ClientState.GamePad;
using Dalamud.Game.Text;
using XivMcp;
using static Tests.Harness.Probe;

namespace Tests.Cases;

/// <summary>What the plugin tells the host of the player's own input.</summary>
internal static class PlayerHands
{
    private const string Held = """{"state":"enabled","held":true}""";
    private const string Suspended = """{"state":"suspended"}""";

    public static Task AKeyInTheSameFrameAsALossMakesItAHold(Session session) => SpendAfter(session, Held, game => game.Controls.PressKey());

    public static Task AGamepadButtonOfOneFrameIsInput(Session session) => SpendAfter(
        session, Held, game => game.Controls.Held = GamepadButtons.South, game => game.Controls.Held = GamepadButtons.None, _ => { });

    public static Task APushedStickIsInput(Session session) => SpendAfter(session, Held, game => game.Controls.RightStick = new(0, -99));

    public static Task ADriftingStickIsNoInput(Session session) => SpendAfter(session, Suspended, game => game.Controls.LeftStick = new(12, -9));

    public static Task TypingInAnotherProgramIsNoInput(Session session) =>
        SpendAfter(session, Suspended, game => game.Controls.GameInFront = false, game => game.Controls.PressKey());

    public static Task ALineThatThePlayerTypedIsNoEffect(Session session) => session.CheckAsync([], OpenChat, CloseChat, Say);

    public static Task OneTypedLineCoversNoSecondLine(Session session) =>
        session.CheckAsync(["1 chat message sent"], OpenChat, CloseChat, Say, Say);

    public static Task ALineWithoutATextBoxWasNotTyped(Session session) =>
        session.CheckAsync(["1 chat message sent"], game => game.Controls.PressKey(), Say);

    public static Task ATextBoxThatNobodyTypesInCoversNoLine(Session session) =>
        session.CheckAsync(["1 chat message sent"], game => game.Controls.TextBoxOpen = true, _ => { }, Say);

    public static async Task AHeldPluginSeesThatInItsStatus(Session session)
    {
        await session.StartAsync();
        var mcp = await session.EnableAsync("Charm", 1, mcp => mcp.AddTool(Acting("charm_fortune"), _ => session.Game.Bags.Gil -= 500), McpCapabilities.GameUi);
        That(mcp.GetStatus() is { Held: false, CanRun: true });
        await session.Game.Do(session.Game.Controls.PressKey);
        await session.Assistant.CallAsync("charm_fortune");
        await Until(() => mcp.GetStatus() is { State: "enabled", Held: true, CanRun: false });
        await session.Api.AnswerAsync("""{"kind":"was_it_you"}""", "me");
        await Until(() => mcp.GetStatus() is { Held: false, CanRun: true });
    }

    private static void OpenChat(Game game)
    {
        game.Controls.PressKey();
        game.Controls.TextBoxOpen = true;
    }

    private static void CloseChat(Game game)
    {
        game.Controls.PressKey();
        game.Controls.TextBoxOpen = false;
    }

    private static void Say(Game game) => game.Chat.Show(XivChatType.Say, XivChatRelationKind.LocalPlayer, World.FirstCharacter);

    /// <summary>Gil goes in the frame of the last deed, and the plugin's card must then show the verdict.</summary>
    private static async Task SpendAfter(Session session, string verdict, params Action<Game>[] deeds)
    {
        await session.CheckAsync(["40 gil spent"], [.. deeds[..^1], deeds[^1] + (game => game.Bags.Gil -= 40)]);
        await session.Api.SeePluginAsync("Doer", verdict);
    }
}
