using System.Collections.Concurrent;
using Dalamud.Plugin.Services;

namespace StandIn;

/// <summary>The game's one main thread.</summary>
public sealed class Framework(Faults faults) : IFramework
{
    private readonly ConcurrentStack<Action> queued = new();
    private int threadId;

    public event IFramework.OnUpdateDelegate? Update;

    public bool IsInFrameworkUpdateThread => Environment.CurrentManagedThreadId == threadId;

    /// <summary>How many times Update has been raised.</summary>
    public int Updates { get; private set; }

    public Task RunOnFrameworkThread(Action action) => RunOnFrameworkThread(() =>
    {
        action();
        return true;
    });

    /// <summary>As in Dalamud, queued work keeps no order, and what awaits it may go on on this thread.</summary>
    public Task<T> RunOnFrameworkThread<T>(Func<T> func)
    {
        var task = new Task<T>(func);
        if (IsInFrameworkUpdateThread)
        {
            task.RunSynchronously();
        }
        else
        {
            queued.Push(task.RunSynchronously);
        }

        return task;
    }

    /// <summary>Dalamud lets most such reads through. They race with the game, so here they fail the test.</summary>
    internal T Checked<T>(T value)
    {
        if (!IsInFrameworkUpdateThread)
        {
            faults.Add($"The game was used off the framework thread.\n{Environment.StackTrace}");
        }

        return value;
    }

    internal void RunQueued()
    {
        threadId = Environment.CurrentManagedThreadId;
        while (queued.TryPop(out var work))
        {
            work();
        }
    }

    internal void RaiseUpdate()
    {
        Updates++;
        Update?.Invoke(this);
    }
}
