using System;
using System.Numerics;
using System.Reflection;
using System.Text.Json.Nodes;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc;

namespace XivMcp.Game;

/// <summary>Walking through vnavmesh and teleporting through Lifestream. For the framework thread only.</summary>
internal sealed class Travel(IDalamudPluginInterface dalamud, Character character, MapQueries maps, Sheets sheets)
{
    // Nothing shows that a teleport is under way just before its cast, or between the cast and the loading screen.
    private const long TeleportGapMilliseconds = 3000;

    // Farther from the city's aetheryte, Lifestream pays for a teleport to it.
    private const float AetheryteReach = 25;

    // The cities whose inn Lifestream knows. It numbers them in the order of their ids.
    private static readonly uint[] InnCities = [129, 130, 132, 418, 628, 819, 962, 1185];

    private readonly ICallGateSubscriber<bool> meshReady = dalamud.GetIpcSubscriber<bool>("vnavmesh.Nav.IsReady");
    private readonly ICallGateSubscriber<bool> finding = dalamud.GetIpcSubscriber<bool>("vnavmesh.SimpleMove.PathfindInProgress");
    private readonly ICallGateSubscriber<bool> walking = dalamud.GetIpcSubscriber<bool>("vnavmesh.Path.IsRunning");
    private readonly ICallGateSubscriber<object> stopWalking = dalamud.GetIpcSubscriber<object>("vnavmesh.Path.Stop");
    private readonly ICallGateSubscriber<Vector3?> flagPoint = dalamud.GetIpcSubscriber<Vector3?>("vnavmesh.Query.Mesh.FlagToPoint");
    private readonly ICallGateSubscriber<Vector3, bool, float, bool> walk =
        dalamud.GetIpcSubscriber<Vector3, bool, float, bool>("vnavmesh.SimpleMove.PathfindAndMoveCloseTo");

    private readonly ICallGateSubscriber<bool> busy = dalamud.GetIpcSubscriber<bool>("Lifestream.IsBusy");
    private readonly ICallGateSubscriber<object> abort = dalamud.GetIpcSubscriber<object>("Lifestream.Abort");
    private readonly ICallGateSubscriber<uint, byte, bool> teleport = dalamud.GetIpcSubscriber<uint, byte, bool>("Lifestream.Teleport");

    // The plain EnqueueInnShortcut first takes a visitor back to their home world.
    private readonly ICallGateSubscriber<int?, object> inn = dalamud.GetIpcSubscriber<int?, object>("Lifestream.EnqueueLocalInnShortcut");

    private long teleportingUntil;
    private bool stopOnceFound;
    private bool startedHere;

    public JsonObject Get()
    {
        var underWay = teleportingUntil != 0 || Is(finding) || Is(walking) || Is(busy);
        startedHere &= underWay;
        return new()
        {
            ["canWalk"] = walk.HasFunction,
            ["canTeleport"] = teleport.HasFunction,
            ["underWay"] = underWay,
            ["loading"] = character.IsLoading || (meshReady.HasFunction && !meshReady.InvokeFunc()),
            ["inInn"] = sheets.IsInn(character.Zone),
        };
    }

    public JsonObject FindInnCities() => maps.Describe(InnCities);

    public void Walk(string? objectId, float range) => Start("vnavmesh", walk.HasFunction, () =>
    {
        var target = objectId is null ? FlagPoint() : maps.PositionOf(objectId);
        if (!Is(meshReady) || !walk.InvokeFunc(target, false, range))
        {
            throw new Refusal("vnavmesh is still preparing the zone or finding another path. Try again in a moment.");
        }

        stopOnceFound = false;
    });

    public void Teleport(uint aetheryte, byte subIndex) => Start("Lifestream", teleport.HasFunction, () =>
    {
        if (!teleport.InvokeFunc(aetheryte, subIndex))
        {
            throw new Refusal("The character cannot teleport now. Try again out of combat, with game dialogs closed.");
        }

        teleportingUntil = Environment.TickCount64 + TeleportGapMilliseconds;
    });

    public void GoToInn() => Start("Lifestream", inn.HasAction, () =>
    {
        var city = Array.IndexOf(InnCities, character.Zone);
        if (city < 0 || !maps.IsAetheryteWithin(AetheryteReach))
        {
            throw new Refusal("The way to an inn is free only from its city's main aetheryte. Go there first.");
        }

        if (Is(busy))
        {
            throw new Refusal("Lifestream is busy with another trip. Wait for it, or stop it.");
        }

        inn.InvokeAction(city);
    });

    public void Stop()
    {
        (startedHere, stopOnceFound) = (false, Is(finding));
        Do(stopWalking);
        Do(abort);
    }

    /// <summary>Stops a trip that the host asked for and can no longer follow, and no other.</summary>
    public void Abandon()
    {
        if (startedHere)
        {
            Stop();
        }
    }

    public void Tick()
    {
        if (teleportingUntil != 0)
        {
            var now = Environment.TickCount64;
            teleportingUntil = character.IsCasting ? now + TeleportGapMilliseconds
                : character.IsLoading || now > teleportingUntil ? 0
                : teleportingUntil;
        }

        // vnavmesh sets off as soon as its search ends, even if it was stopped during the search.
        if (stopOnceFound && !Is(finding))
        {
            stopOnceFound = false;
            Do(stopWalking);
        }
    }

    private Vector3 FlagPoint() => (maps.IsFlagInZone ? flagPoint.InvokeFunc() : null)
        ?? throw new Refusal("The map flag is not on walkable ground in this zone. Set it again.");

    private void Start(string helper, bool loaded, Action start)
    {
        if (!loaded)
        {
            throw new Refusal($"{helper} is not loaded. The player can enable it in Dalamud's installer.");
        }

        try
        {
            start();
            startedHere = true;
        }
        catch (TargetInvocationException error)
        {
            throw new Refusal($"{helper} failed: {error.InnerException?.Message}");
        }
    }

    private static bool Is(ICallGateSubscriber<bool> gate) => gate.HasFunction && gate.InvokeFunc();

    private static void Do(ICallGateSubscriber<object> gate)
    {
        if (gate.HasAction)
        {
            gate.InvokeAction();
        }
    }
}
