using System;
using System.Collections.Generic;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Game.Inventory.InventoryEventArgTypes;
using Dalamud.Plugin;
using XivMcp.Host;

namespace XivMcp.Game;

/// <summary>The game as the host sees it: reports its state, and does what the host asks. For the framework thread only.</summary>
internal sealed class GameLink : IDisposable
{
    private readonly Services services;
    private readonly Sheets sheets;
    private readonly Character character;
    private readonly PlayerInput input;
    private readonly Typing typing;
    private readonly ChatCounter chat;
    private readonly Disconnects disconnects;
    private readonly MapQueries maps;
    private readonly Travel travel;
    private readonly Retainers retainers;
    private readonly Installer installer;
    private readonly OtherGates otherGates;

    private RpcConnection? host;
    private StateReporter? reporter;
    private volatile bool pluginsChanged;

    public GameLink(Services services)
    {
        this.services = services;
        sheets = new(services.Data);
        character = new(services.Client, services.Player, services.Objects, services.Condition, sheets);
        input = new(services.Gamepad);
        typing = new(input);
        chat = new(services.Chat, character, sheets, typing);
        disconnects = new(services.Client);
        maps = new(services.Objects, new(services.Data, character, sheets), services.Gui, character, sheets);
        travel = new(services.Dalamud, character, maps, sheets);
        retainers = new(services.Inventory, services.Objects, character);
        installer = new(services.Dalamud);
        otherGates = new(services.Dalamud);
        services.Inventory.InventoryChanged += OnInventoryChanged;
        services.Dalamud.ActivePluginsChanged += OnPluginsChanged;
    }

    /// <summary>Null while no host is linked.</summary>
    public ICallSync? CallSync => reporter;

    public void Attach(RpcConnection? connection)
    {
        host = connection;
        reporter = connection is null
            ? null
            : new(connection, character, new(services.Inventory), input, chat, disconnects, sheets);
        pluginsChanged = true;
        travel.Abandon();
    }

    public void Tick()
    {
        if (pluginsChanged && host is not null)
        {
            pluginsChanged = false;
            host.Notify("Plugins", installer.List());
        }

        input.Tick();
        typing.Tick();
        reporter?.Tick();
        travel.Tick();
    }

    public Task SyncAsync() =>
        (reporter ?? throw new Refusal("The game has only just linked. Try again in a moment.")).SyncAsync();

    public JsonObject Answer(string method, JsonObject given) => method switch
    {
        "Print" => Done(() => Ui.PlayerMessage.Show(services, given)),
        "GetNearby" => maps.GetNearby(),
        "FindZones" => maps.FindZones(given.Need<string>("search")),
        "FindInnCities" => travel.FindInnCities(),
        "GetFlag" => maps.GetFlag(),
        "SetFlag" => Done(() => maps.SetFlag(
            given.Need<uint>("zoneId"), given["position"].Need<float>("x"), given["position"].Need<float>("y"))),
        "Walk" => Done(() => travel.Walk((string?)given["objectId"], given.Need<float>("range"))),
        "Teleport" => Done(() => travel.Teleport(given.Need<uint>("aetheryteId"), given.Need<byte>("subIndex"))),
        "GoToInn" => Done(travel.GoToInn),
        "GetTravel" => travel.Get(),
        "StopTravel" => Done(travel.Stop),
        "GetRetainer" => retainers.Get(),
        "OpenInstaller" => Done(() => installer.Open(given.Need<string>("name"), given.Need<string>("to"))),
        "OpenSettings" => Done(installer.OpenSettings),
        "CallGate" => otherGates.Call(given),
        "FindMissingGates" => otherGates.FindMissing(given),

        // ListItem among them: it would mean clicking through the game's windows blind.
        _ => throw new Refusal($"The game cannot do {method}.", Refusal.MethodNotFound),
    };

    public void Dispose()
    {
        services.Inventory.InventoryChanged -= OnInventoryChanged;
        services.Dalamud.ActivePluginsChanged -= OnPluginsChanged;
        chat.Dispose();
        disconnects.Dispose();
        travel.Abandon();
    }

    // At once and not in the next tick, by when gil that was spent could have been earned back.
    private void OnInventoryChanged(IReadOnlyCollection<InventoryEventArgs> changes) => reporter?.Flush();

    private void OnPluginsChanged(IActivePluginsChangedEventArgs change) => pluginsChanged = true;

    private static JsonObject Done(Action work)
    {
        work();
        return [];
    }
}
