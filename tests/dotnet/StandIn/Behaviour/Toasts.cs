using System.Collections.Immutable;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using Dalamud.Interface.ImGuiNotification;
using Dalamud.Interface.ImGuiNotification.EventArgs;
using Dalamud.Plugin.Services;

namespace StandIn;

/// <summary>Dalamud's notifications, at the bottom right, with its measures.</summary>
public sealed class Toasts : INotificationManager
{
    private const float Width = 380, Padding = 16, Icon = 32;

    private ImmutableList<Toast> all = [];

    /// <summary>How many have been raised in all.</summary>
    public int Raised { get; private set; }

    public IActiveNotification AddNotification(Notification notification)
    {
        var toast = new Toast(notification, ++Raised);
        ImmutableInterlocked.Update(ref all, shown => shown.Add(toast));
        return toast;
    }

    /// <summary>As the player does with the cross in the corner.</summary>
    public void CloseAll() => all.ForEach(toast => toast.End(NotificationDismissReason.Manual));

    internal void Draw(bool uiHidden)
    {
        ImmutableInterlocked.Update(ref all, shown => shown.RemoveAll(toast => toast.Ended));
        var corner = Display.Size - new Vector2(20);
        foreach (var toast in uiHidden ? [] : all)
        {
            corner.Y -= toast.Draw(corner) + 10;
        }
    }

    private sealed record Area(Vector2 MinCoord, Vector2 MaxCoord) : INotificationDrawArgs, INotificationClickArgs;

    private sealed record Dismissal(NotificationDismissReason Reason) : INotificationDismissArgs;

    private sealed class Toast(Notification asked, int id) : IActiveNotification
    {
        private const ImGuiWindowFlags Flags =
            ImGuiWindowFlags.NoDecoration | ImGuiWindowFlags.AlwaysAutoResize | ImGuiWindowFlags.NoFocusOnAppearing;

        private double age;

        public event Action<INotificationDismissArgs>? Dismiss;
        public event Action<INotificationClickArgs>? Click;
        public event Action<INotificationDrawArgs>? DrawActions;

        public string? Title { get; set; } = asked.Title;
        public string Content { get; set; } = asked.Content;
        public bool Ended { get; private set; }

        public void DismissNow() => End(NotificationDismissReason.Programmatical);

        public void End(NotificationDismissReason reason)
        {
            if (!Ended)
            {
                Ended = true;
                Dismiss?.Invoke(new Dismissal(reason));
            }
        }

        public unsafe float Draw(Vector2 corner)
        {
            if ((age += 1 / 60.0) > asked.InitialDuration.TotalSeconds)
            {
                End(NotificationDismissReason.Timeout);
            }

            ImGui.SetNextWindowPos(corner, ImGuiCond.Always, Vector2.One);
            Cimgui.igSetNextWindowSizeConstraints(new(Width, 0), new(Width, float.MaxValue), 0, 0);
            ImGui.PushStyleVar(ImGuiStyleVar.WindowPadding, new Vector2(Padding));
            Cimgui.igBegin(Display.Drawing = $"notification {id}", null, Flags);
            var area = new Area(new(Padding), new(Width - Padding, float.MaxValue));
            ImGui.Dummy(new(0, ImGui.GetFontSize() + Padding));
            if (!asked.Minimized)
            {
                DrawText();
                DrawActions?.Invoke(area);
            }

            // A press anywhere is a click, also on a button.
            if (Cimgui.igIsWindowHovered(0) && Cimgui.igIsMouseClicked_Bool(0, false))
            {
                Click?.Invoke(area);
            }

            var height = Cimgui.igGetWindowHeight();
            Cimgui.igEnd();
            ImGui.PopStyleVar();
            return height;
        }

        private void DrawText()
        {
            ImGui.SetCursorScreenPos(ImGui.GetCursorScreenPos() + new Vector2(Icon + Padding, 0));
            ImGui.BeginGroup();
            ImGui.PushTextWrapPos(Width - Padding);
            ImGui.TextUnformatted(Title);
            ImGui.TextUnformatted(Content);
            ImGui.PopTextWrapPos();
            ImGui.EndGroup();
        }
    }
}
