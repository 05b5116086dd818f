using System.Numerics;
using Dalamud.Bindings.ImGui;
using Dalamud.Interface.ImGuiNotification.EventArgs;
using StandIn;

namespace Dalamud.Interface
{
    public interface IUiBuilder
    {
        event Action? Draw;
        event Action? OpenMainUi;
        event Action? OpenConfigUi;

        bool DisableAutomaticUiHide { get; set; }
        bool DisableCutsceneUiHide { get; set; }
    }

    public enum PluginInstallerOpenKind { AllPlugins, InstalledPlugins, UpdateablePlugins }

    public enum SettingsOpenKind { General, Experimental }
}

namespace Dalamud.Interface.Utility
{
    public static class ImGuiHelpers
    {
        public static float GlobalScale => 1;

        public static ImGuiViewportPtr MainViewport => new(Vector2.Zero, Display.Size);
    }
}

namespace Dalamud.Interface.ImGuiNotification
{
    public enum NotificationType { None, Info }

    public enum NotificationDismissReason { Timeout = 1, Manual, Programmatical }

    public interface IActiveNotification
    {
        event Action<INotificationDismissArgs> Dismiss;
        event Action<INotificationClickArgs> Click;
        event Action<INotificationDrawArgs> DrawActions;

        string? Title { get; set; }
        string Content { get; set; }

        void DismissNow();
    }

    public sealed record Notification
    {
        public string? Title { get; set; }
        public string Content { get; set; } = "";
        public NotificationType Type { get; set; }
        public TimeSpan InitialDuration { get; set; } = TimeSpan.FromSeconds(7);
        public bool ShowIndeterminateIfNoExpiry { get; set; } = true;
        public bool Minimized { get; set; } = true;
    }
}

namespace Dalamud.Interface.ImGuiNotification.EventArgs
{
    public interface INotificationClickArgs;

    public interface INotificationDismissArgs
    {
        NotificationDismissReason Reason { get; }
    }

    public interface INotificationDrawArgs
    {
        Vector2 MinCoord { get; }
        Vector2 MaxCoord { get; }
    }
}

namespace Dalamud.Interface.Windowing
{
    public record struct WindowSizeConstraints(Vector2 MinimumSize, Vector2 MaximumSize);

    public abstract class Window(string name, ImGuiWindowFlags flags = ImGuiWindowFlags.None, bool forceMainWindow = false)
    {
        private bool wantsFocus;

        public bool IsOpen { get; set; }
        public Vector2? Size { get; set; }
        public ImGuiCond SizeCondition { get; set; }
        public WindowSizeConstraints? SizeConstraints { get; set; }
        public bool ForceMainWindow { get; set; } = forceMainWindow;
        public bool ShowCloseButton { get; set; } = true;
        public bool RespectCloseHotkey { get; set; } = true;
        public bool AllowClickthrough { get; set; } = true;
        public bool DisableWindowSounds { get; set; }
        public bool DisableFadeInFadeOut { get; set; }

        public void Toggle() => IsOpen = !IsOpen;

        public void BringToFront() => wantsFocus |= IsOpen;

        public abstract void Draw();

        public virtual void PreDraw() { }

        public virtual void PostDraw() { }

        internal unsafe void Show()
        {
            PreDraw();
            if (Size is { } size)
            {
                Cimgui.igSetNextWindowSize(size, SizeCondition);
            }

            if (SizeConstraints is { } bounds)
            {
                Cimgui.igSetNextWindowSizeConstraints(bounds.MinimumSize, bounds.MaximumSize, 0, 0);
            }

            if (wantsFocus)
            {
                wantsFocus = false;
                Cimgui.igSetNextWindowFocus();
            }

            var open = true;
            Display.Drawing = name;
            if (Cimgui.igBegin(name, ShowCloseButton ? &open : null, flags))
            {
                Draw();
            }

            Cimgui.igEnd();
            PostDraw();
            IsOpen &= open;
        }
    }

    public sealed class WindowSystem(string? imNamespace = null)
    {
        private readonly List<Window> windows = [];

        public void AddWindow(Window window) => windows.Add(window);

        public void RemoveAllWindows() => windows.Clear();

        /// <summary>Like Dalamud's, it allocates even when no window is open.</summary>
        public void Draw()
        {
            ImGui.PushID(imNamespace ?? "");
            windows.FindAll(window => window.IsOpen).ForEach(window => window.Show());
            ImGui.PopID();
        }
    }
}
