using System;
using System.Collections.Generic;
using System.Linq;

namespace XivMcp.Game;

/// <summary>
/// The items whose change is not reported yet. On its way between two containers an item can be in
/// neither or in both for some frames, so a change counts only once it has lasted.
/// </summary>
internal sealed class SettlingItems
{
    // Both, since one slow frame can take the whole time.
    private const long Frames = 5;
    private const long Milliseconds = 200;

    // A count that keeps falling is reported all the same, since a Sync waits for it.
    private const int MaxRestarts = 2;

    private readonly Dictionary<uint, Moment> changedAt = [];

    public IEnumerable<uint> Waiting => changedAt.Keys;

    public long Frame { get; private set; }

    /// <summary>Whether a change has lasted long enough. Allocates nothing.</summary>
    public bool AnyDue
    {
        get
        {
            foreach (var (_, moment) in changedAt)
            {
                if (IsDue(moment))
                {
                    return true;
                }
            }

            return false;
        }
    }

    public void Tick() => Frame++;

    /// <summary>Whether a change from that frame or an earlier one still waits.</summary>
    public bool AnyUpTo(long frame) => changedAt.Values.Any(moment => moment.FirstFrame <= frame);

    /// <summary>Notes whether an item differs from what was reported, and tells whether to report it now.</summary>
    public bool Note(uint item, long count, bool differs)
    {
        if (!differs)
        {
            changedAt.Remove(item);
            return false;
        }

        if (!changedAt.TryGetValue(item, out var since))
        {
            changedAt[item] = new(Frame, Frame, Environment.TickCount64, count, Restarts: 0);
        }
        else if (count < since.Count && since.Restarts < MaxRestarts)
        {
            // It may have set off between two containers just as an earlier change came due.
            changedAt[item] = new(since.FirstFrame, Frame, Environment.TickCount64, count, since.Restarts + 1);
        }

        return IsDue(changedAt[item]) && changedAt.Remove(item);
    }

    public void Clear() => changedAt.Clear();

    private bool IsDue(Moment since) => Frame - since.Frame >= Frames && Environment.TickCount64 - since.Time >= Milliseconds;

    private readonly record struct Moment(long FirstFrame, long Frame, long Time, long Count, int Restarts);
}
