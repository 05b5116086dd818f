using System;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using Dalamud.Interface.Utility;
using Dalamud.Interface.Windowing;
using Dalamud.Utility;
using static XivMcp.Ui.Theme;

namespace XivMcp.Ui;

/// <summary>The open question, over everything. It never takes the keyboard, since the player may be fighting.</summary>
internal sealed class QuestionWindow : Window
{
    private const ImGuiWindowFlags Unobtrusive =
        ImGuiWindowFlags.NoFocusOnAppearing | ImGuiWindowFlags.NoNav | ImGuiWindowFlags.NoCollapse |
        ImGuiWindowFlags.AlwaysAutoResize | ImGuiWindowFlags.NoDocking;

    private readonly PartRenderer renderer;
    private readonly GuardedButtons buttons;
    private Prompt? prompt;
    private long receivedAt;
    private float contentHeight;

    public QuestionWindow(PartRenderer renderer)
        : base("xivmcp asks###xivmcp-question", Unobtrusive, forceMainWindow: true)
    {
        (this.renderer, buttons) = (renderer, new(renderer.Controls));
        (ShowCloseButton, RespectCloseHotkey, AllowClickthrough, DisableFadeInFadeOut) = (false, false, false, true);
    }

    public void Show(Prompt? next)
    {
        if (next is not null && next.Key != prompt?.Key)
        {
            Util.FlashWindow();
        }

        (prompt, receivedAt, IsOpen) = (next, Environment.TickCount64, next is not null);
    }

    public override void PreDraw()
    {
        var screen = ImGuiHelpers.MainViewport;
        ImGui.SetNextWindowPos(screen.Pos + (screen.Size * new Vector2(0.5f, 0.1f)), ImGuiCond.FirstUseEver, new(0.5f, 0));
        PushWindow();
    }

    public override void PostDraw() => PopWindow();

    public override void Draw()
    {
        if (prompt is null)
        {
            return;
        }

        // A window that takes no focus would otherwise stay behind the one that has it.
        ImGuiP.BringWindowToDisplayFront(ImGuiP.GetCurrentWindow());
        using var spacing = Use();
        var width = Px(500);
        ImGui.PushID(prompt.Key);
        Widgets.Inline(prompt.Title, IsPlain(prompt.Tone) ? Bright : Of(prompt.Tone), width);

        var height = Math.Clamp(contentHeight, 1, ImGuiHelpers.MainViewport.Size.Y / 2);
        if (ImGui.BeginChild("details", new(width, height), false, ImGuiWindowFlags.NoNav))
        {
            renderer.Stack(prompt.Children, ImGui.GetContentRegionAvail().X);
            contentHeight = ImGui.GetCursorPosY();
        }

        ImGui.EndChild();
        if (contentHeight > ImGuiHelpers.MainViewport.Size.Y / 2)
        {
            Widgets.Paragraph("Not all of it fits. Scroll to read the rest.", Of("caution"), width);
        }

        if (prompt.Countdown is { } countdown)
        {
            DrawCountdown(countdown, width);
        }

        buttons.Draw(prompt.Buttons, prompt.Key, width);
        ImGui.PopID();
    }

    private void DrawCountdown(Countdown countdown, float width)
    {
        var left = Math.Max(0, (long)countdown.LeftMs - (Environment.TickCount64 - receivedAt));
        var seconds = (left + 999) / 1000;
        var text = $"{countdown.Text} {seconds / 60}:{seconds % 60:00}";
        Widgets.Progress((float)left / countdown.TotalMs, text, Accent, width, Widgets.WidthOf(countdown.Text) + Px(44));
    }
}
