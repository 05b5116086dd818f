using System;
using System.Text.Json.Nodes;
using Dalamud.Interface.ImGuiNotification;

namespace XivMcp.Ui;

/// <summary>The host's <c>Print</c>: a line in the player's own chat log, and perhaps a notification with the same words.</summary>
internal static class PlayerMessage
{
    private const string Sender = "xivmcp";
    private static readonly TimeSpan ShownFor = TimeSpan.FromSeconds(20);

    public static void Show(Services services, JsonObject given)
    {
        var text = given.Need<string>("text");
        services.Chat.Print(text, Sender);
        if ((bool?)given["notification"] == true)
        {
            services.Notifications.AddNotification(new Notification
            {
                Title = Sender,
                Content = text,
                Type = NotificationType.Info,
                InitialDuration = ShownFor,
                Minimized = false,
            });
        }
    }
}
