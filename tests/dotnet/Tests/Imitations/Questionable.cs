namespace Tests.Imitations;

/// <summary>It knows the quest that the character has accepted, by its row less 65,536.</summary>
internal sealed class Questionable(Session session) : Imitation(session, "Questionable")
{
    private const ushort Quest = 245;

    public int Starts { get; private set; }
    public bool IsRunning => HasStages;

    /// <summary>It ends without having done the quest.</summary>
    public bool GivesUp { get; set; }

    /// <summary>As in 6.8 and before.</summary>
    public void RemoveStop() => Plugin.GetIpcProvider<string, bool>("Questionable.Stop").UnregisterFunc();

    protected override void Provide()
    {
        var known = $"{Quest}";
        Function("Questionable.IsRunning", () => IsRunning);
        Function("Questionable.IsQuestLocked", (string id) => id != known);
        Function("Questionable.StartSingleQuest", (string id) =>
        {
            Starts++;
            Plan(id != known ? [] : [() => { }, GivesUp ? () => { } : Game.Progress.CompleteQuest]);
            return id == known;
        });
        Function("Questionable.Stop", (string _) =>
        {
            DropPlans();
            return true;
        });
    }
}
