using System;
using System.IO;
using System.Text.Json.Nodes;
using System.Threading;
using System.Threading.Tasks;
using Dalamud.Plugin;
using Dalamud.Plugin.Services;
using XivMcp.Game;
using XivMcp.Game.Readers;
using XivMcp.Gates;
using XivMcp.Host;
using XivMcp.Ui;

namespace XivMcp;

/// <summary>
/// Puts the host into the game: keeps it running, carries the gates' calls to it, is its game link
/// and draws its window. Every rule is the host's.
/// </summary>
public sealed class Plugin : IDalamudPlugin
{
    private static readonly TimeSpan StopTime = TimeSpan.FromSeconds(10);

    // The host has stopped waiting long before.
    private static readonly TimeSpan SyncTime = TimeSpan.FromSeconds(30);

    private readonly IFramework framework;
    private readonly FrameQueue frames = new(TimeProvider.System);
    private readonly GameLink game;
    private readonly GameReaders readers;
    private readonly PluginLinks links;
    private readonly GateServer gates;
    private readonly PluginUi ui;
    private readonly CancellationTokenSource unloading = new();
    private readonly Task connecting;

    public Plugin(
        IDalamudPluginInterface dalamud,
        IFramework framework,
        IClientState client,
        IPlayerState player,
        IObjectTable objects,
        ICondition condition,
        IGamepadState gamepad,
        IGameInventory inventory,
        IPartyList party,
        IDutyState duty,
        IDataManager data,
        IGameGui gui,
        IChatGui chat,
        ICommandManager commands,
        INotificationManager notifications,
        IDtrBar infoBar,
        IPluginLog log)
    {
        this.framework = framework;
        var services = new Services(
            dalamud, client, player, objects, condition, gamepad, inventory, party, duty, data, gui, chat, commands, notifications, infoBar);
        var program = Path.Combine(dalamud.AssemblyLocation.DirectoryName!, OperatingSystem.IsWindows() ? "xivmcp.exe" : "xivmcp");
        var connector = new HostConnector(program, dalamud.GetPluginConfigDirectory(), log);

        game = new(services);
        readers = new(services, frames);
        ui = new(services, connector, frames);
        links = new(dalamud, framework, frames, game, log);
        gates = new(dalamud, links);

        framework.Update += OnFrame;
        connector.LinkChanged += OnLinkChanged;
        connecting = Task.Run(() => connector.RunAsync(AnswerAsync, unloading.Token));
    }

    public void Dispose()
    {
        // The gates outlast the link, so that plugins can still use them when they hear Disposing.
        unloading.Cancel();
        Task.WaitAny([connecting], StopTime);
        gates.Dispose();
        links.Dispose();
        framework.RunOnFrameworkThread(() =>
        {
            framework.Update -= OnFrame;
            frames.Tick();
            ui.Dispose();
            game.Dispose();
        }).Wait(StopTime);
    }

    private void OnFrame(IFramework _)
    {
        frames.Tick();

        // First, so that questions show even while a helper plugin throws at the game link.
        ui.Tick();
        readers.Tick();
        game.Tick();
    }

    private void OnLinkChanged(HostLink? link)
    {
        _ = frames.Run(() =>
        {
            ui.Attach(link?.Connection);
            game.Attach(link?.Connection);
        });
        links.OnLinkChanged(link);
    }

    private async Task<JsonObject> AnswerAsync(string method, JsonObject parameters)
    {
        switch (method)
        {
            case "WindowChanged":
                await frames.Run(ui.Refresh);
                return [];
            case "Sync":
                await SyncAsync(atOnce: (bool?)parameters["atOnce"] == true);
                return [];
            default:
                return await (readers.AnswerAsync(method, parameters) ?? frames.Run(() => game.Answer(method, parameters)));
        }
    }

    private async Task SyncAsync(bool atOnce)
    {
        var synced = await frames.Run<Task>(() =>
        {
            var sent = game.SyncAsync();
            if (!atOnce)
            {
                frames.Sharing.Synced(sent.IsCompleted);
            }

            return sent;
        });
        await (atOnce ? Task.CompletedTask : synced.WaitAsync(SyncTime, unloading.Token));
    }
}
