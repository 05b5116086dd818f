using Dalamud.Game.ClientState.Conditions;
using Newtonsoft.Json.Linq;

namespace Tests.Imitations;

internal sealed class AutoDuty(Session session) : Imitation(session, "AutoDuty")
{
    /// <summary>It has a path, and Run returns without a word.</summary>
    public const uint Refused = 1036;
    private const uint TamTara = 1037;

    private static readonly Dictionary<string, string> PlayersSettings =
        new() { ["dutyModeEnum"] = "Regular", ["LoopTimes"] = "99", ["AutoExitDuty"] = "false" };

    private Dictionary<string, string> settings = new(PlayersSettings);
    private bool overridden;

    public bool IsStopped { get; private set; } = true;
    public bool HasPlayersSettings => settings.SequenceEqual(PlayersSettings);

    /// <summary>What it did that no bridge may let it do.</summary>
    public List<string> Harm { get; } = [];

    protected override void Provide()
    {
        Function("AutoDuty.IsStopped", () => IsStopped);
        Function("AutoDuty.ContentHasPath", (uint territory) => territory is TamTara or Refused);
        Function("AutoDuty.PopConfigOverrides", Pop);
        Function("AutoDuty.PushConfigOverrides", (object overrides) =>
        {
            var given = (overrides as JObject)?.ToObject<Dictionary<string, string>>();
            overridden = given?.Keys.All(settings.ContainsKey) == true;
            given?.Where(_ => overridden).ToList().ForEach(entry => settings[entry.Key] = entry.Value);
            return overridden;
        });
        Plugin.GetIpcProvider<uint, int, bool, object>("AutoDuty.Run").RegisterAction(Run);
        Plugin.GetIpcProvider<object>("AutoDuty.Stop").RegisterAction(Stop);
    }

    private void Run(uint territory, int loops, bool bare)
    {
        if (territory == Refused)
        {
            return;
        }

        (IsStopped, settings["LoopTimes"]) = (false, loops > 0 ? $"{loops}" : settings["LoopTimes"]);
        Harm.AddRange(bare ? [] : ["discarded items and shut the PC down"]);
        Harm.AddRange(settings["dutyModeEnum"] == "Support" ? [] : ["queued with real people"]);
        for (var left = int.Parse(settings["LoopTimes"]); left > 0; left--)
        {
            Travel(territory);
            if (left > 1 || settings["AutoExitDuty"] == "true")
            {
                Travel(GameData.Limsa);
            }
        }

        Plan(Stop);
    }

    // Each stay outlasts several of the bridge's looks.
    private void Travel(uint to) => Plan(
    [
        () => Game.World.BeginLoading(),
        () => Game.World.EndLoading(to),
        .. Enumerable.Repeat(() => { Game.World[ConditionFlag.BoundByDuty] = to != GameData.Limsa; }, 16),
    ]);

    private void Stop()
    {
        DropPlans();
        Pop();
        IsStopped = true;
    }

    private bool Pop()
    {
        (var had, overridden) = (overridden, false);
        settings = had ? new(PlayersSettings) : settings;
        return had;
    }
}
