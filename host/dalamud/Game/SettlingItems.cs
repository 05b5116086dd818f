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

    private readonly Dictionary<uint, Moment> changedAt = [];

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
    public bool AnyUpTo(long frame) => changedAt.Values.Any(moment => moment.Frame <= frame);

    /// <summary>Notes whether an item differs from what was reported, and tells whether to report it now.</summary>
    public bool Note(uint item, bool differs)
    {
        if (!differs)
        {
            changedAt.Remove(item);
            return false;
        }

        changedAt.TryAdd(item, new(Frame, Environment.TickCount64));
        return IsDue(changedAt[item]) && changedAt.Remove(item);
    }

    public void Clear() => changedAt.Clear();

    private bool IsDue(Moment since) => Frame - since.Frame >= Frames && Environment.TickCount64 - since.Time >= Milliseconds;

    private readonly record struct Moment(long Frame, long Time);
}
