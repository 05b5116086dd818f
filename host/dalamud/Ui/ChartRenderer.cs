using System;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using static XivMcp.Ui.Theme;
using static XivMcp.Ui.Widgets;

namespace XivMcp.Ui;

/// <summary>Draws a chart, which the host has laid out in thousandths of its width and height.</summary>
internal static class ChartRenderer
{
    private const float Thousandths = 1000;

    public static void Draw(Node chart, float width)
    {
        var (corner, line) = (ImGui.GetCursorScreenPos(), ImGui.GetFontSize());
        var margin = 0f;
        foreach (var tick in chart.YTicks)
        {
            margin = MathF.Max(margin, WidthOf(tick.Text) + Gap);
        }

        var plot = new Plot(corner + new Vector2(margin, line / 2), new(MathF.Max(width - margin, 1), Px(150)));
        ImGui.Dummy(new(width, plot.Size.Y + (2 * line)));
        foreach (var gap in chart.Gaps)
        {
            ImGui.GetWindowDrawList().AddRectFilled(plot.At(gap.From, Thousandths), plot.At(gap.To, 0), Bright.Fade(0.08f).Ink());
        }

        DrawAxes(chart, plot);
        foreach (var points in chart.Lines)
        {
            DrawLine(points, plot);
        }

        Paragraph(chart.Text, Muted, width);
    }

    private static void DrawAxes(Node chart, Plot plot)
    {
        var list = ImGui.GetWindowDrawList();
        foreach (var tick in chart.YTicks)
        {
            var (left, wide) = (plot.At(0, tick.At), WidthOf(tick.Text));
            list.AddLine(left, plot.At(Thousandths, tick.At), Line.Ink(), 1);
            Write(left - new Vector2(wide + Gap, MathF.Round(ImGui.GetFontSize() / 2)), tick.Text, Muted, wide);
        }

        foreach (var tick in chart.XTicks)
        {
            var (foot, wide) = (plot.At(tick.At, 0), WidthOf(tick.Text));
            list.AddLine(foot, foot + new Vector2(0, Px(4)), Muted.Ink(), 1);
            var left = MathF.Min(foot.X - MathF.Round(wide / 2), plot.At(Thousandths, 0).X - wide);
            Write(new(left, foot.Y + Px(6)), tick.Text, Muted, wide);
        }
    }

    private static void DrawLine(ChartPoint[] points, Plot plot)
    {
        var list = ImGui.GetWindowDrawList();
        for (var index = 1; index < points.Length; index++)
        {
            list.AddLine(plot.At(points[index - 1]), plot.At(points[index]), Accent.Ink(), Px(2));
        }

        if (points is [.., var last])
        {
            list.AddCircleFilled(plot.At(last), Px(3), Accent.Ink());
        }
    }

    /// <summary>The area within the axes, from its top left corner.</summary>
    private readonly record struct Plot(Vector2 Corner, Vector2 Size)
    {
        public Vector2 At(float x, float y) => Vector2.Round(Corner + (Size * new Vector2(x, Thousandths - y) / Thousandths));

        public Vector2 At(ChartPoint point) => At(point.X, point.Y);
    }
}
