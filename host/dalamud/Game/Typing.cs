using System;
using FFXIVClientStructs.FFXIV.Client.UI;

namespace XivMcp.Game;

/// <summary>
/// Tells whether the player typed a chat line. Plugins send chat without opening a text box, so each
/// time that the player opens one accounts for one line.
/// </summary>
internal sealed class Typing(PlayerInput input)
{
    // A line shows only once the server has answered.
    private const long EchoMilliseconds = 3000;

    private bool wasOpen;
    private bool lineExpected;
    private long lastOpen;

    public unsafe void Tick()
    {
        var ui = RaptureAtkModule.Instance();
        var open = ui is not null && ui->IsTextInputActive();
        if (open)
        {
            lineExpected |= !wasOpen;
            lastOpen = Environment.TickCount64;
        }

        wasOpen = open;
    }

    /// <summary>Whether the line that shows now is the one that the player typed.</summary>
    public bool ClaimLine()
    {
        input.Read();
        var typed = lineExpected && Math.Min(lastOpen, input.LastSeen) > Environment.TickCount64 - EchoMilliseconds;
        lineExpected &= !typed;
        return typed;
    }
}
