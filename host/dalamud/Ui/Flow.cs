using System;
using Dalamud.Bindings.ImGui;

namespace XivMcp.Ui;

/// <summary>Puts items side by side, and goes on in the next line when there is no room.</summary>
internal struct Flow(float width)
{
    private float used;

    /// <summary>Call before drawing an item. Gives the width that it may take.</summary>
    public float Next(float wanted, float? gap = null)
    {
        var (taken, space) = (MathF.Min(wanted, width), gap ?? Theme.Gap);
        if (used > 0 && used + space + taken <= width)
        {
            ImGui.SameLine(0, space);
            used += space + taken;
        }
        else
        {
            used = taken;
        }

        return taken;
    }

    /// <summary>Like <see cref="Next"/>, but at the right end of the line if the item fits there.</summary>
    public float Last(float wanted) => Next(wanted, MathF.Max(Theme.Gap, MathF.Floor(width - used - wanted)));
}
