using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using Dalamud.Bindings.ImGui;
using Dalamud.Game.Command;
using Dalamud.Interface;
using Dalamud.Interface.Windowing;
using XivMcp.Host;

namespace XivMcp.Ui;

/// <summary>Everything that the plugin shows: the window, the question, the notifications, the overlay and the info bar entry. For the framework thread only.</summary>
internal sealed class PluginUi : IDisposable
{
    private const string Command = "/xivmcp";
    private static readonly Reply Nothing = new("", null, null, [], null, null, Open: false, Rewind: false, null, null);

    private readonly Services services;
    private readonly IUiBuilder ui;
    private readonly WindowClient client;
    private readonly Controls controls;
    private readonly WindowSystem windows = new("XivMcp");
    private readonly MainWindow main;
    private readonly QuestionWindow question;
    private readonly OverlayWindow overlay;
    private readonly InfoBarEntry infoBar;
    private readonly Dictionary<string, ConsentNotification> notifications = [];
    private string? clipboard;
    private bool wasShowing;

    public PluginUi(Services services, HostConnector connector, FrameQueue frames)
    {
        (this.services, ui) = (services, services.Dalamud.UiBuilder);
        client = new(frames);
        controls = new(client);
        var renderer = new PartRenderer(controls);
        windows.AddWindow(main = new(renderer, connector));
        windows.AddWindow(question = new(renderer));
        windows.AddWindow(overlay = new(controls));
        infoBar = new(services.InfoBar, OnInfoBarClick);

        client.Sending += main.ClearError;
        client.Replied += Show;
        client.Failed += problem => main.Toast(new(problem, "danger"));
        ui.Draw += Draw;
        ui.OpenMainUi += main.Open;
        ui.OpenConfigUi += main.Open;
        services.Commands.AddHandler(Command, new CommandInfo((_, words) => OnCommand(words))
        {
            HelpMessage = "Shows what your assistant and your plugins may do, and what they have done. /xivmcp run NAME starts a saved job.",
        });
    }

    public void Attach(RpcConnection? connection)
    {
        client.Attach(connection);
        main.Clear();
        Show(Nothing);
    }

    public void Refresh() => client.Refresh();

    public void Tick()
    {
        client.WindowOpen = main.IsOpen;
        client.Tick();
    }

    public void Dispose()
    {
        services.Commands.RemoveHandler(Command);
        ui.Draw -= Draw;
        ui.OpenMainUi -= main.Open;
        ui.OpenConfigUi -= main.Open;
        Attach(null);
        infoBar.Dispose();
        windows.RemoveAllWindows();
    }

    private void OnInfoBarClick(string? control)
    {
        if (control is null)
        {
            main.Open();
        }
        else
        {
            client.Send(control);
        }
    }

    private void OnCommand(string words)
    {
        // Without a host, the window says why there is none.
        if (words.Trim().StartsWith("run", StringComparison.OrdinalIgnoreCase) && client.IsAttached)
        {
            client.Send(new JsonObject { ["Command"] = words }.ToJsonString());
        }
        else
        {
            main.Toggle();
        }
    }

    private void Show(Reply reply)
    {
        main.Show(reply);
        question.Show(reply.Question);
        overlay.Show(reply.Overlay);
        infoBar.Show(reply.InfoBar);
        ShowNotifications(reply.Notifications);
        clipboard = reply.Clipboard ?? clipboard;

        // A question must show in cutscenes and with the game's interface hidden: silence is an answer.
        ui.DisableAutomaticUiHide = question.IsOpen;

        // A job goes on through a cutscene, so its Pause and Stop stay within reach.
        ui.DisableCutsceneUiHide = overlay.IsOpen;

        // A click on a question or a notification that failed is explained in the window.
        if (reply.Open || reply.Toast?.Tone == "danger")
        {
            main.Open();
        }
    }

    private void ShowNotifications(ConsentPrompt[] wanted)
    {
        foreach (var gone in notifications.Keys.Except(wanted.Select(consent => consent.Key)).ToList())
        {
            notifications[gone].Dispose();
            notifications.Remove(gone);
        }

        foreach (var consent in wanted)
        {
            if (notifications.TryGetValue(consent.Key, out var shown))
            {
                shown.Show(consent);
            }
            else
            {
                notifications[consent.Key] = new(consent, services.Notifications, controls);
            }
        }
    }

    private void Draw()
    {
        if (clipboard is not null)
        {
            ImGui.SetClipboardText(clipboard);
            clipboard = null;
        }

        // Dalamud's window system allocates even when all is closed. It gets one frame more to see the closing.
        var showing = main.IsOpen || question.IsOpen || overlay.IsOpen;
        if (showing || wasShowing)
        {
            windows.Draw();
        }

        wasShowing = showing;
    }
}
