using System.Linq;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using Dalamud.Interface.Utility;
using Dalamud.Interface.Windowing;
using static XivMcp.Ui.Theme;

namespace XivMcp.Ui;

/// <summary>What acts or waits for the player, over the game. It can be dragged, and never takes the keyboard.</summary>
internal sealed class OverlayWindow : Window
{
    private const ImGuiWindowFlags Unobtrusive =
        ImGuiWindowFlags.NoDecoration | ImGuiWindowFlags.AlwaysAutoResize | ImGuiWindowFlags.NoFocusOnAppearing |
        ImGuiWindowFlags.NoNav | ImGuiWindowFlags.NoDocking;

    private readonly Controls controls;
    private readonly GuardedButtons buttons;
    private Overlay? overlay;
    private string labels = "";

    public OverlayWindow(Controls controls)
        : base("###xivmcp-overlay", Unobtrusive, forceMainWindow: true)
    {
        (this.controls, buttons) = (controls, new(controls));
        (RespectCloseHotkey, DisableWindowSounds, AllowClickthrough, DisableFadeInFadeOut) = (false, true, false, true);
    }

    public void Show(Overlay? next) =>
        (overlay, IsOpen, labels) = (next, next is not null, string.Join('\n', next?.Buttons.Select(button => button.Label) ?? []));

    public override void PreDraw()
    {
        // Below the minimap, and well above the corner where notifications ask for consent.
        var screen = ImGuiHelpers.MainViewport;
        ImGui.SetNextWindowPos(screen.Pos + (screen.Size * new Vector2(0.99f, 0.3f)), ImGuiCond.FirstUseEver, new(1, 0));
        PushWindow();
    }

    public override void PostDraw() => PopWindow();

    public override void Draw()
    {
        if (overlay is null)
        {
            return;
        }

        using var spacing = Use();
        var width = Px(330);
        buttons.Draw(overlay.Buttons, labels, width);
        if (controls.StopIsLate)
        {
            Widgets.Paragraph($"{StopSender.LateTitle}. {StopSender.LateText}", Of("danger"), width);
        }

        foreach (var line in overlay.Lines)
        {
            Widgets.Paragraph(line.Text, Of(line.Tone), width);
        }

        // Keeps the width, whatever the lines say.
        ImGui.Dummy(new(width, 0));
    }
}
