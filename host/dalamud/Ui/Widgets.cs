using System;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using static XivMcp.Ui.Theme;

namespace XivMcp.Ui;

/// <summary>
/// The smallest things that are drawn. None gives ImGui a text as a label, where "##" would hide
/// the rest or take another widget's id.
/// </summary>
internal static class Widgets
{
    public static float WidthOf(string text) => MathF.Ceiling(ImGui.CalcTextSize(text).X);

    public static float ButtonWidth(string label) => WidthOf(label) + (2 * Padding.X);

    public static float BadgeWidth(string text) => WidthOf(Unticked(text)) + (2 * Gap);

    public static void Paragraph(string text, Vector4 colour, float width)
    {
        ImGui.PushStyleColor(ImGuiCol.Text, colour);
        ImGui.PushTextWrapPos(ImGui.GetCursorPosX() + MathF.Max(width, 1));
        ImGui.TextUnformatted(text);
        ImGui.PopTextWrapPos();
        ImGui.PopStyleColor();
    }

    /// <summary>Text that is level with the controls beside it.</summary>
    public static void Inline(string text, Vector4 colour, float width)
    {
        var at = ImGui.GetCursorScreenPos();
        ImGui.Dummy(new(width, HeightOf(text, width)));
        Write(at + new Vector2(0, Padding.Y), text, colour, width);
    }

    public static void Badge(Label label, float width)
    {
        var (at, colour, text) = (ImGui.GetCursorScreenPos(), Of(label.Tone), Unticked(label.Text));
        var size = new Vector2(width, HeightOf(text, width - (2 * Gap)));
        var inset = new Vector2(0, Px(2));
        ImGui.Dummy(size);
        ImGui.GetWindowDrawList().AddRectFilled(at + inset, at + size - inset, colour.Fade(0.16f).Ink(), Px(10));
        Write(at + new Vector2(Gap, Padding.Y), text, colour, width - (2 * Gap));
        if (text != label.Text)
        {
            var foot = at + new Vector2(Gap + Px(3), (size.Y / 2) + Px(3));
            ImGui.GetWindowDrawList().AddLine(foot - new Vector2(Px(3)), foot, colour.Ink(), Px(2));
            ImGui.GetWindowDrawList().AddLine(foot, foot + new Vector2(Px(6), -Px(7)), colour.Ink(), Px(2));
        }
    }

    public static void Badges(ref Flow flow, Label[] labels)
    {
        foreach (var label in labels)
        {
            Badge(label, flow.Next(BadgeWidth(label.Text)));
        }
    }

    /// <summary>A button with room at the left of its label, and by default as much at the right.</summary>
    public static bool Press(string id, string label, Vector4 ink, Vector4 fill, float width, float? left = null, float? right = null)
    {
        var at = ImGui.GetCursorScreenPos();
        var room = width - (left ?? Padding.X) - (right ?? Padding.X);
        ImGui.PushID(id);
        ImGui.PushStyleColor(ImGuiCol.Button, fill);
        ImGui.PushStyleColor(ImGuiCol.ButtonHovered, Lit(fill, 0.1f));
        ImGui.PushStyleColor(ImGuiCol.ButtonActive, Lit(fill, 0.18f));
        var pressed = ImGui.Button("##", new(width, HeightOf(label, room)));
        ImGui.PopStyleColor(3);
        ImGui.PopID();
        Write(at + new Vector2(left ?? Padding.X, Padding.Y), label, ink, room);
        return pressed;
    }

    public static void Bar(float fraction, Vector4 colour, float width)
    {
        var (at, height) = (ImGui.GetCursorScreenPos(), ImGui.GetFrameHeight());
        var (top, bottom) = (at + new Vector2(0, (height / 2) - Px(3)), at + new Vector2(0, (height / 2) + Px(3)));
        ImGui.Dummy(new(width, height));
        ImGui.GetWindowDrawList().AddRectFilled(top, bottom + new Vector2(width, 0), Line.Ink(), Px(3));
        if (fraction > 0)
        {
            ImGui.GetWindowDrawList().AddRectFilled(top, bottom + new Vector2(width * MathF.Min(fraction, 1), 0), colour.Ink(), Px(3));
        }
    }

    /// <summary>A bar with a text after it.</summary>
    public static void Progress(float fraction, string text, Vector4 colour, float width, float textWidth)
    {
        var flow = new Flow(width);
        Bar(fraction, colour, flow.Next(MathF.Max(width - textWidth - Gap, width / 3)));
        Inline(text, Muted, flow.Next(textWidth));
    }

    /// <summary>Starts content that lies within margins. Gives the corner for <see cref="EndBox"/>.</summary>
    public static Vector2 BeginBox(float left, float top)
    {
        var corner = ImGui.GetCursorScreenPos();
        ImGui.BeginGroup();

        // Ends the line that the box may stand in, whose top ImGui would otherwise align the content with.
        ImGui.Dummy(Vector2.Zero);
        ImGui.SetCursorScreenPos(corner + new Vector2(left, top));
        ImGui.BeginGroup();
        return corner;
    }

    /// <summary>Gives the opposite corner. The height is known only now, so fills go over the content, faintly.</summary>
    public static Vector2 EndBox(Vector2 corner, float width, float bottom)
    {
        ImGui.EndGroup();
        var size = new Vector2(width, ImGui.GetItemRectMax().Y + bottom - corner.Y);
        ImGui.SetCursorScreenPos(corner);
        ImGui.Dummy(size);
        ImGui.EndGroup();
        return corner + size;
    }

    public static void Frame(Vector2 from, Vector2 to, Vector4 fill, Vector4 edge)
    {
        ImGui.GetWindowDrawList().AddRectFilled(from, to, fill.Ink(), Px(6));
        ImGui.GetWindowDrawList().AddRect(from, to, edge.Ink(), Px(6));
    }

    public static void Write(Vector2 at, string text, Vector4 colour, float width) =>
        ImGui.GetWindowDrawList().AddText(ImGui.GetFont(), ImGui.GetFontSize(), at, colour.Ink(), text, Slack(width));

    // The player's font may have no check mark, so a badge leaves room for one and draws it.
    private static string Unticked(string text) => text.StartsWith('✓') ? $"   {text[1..]}" : text;

    private static float HeightOf(string text, float width) =>
        MathF.Max(ImGui.CalcTextSize(text, false, Slack(width)).Y, ImGui.GetFontSize()) + (2 * Padding.Y);

    // ImGui wraps a text that fits exactly.
    private static float Slack(float width) => MathF.Max(width, 1) + 1;

    private static Vector4 Lit(Vector4 fill, float by) =>
        fill.W == 0 ? Bright.Fade(by) : fill.W < 1 ? fill with { W = fill.W + by } : Vector4.Lerp(fill, Bright, 2 * by);
}
