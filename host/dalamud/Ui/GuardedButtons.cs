using System.Numerics;
using Dalamud.Bindings.ImGui;

namespace XivMcp.Ui;

/// <summary>Buttons that ignore clicks for a moment after they appear, move or come to mean something else.</summary>
internal sealed class GuardedButtons(Controls controls)
{
    private (object Meaning, Vector2 At)? shown;
    private double since;
    private int lastFrame;

    public void Draw(Button[] buttons, object meaning, float width)
    {
        var (now, frame) = (ImGui.GetTime(), ImGui.GetFrameCount());
        var showing = (meaning, ImGui.GetCursorScreenPos());
        if (!showing.Equals(shown) || frame > lastFrame + 1)
        {
            (shown, since) = (showing, now);
        }

        lastFrame = frame;
        ImGui.BeginDisabled(now - since < PointerGuard.Seconds);
        ImGui.BeginGroup();
        controls.Buttons(buttons, width);
        ImGui.EndGroup();
        ImGui.EndDisabled();
    }
}
