using System;
using System.Collections.Concurrent;
using System.Threading.Tasks;

namespace XivMcp;

/// <summary>
/// Runs work on the framework thread in the order in which it came. Dalamud's own queue keeps no
/// order, so a Cancel could overtake its Invoke, and it resumes awaiting code on that thread.
/// </summary>
internal sealed class FrameQueue
{
    private const int Capacity = 4096;
    private const int PerFrame = 64;

    private readonly ConcurrentQueue<Action> waiting = new();
    private readonly Func<bool> hasWork;

    public FrameQueue(TimeProvider clock) => (Sharing, hasWork) = (new(clock), () => !waiting.IsEmpty);

    public FrameSharing Sharing { get; }

    public Task<T> Run<T>(Func<T> work)
    {
        if (waiting.Count >= Capacity)
        {
            return Task.FromException<T>(new Refusal("The game is not running frames. Try again when it responds."));
        }

        var done = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
        waiting.Enqueue(() =>
        {
            try
            {
                done.SetResult(work());
            }
            catch (Exception error)
            {
                done.SetException(error);
            }
        });
        return done.Task;
    }

    public Task Run(Action work) => Run(() =>
    {
        work();
        return true;
    });

    /// <summary>Called once a frame, on the framework thread.</summary>
    public void Tick()
    {
        for (var ran = 0; ran < PerFrame && waiting.TryDequeue(out var work); ran++)
        {
            work();
            Sharing.WaitUntil(hasWork);
        }

        Sharing.EndFrame();
    }
}
