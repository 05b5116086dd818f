using System;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using Dalamud.Interface.Windowing;
using XivMcp.Host;
using static XivMcp.Ui.Theme;
using static XivMcp.Ui.Widgets;

namespace XivMcp.Ui;

/// <summary>The /xivmcp window: the host's tree, or why there is none.</summary>
internal sealed class MainWindow : Window
{
    private const long ToastMilliseconds = 4000;

    private readonly PartRenderer renderer;
    private readonly HostConnector connector;
    private WindowContent? page;
    private bool rewind;
    private Label? toast;
    private long toastUntil;
    private float toastHeight;

    public MainWindow(PartRenderer renderer, HostConnector connector)
        : base("xivmcp###xivmcp-main", ImGuiWindowFlags.NoScrollbar | ImGuiWindowFlags.NoScrollWithMouse)
    {
        (this.renderer, this.connector) = (renderer, connector);
        (Size, SizeCondition) = (new(820, 640), ImGuiCond.FirstUseEver);
        SizeConstraints = new() { MinimumSize = new(420, 300), MaximumSize = new(float.MaxValue) };

        // A fade goes on after closing, and closed windows are not given frames.
        DisableFadeInFadeOut = true;
    }

    public void Show(Reply reply)
    {
        // A closed window keeps its page, so that it opens without a flicker and where it was.
        (page, rewind) = (reply.Window ?? page, rewind || reply.Rewind);
        if (reply.Toast is { } label)
        {
            Toast(label);
        }
    }

    public void Toast(Label label) =>
        (toast, toastUntil) = (label, label.Tone == "danger" ? long.MaxValue : Environment.TickCount64 + ToastMilliseconds);

    public void Clear() => (page, toast) = (null, null);

    public void ClearError() => toast = toastUntil == long.MaxValue ? null : toast;

    public void Open()
    {
        IsOpen = true;
        BringToFront();
    }

    public override void PreDraw() => PushWindow();

    public override void PostDraw() => PopWindow();

    public override void Draw()
    {
        using var spacing = Use();
        var width = ImGui.GetContentRegionAvail().X;
        toast = Environment.TickCount64 < toastUntil ? toast : null;
        if (page is not null)
        {
            DrawTop(page, width);
            DrawTabs(page.Tabs, width);
        }

        if (renderer.Controls.StopIsLate)
        {
            renderer.Notice("danger", StopSender.LateTitle, [new() { Part = "text", Text = StopSender.LateText }], width);
        }

        if (ImGui.BeginChild("body", new(0, toast is null ? 0 : -toastHeight)))
        {
            DrawBody(ImGui.GetContentRegionAvail().X);
        }

        ImGui.EndChild();
        if (toast is not null)
        {
            DrawToast(toast, width);
        }
    }

    private void DrawTop(WindowContent shown, float width)
    {
        // Stop everything keeps its place, however much the status says.
        var (start, stop) = (ImGui.GetCursorScreenPos(), ButtonWidth(shown.Stop.Label));
        ImGui.SetCursorScreenPos(start + new Vector2(width - stop, 0));
        renderer.Controls.Button(shown.Stop, stop);
        ImGui.SetCursorScreenPos(start);

        var flow = new Flow(width - stop - Gap);
        foreach (var status in shown.Status)
        {
            var taken = flow.Next(WidthOf(status.Text) + Px(22));
            var corner = BeginBox(Px(14), 0);
            Inline(status.Text, Muted, taken - Px(14));
            EndBox(corner, taken, 0);
            ImGui.GetWindowDrawList().AddCircleFilled(corner + new Vector2(Px(5), ImGui.GetFrameHeight() / 2), Px(4), Of(status.Tone).Ink());
        }
    }

    private void DrawTabs(Tab[] tabs, float width)
    {
        var (flow, left) = (new Flow(width), ImGui.GetCursorScreenPos().X);
        foreach (var tab in tabs)
        {
            var badges = 0f;
            foreach (var badge in tab.Badges)
            {
                badges += BadgeWidth(badge.Text) + Px(6);
            }

            var taken = flow.Next(ButtonWidth(tab.Label) + badges, Px(2));
            var corner = BeginBox(0, 0);
            var ink = tab.Selected ? Bright : Muted;
            renderer.Controls.Send(Press(tab.Key, tab.Label, ink, Vector4.Zero, taken, right: Padding.X + badges), tab.Event);
            var offset = taken - badges - Px(4);
            foreach (var badge in tab.Badges)
            {
                ImGui.SetCursorScreenPos(corner + new Vector2(offset, 0));
                Badge(badge, BadgeWidth(badge.Text));
                offset += BadgeWidth(badge.Text) + Px(6);
            }

            var end = EndBox(corner, taken, Px(4));
            if (tab.Selected)
            {
                ImGui.GetWindowDrawList().AddRectFilled(new(corner.X, end.Y - Px(2)), end, Accent.Ink());
            }
        }

        var bottom = ImGui.GetItemRectMax().Y;
        ImGui.GetWindowDrawList().AddRectFilled(new(left, bottom), new(left + width, bottom + 1), Line.Ink());
        ImGui.Dummy(Vector2.Zero);
    }

    private void DrawBody(float width)
    {
        if (rewind)
        {
            rewind = false;
            ImGui.SetScrollY(0);
        }

        if (page is not null)
        {
            renderer.Stack(page.Body, width);
        }
        else if (connector.Problem is { } problem)
        {
            DrawProblem(problem, width);
        }
        else
        {
            Paragraph("Connecting to the host...", Muted, width);
        }
    }

    private void DrawProblem(string problem, float width)
    {
        Node[] details =
        [
            new() { Part = "code", Text = problem },
            new() { Part = "text", Text = "Until it is, no assistant can reach this game. xivmcp keeps trying." },
            new() { Part = "text", Tone = "muted", Text = $"Its settings and logs are in {connector.DataDir}" },
        ];
        renderer.Notice("danger", "Not connected to the host", details, width);
        if (Press("retry", "Try again now", Dark, Accent, ButtonWidth("Try again now")))
        {
            connector.RetryNow();
        }
    }

    // Below the body and not over it, where it would hide the control that it is about.
    private void DrawToast(Label label, float width)
    {
        var corner = BeginBox(Px(12), Px(6));
        var (flow, close) = (new Flow(width - Px(18)), ButtonWidth("Close"));
        Inline(label.Text, Of(label.Tone), flow.Next(width - Px(18) - close - Gap));
        if (Press("close", "Close", Muted, Vector4.Zero, flow.Last(close)))
        {
            toast = null;
        }

        var end = EndBox(corner, width, Px(6));
        Frame(corner, end, Of(label.Tone).Fade(0.1f), Of(label.Tone).Fade(0.5f));
        toastHeight = end.Y - corner.Y + Px(6);
    }
}
