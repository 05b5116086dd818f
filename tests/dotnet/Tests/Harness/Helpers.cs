using System.Numerics;
using Dalamud.Game.ClientState.Conditions;

namespace Tests.Harness;

/// <summary>vnavmesh and Lifestream, as their gates behave. A trip takes some frames.</summary>
internal sealed class Helpers(Game game)
{
    private Vector3? searching;
    private Vector3? walking;
    private readonly Queue<Action> trip = [];

    /// <summary>While it is set, vnavmesh goes on searching for its path.</summary>
    public bool SlowSearch { get; set; }

    public bool IsSearching => searching is not null;
    public bool IsWalking => walking is not null;
    public int Stops { get; private set; }
    public int? InnIndex { get; private set; }

    public static async Task<Helpers> LoadAsync(Session session)
    {
        var helpers = new Helpers(session.Game);
        helpers.Vnavmesh(await session.LoadBareAsync("vnavmesh"));
        helpers.Lifestream(await session.LoadBareAsync("Lifestream"));
        session.Game.Framework.Update += _ => helpers.Tick();
        return helpers;
    }

    private void Vnavmesh(LocalPlugin plugin)
    {
        plugin.GetIpcProvider<bool>("vnavmesh.Nav.IsReady").RegisterFunc(() => true);
        plugin.GetIpcProvider<bool>("vnavmesh.SimpleMove.PathfindInProgress").RegisterFunc(() => IsSearching);
        plugin.GetIpcProvider<bool>("vnavmesh.Path.IsRunning").RegisterFunc(() => IsWalking);
        plugin.GetIpcProvider<Vector3?>("vnavmesh.Query.Mesh.FlagToPoint").RegisterFunc(() => game.World.Flag);

        // Stopping does not end a search.
        plugin.GetIpcProvider<object>("vnavmesh.Path.Stop").RegisterAction(() => (walking, Stops) = (null, Stops + 1));
        plugin.GetIpcProvider<Vector3, bool, float, bool>("vnavmesh.SimpleMove.PathfindAndMoveCloseTo")
            .RegisterFunc((target, _, _) => !IsSearching && (searching = target) is not null);
    }

    private void Lifestream(LocalPlugin plugin)
    {
        plugin.GetIpcProvider<bool>("Lifestream.IsBusy").RegisterFunc(() => InnIndex is not null && trip.Count > 0);
        plugin.GetIpcProvider<object>("Lifestream.Abort").RegisterAction(() => { });
        plugin.GetIpcProvider<int?, object>("Lifestream.EnqueueLocalInnShortcut").RegisterAction(index =>
        {
            InnIndex = index;
            Plan(() => game.World.BeginLoading(), () => game.World.EndLoading(GameData.Inn));
        });

        // A teleport does not make Lifestream busy.
        plugin.GetIpcProvider<uint, byte, bool>("Lifestream.Teleport").RegisterFunc((id, _) =>
        {
            var aetheryte = game.World.Attuned.Single(entry => entry.AetheryteId == id);
            Plan(
                () => game.World[ConditionFlag.Casting] = true,
                () => (game.World[ConditionFlag.Casting], game.Bags.Gil) = (false, game.Bags.Gil - (int)aetheryte.GilCost),
                () => game.World.BeginLoading(),
                () => game.World.EndLoading(aetheryte.TerritoryId));
            return true;
        });
    }

    private void Plan(params Action[] stages) => Array.ForEach(stages, trip.Enqueue);

    private void Tick()
    {
        if (game.Display.Frame % 10 == 0 && trip.TryDequeue(out var stage))
        {
            stage();
        }

        if (walking is { } target)
        {
            var way = target - game.World.Player.Position;
            game.World.Player.Position += way.Length() > 5 ? 5 * Vector3.Normalize(way) : way;
            walking = way.Length() > 5 ? target : null;
        }
        else if (!SlowSearch)
        {
            (walking, searching) = (searching, null);
        }
    }
}
