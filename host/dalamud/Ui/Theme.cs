using System;
using System.Numerics;
using Dalamud.Bindings.ImGui;

namespace XivMcp.Ui;

/// <summary>Colours and measures. Measures follow the font, and so the player's scale.</summary>
internal static class Theme
{
    public static readonly Vector4 Bright = Rgb(0xffffff);
    public static readonly Vector4 Text = Rgb(0xdfe3ea);
    public static readonly Vector4 Muted = Rgb(0x9aa3b2);
    public static readonly Vector4 Dark = Rgb(0x12151b);
    public static readonly Vector4 Accent = Rgb(0x79b4f5);
    public static readonly Vector4 Line = Bright.Fade(0.14f);

    public static float Gap => Px(8);

    public static float Rounding => Px(4);

    /// <summary>The room around a control's label.</summary>
    public static Vector2 Padding => new(Px(10), Px(4));

    public static Vector4 Of(string? tone) => tone switch
    {
        "muted" => Muted,
        "info" => Accent,
        "good" => Rgb(0x74cf94),
        "caution" => Rgb(0xe8cd68),
        "warning" => Rgb(0xf2a35e),
        "danger" => Rgb(0xf5837f),
        _ => Text,
    };

    public static bool IsPlain(string? tone) => tone is null or "plain";

    /// <summary>Pixels at Dalamud's default font size.</summary>
    public static float Px(float pixels) => MathF.Round(pixels * ImGui.GetFontSize() / 17);

    public static Vector4 Fade(this Vector4 colour, float alpha) => colour with { W = colour.W * alpha };

    /// <summary>The colour for a draw list, faint where controls are disabled.</summary>
    public static uint Ink(this Vector4 colour) => ImGui.GetColorU32(colour);

    /// <summary>Sets the spacing that the parts are laid out with, until the result is disposed.</summary>
    public static Spacing Use()
    {
        ImGui.PushStyleVar(ImGuiStyleVar.ItemSpacing, new Vector2(Gap, Px(6)));
        ImGui.PushStyleVar(ImGuiStyleVar.FramePadding, Padding);
        ImGui.PushStyleVar(ImGuiStyleVar.CellPadding, new Vector2(Px(6), Px(4)));
        ImGui.PushStyleVar(ImGuiStyleVar.FrameRounding, Rounding);
        return default;
    }

    /// <summary>The tones are chosen for a dark window, whatever style the player has given Dalamud.</summary>
    public static void PushWindow()
    {
        ImGui.PushStyleColor(ImGuiCol.WindowBg, Dark);
        ImGui.PushStyleColor(ImGuiCol.PopupBg, Rgb(0x222733));
        ImGui.PushStyleVar(ImGuiStyleVar.WindowPadding, new Vector2(Px(12), Px(10)));
    }

    public static void PopWindow()
    {
        ImGui.PopStyleVar();
        ImGui.PopStyleColor(2);
    }

    private static Vector4 Rgb(int rgb) => new Vector4(rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff, 255) / 255;

    public readonly struct Spacing : IDisposable
    {
        public void Dispose() => ImGui.PopStyleVar(4);
    }
}
