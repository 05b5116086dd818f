using System.Collections.Generic;
using System.Numerics;
using Dalamud.Bindings.ImGui;

namespace XivMcp.Ui;

/// <summary>
/// Holds back a control that came to the pointer, rather than the pointer to it, so that the second
/// half of a double click does not land on whatever took the first one's place.
/// </summary>
internal sealed class PointerGuard
{
    public const double Seconds = Limits.ClickGuardMs / 1000.0;

    // As Windows has them, unless the player changed that.
    private const double DoubleClickSeconds = 0.5;
    private const float DoubleClickPixels = 4;

    // By event, with the time until which each is held. Windows overlap, so there can be several.
    private Dictionary<string, double> under = [];
    private Dictionary<string, double> wasUnder = [];
    private Vector2 pointer;
    private Vector2 lastPointer;
    private int frame;
    private (double Time, Vector2 At) lastClick = (double.NegativeInfinity, default);

    /// <summary>Call for each click. Tells whether it counts, which the second half of a double click does not.</summary>
    public bool TakeClick()
    {
        var (now, at) = (ImGui.GetTime(), ImGui.GetMousePos());
        var isSecond = now - lastClick.Time < DoubleClickSeconds && Vector2.Distance(at, lastClick.At) <= DoubleClickPixels;
        lastClick = isSecond ? lastClick : (now, at);
        return !isSecond;
    }

    /// <summary>Call before drawing the control at the cursor.</summary>
    public bool Holds(string control, float width)
    {
        if (frame != ImGui.GetFrameCount())
        {
            (frame, lastPointer, pointer) = (ImGui.GetFrameCount(), pointer, ImGui.GetMousePos());
            (wasUnder, under) = (under, wasUnder);
            under.Clear();
        }

        var (corner, size) = (ImGui.GetCursorScreenPos(), new Vector2(width, ImGui.GetFrameHeight()));
        if (!Covers(pointer))
        {
            return false;
        }

        var now = ImGui.GetTime();
        under[control] = wasUnder.GetValueOrDefault(control, Covers(lastPointer) ? now + Seconds : 0);
        return now < under[control];

        bool Covers(Vector2 point) => point == Vector2.Clamp(point, corner, corner + size);
    }
}
