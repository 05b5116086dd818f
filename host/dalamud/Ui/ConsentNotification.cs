using System;
using Dalamud.Bindings.ImGui;
using Dalamud.Interface.ImGuiNotification;
using Dalamud.Interface.ImGuiNotification.EventArgs;
using Dalamud.Interface.Utility;
using Dalamud.Plugin.Services;

namespace XivMcp.Ui;

/// <summary>One of Dalamud's notifications, asking for consent. It stays until it is answered or closed.</summary>
internal sealed class ConsentNotification : IDisposable
{
    private readonly IActiveNotification active;
    private readonly Controls controls;
    private readonly GuardedButtons buttons;
    private ConsentPrompt consent;
    private bool pointerOnBody;

    public ConsentNotification(ConsentPrompt consent, INotificationManager notifications, Controls controls)
    {
        (this.consent, this.controls, buttons) = (consent, controls, new(controls));
        active = notifications.AddNotification(new Notification
        {
            Title = consent.Title,
            Content = consent.Text,
            Type = NotificationType.Info,
            InitialDuration = TimeSpan.MaxValue,
            ShowIndeterminateIfNoExpiry = false,
            Minimized = false,
        });
        active.DrawActions += OnDrawActions;
        active.Click += OnClick;
        active.Dismiss += OnDismiss;
    }

    public void Show(ConsentPrompt next) => (consent, active.Title, active.Content) = (next, next.Title, next.Text);

    public void Dispose()
    {
        active.DrawActions -= OnDrawActions;
        active.Click -= OnClick;
        active.Dismiss -= OnDismiss;
        active.DismissNow();
    }

    private void OnDrawActions(INotificationDrawArgs area)
    {
        using var spacing = Theme.Use();
        var width = area.MaxCoord.X - area.MinCoord.X;
        var flow = new Flow(width);
        Widgets.Badges(ref flow, consent.Badges);

        // Dalamud reports a click on the buttons, or on its own top bar, as a click on the notification.
        var topBar = ImGui.GetFontSize() + (32 * ImGuiHelpers.GlobalScale);
        var pointer = ImGui.GetMousePos().Y;
        pointerOnBody = pointer > ImGui.GetWindowPos().Y + topBar && pointer < ImGui.GetCursorScreenPos().Y;

        // The first button's event names the registration that it would enable.
        buttons.Draw(consent.Buttons, (consent.Title, consent.Text, consent.Buttons is [var first, ..] ? first.Event : null), width);
    }

    private void OnClick(INotificationClickArgs click) => controls.Send(pointerOnBody, consent.Click);

    private void OnDismiss(INotificationDismissArgs dismissal) =>
        controls.Send(dismissal.Reason == NotificationDismissReason.Manual, consent.Dismiss);
}
