using System;
using System.Threading;

namespace XivMcp;

/// <summary>
/// Lets the Invoke of a call and the Syncs around it share a frame. The host sends each only once
/// the last is answered, so the frame waits a moment for the next. For the framework thread, but for <see cref="CallEnded"/>.
/// </summary>
internal sealed class FrameSharing(TimeProvider clock)
{
    private static readonly TimeSpan WaitPerFrame = TimeSpan.FromMilliseconds(3);

    // After so many frames in a row have waited in vain, only one frame in each pause tries again.
    private const int MaxMisses = 3;
    private static readonly TimeSpan Pause = TimeSpan.FromSeconds(1);

    private int closingSyncsDue;
    private int openingSyncsDue;
    private int expected;
    private TimeSpan waited;
    private int misses;
    private long lastMiss;

    /// <param name="answered">False if the answer is for a later frame, as in a loading screen.</param>
    public void Synced(bool answered)
    {
        if (openingSyncsDue > 0)
        {
            (openingSyncsDue, expected) = (openingSyncsDue - 1, answered ? expected : 0);
            return;
        }

        var closesInGameCall = Volatile.Read(ref closingSyncsDue) > 0;
        if (closesInGameCall)
        {
            Interlocked.Decrement(ref closingSyncsDue);
        }

        // A Sync that comes in place of an Invoke closes a call to a tool outside the game.
        if (closesInGameCall || (waited > TimeSpan.Zero && expected > 0))
        {
            expected = Math.Max(expected - 1, 0);
        }
        else if (answered)
        {
            expected++;
        }
    }

    public void Invoked(bool syncFollows)
    {
        expected = Math.Max(expected - 1, 0);
        if (syncFollows)
        {
            CallEnded();
            expected++;
        }
    }

    /// <summary>The condition of an Invoke did not hold, so the call begins again with a Sync.</summary>
    public void Declined() => (openingSyncsDue, expected) = (openingSyncsDue + 1, expected + 1);

    public void CallEnded() => Interlocked.Increment(ref closingSyncsDue);

    /// <summary>Waits for work if some is expected, and this frame has time left.</summary>
    public void WaitUntil(Func<bool> hasWork)
    {
        if (expected == 0 || hasWork() || (misses >= MaxMisses && clock.GetElapsedTime(lastMiss) < Pause))
        {
            return;
        }

        var start = clock.GetTimestamp();
        while (!hasWork() && waited + clock.GetElapsedTime(start) < WaitPerFrame)
        {
            Spin();
        }

        waited += clock.GetElapsedTime(start);
    }

    public void EndFrame()
    {
        if (waited > TimeSpan.Zero)
        {
            (misses, lastMiss) = expected == 0 ? (0, 0) : (Math.Min(misses + 1, MaxMisses), clock.GetTimestamp());
        }

        (openingSyncsDue, expected, waited) = (0, 0, TimeSpan.Zero);
    }

    // A sleep can last a whole frame, and so can a yield on a busy PC. Only with two cores does the host need this one.
    private static void Spin()
    {
        if (Environment.ProcessorCount > 2)
        {
            Thread.SpinWait(20);
        }
        else
        {
            Thread.Yield();
        }
    }
}
