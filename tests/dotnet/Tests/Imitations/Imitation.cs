namespace Tests.Imitations;

/// <summary>Another plugin, with the signatures and the traps of its real gates. They run on the framework thread only.</summary>
internal abstract class Imitation(Session session, string internalName)
{
    private const int FramesPerStage = 12;
    private readonly Queue<Action> stages = [];

    /// <summary>While it is set, its work stands still.</summary>
    public bool Frozen { get; set; }

    protected Game Game => session.Game;
    protected LocalPlugin Plugin { get; } = session.Game.Install(internalName, internalName);
    protected bool HasStages => stages.Count > 0;

    /// <summary>Loads it with these helpers, enables its bridge and allows all that can be allowed.</summary>
    public async Task LoadAsync(int tools, params string[] helpers)
    {
        await session.StartAsync();
        foreach (var helper in helpers)
        {
            await session.LoadBareAsync(helper);
        }

        await Plugin.LoadAsync(_ =>
        {
            Provide();
            return null;
        });
        Game.Framework.Update += _ =>
        {
            if (!Frozen && Game.Display.Frame % FramesPerStage == 0 && stages.TryDequeue(out var stage))
            {
                stage();
            }
        };

        var bridge = $"{internalName}Bridge";
        await Eventually(async () => Equal(tools, (await session.Api.PluginAsync(bridge))["tools"]!.AsArray().Count));
        var declared = (await session.Api.PluginAsync(bridge))["sections"]!.AsArray().Select(section => (string)section!["id"]!);
        await session.Api.EnableAsync(bridge, tools, [.. declared.Where(id => id != "discard_items")]);
    }

    protected abstract void Provide();

    protected void Plan(params Action[] work) => Array.ForEach(work, stages.Enqueue);

    protected void DropPlans() => stages.Clear();

    protected void Function<TRet>(string gate, Func<TRet> answer) =>
        Plugin.GetIpcProvider<TRet>(gate).RegisterFunc(() => Checked(answer));

    protected void Function<T1, TRet>(string gate, Func<T1, TRet> answer) =>
        Plugin.GetIpcProvider<T1, TRet>(gate).RegisterFunc(given => Checked(() => answer(given)));

    private T Checked<T>(Func<T> answer) =>
        Game.Framework.IsInFrameworkUpdateThread ? answer() : throw new InvalidOperationException("A gate was called off the framework thread.");
}
