using System.Collections.Concurrent;
using System.Collections.Immutable;
using System.Diagnostics;
using Dalamud.Game.Command;
using Dalamud.Plugin.Services;

namespace StandIn;

/// <summary>A running game with Dalamud in it. There is one at a time, as ImGui and the game's structures are global.</summary>
public sealed class Game : ICommandManager, IDisposable
{
    private readonly ConcurrentDictionary<string, CommandInfo> commands = new();
    private readonly Thread thread;
    private volatile bool quitting;

    public Game(string configFolder)
    {
        ConfigFolder = configFolder;
        Framework = new(Faults);
        Bags = new(Framework);
        World = new(Framework, Bags);
        Chat = new(Framework);
        Progress = new(Framework);
        Services = [this, Faults, Framework, Bags, World, World.Objects, Controls, Chat, Toasts, InfoBar, Progress, new GameData(Framework, Faults)];
        thread = new(Run) { Name = "framework", IsBackground = true };
        thread.Start();
    }

    public string ConfigFolder { get; }
    public Faults Faults { get; } = new();
    public CallGates Gates { get; } = new();
    public Toasts Toasts { get; } = new();
    public InfoBar InfoBar { get; } = new();
    public Display Display { get; } = new();
    public Controls Controls { get; } = new();
    public Framework Framework { get; }
    public Bags Bags { get; }
    public World World { get; }
    public ChatLog Chat { get; }
    public Progress Progress { get; }
    public ImmutableList<LocalPlugin> Plugins { get; private set; } = [];
    public ICollection<string> Commands => commands.Keys;

    /// <summary>The pages of Dalamud's own windows that plugins have opened.</summary>
    public ConcurrentQueue<string> Opened { get; } = new();

    /// <summary>The player has hidden the game's interface, and Dalamud hides the windows of plugins with it.</summary>
    public bool UiHidden { get; set; }

    public bool InCutscene { get; set; }

    /// <summary>Told after each frame what the plugins' Update and Draw handlers took: time, and bytes allocated.</summary>
    public Action<TimeSpan, long>? Measure { get; set; }

    /// <summary>From the start of one frame to the next. Without it, the game rests for 8 ms between them.</summary>
    public TimeSpan? FrameTime { get; set; }

    internal object[] Services { get; }

    public LocalPlugin Install(string internalName, string name, string file = "")
    {
        var plugin = new LocalPlugin(this, internalName, name, file);
        Plugins = Plugins.Add(plugin);
        return plugin;
    }

    /// <summary>Does something on the framework thread, between two frames, and comes back off it.</summary>
    public Task<T> Do<T>(Func<T> work) =>
        Framework.RunOnFrameworkThread(work).ContinueWith(done => done.GetAwaiter().GetResult(), TaskScheduler.Default);

    public Task Do(Action work) => Do(() =>
    {
        work();
        return true;
    });

    /// <summary>Lets that many whole frames pass.</summary>
    public async Task Frames(int count)
    {
        var end = await Do(() => Display.Frame) + count;
        while (await Do(() => Display.Frame) < end)
        {
        }
    }

    public Task Type(string command, string words = "") => Do(() => commands[command].Handler(command, words));

    public bool AddHandler(string command, CommandInfo info) => commands.TryAdd(command, info);

    public bool RemoveHandler(string command) => commands.TryRemove(command, out _);

    public void Dispose()
    {
        quitting = true;
        thread.Join();
    }

    internal bool Open(string page)
    {
        Opened.Enqueue(page);
        return Framework.Checked(true);
    }

    private void Run()
    {
        using var screen = Display.Open();
        while (!quitting)
        {
            var start = Stopwatch.GetTimestamp();
            try
            {
                Frame();
            }
            catch (Exception error)
            {
                Faults.Add(error.ToString());
            }

            if (FrameTime is { } frameTime)
            {
                RestUntil(start, frameTime);
            }
            else
            {
                Thread.Sleep(8);
            }
        }
    }

    // A sleep counts whole milliseconds, so the last one is spun.
    private static void RestUntil(long start, TimeSpan elapsed)
    {
        while ((elapsed - Stopwatch.GetElapsedTime(start)).TotalMilliseconds is > 0 and var left)
        {
            Thread.Sleep((int)left);
        }
    }

    private void Frame()
    {
        Chat.UpdateQueue();
        Framework.RunQueued();
        Bags.RaiseChanges();
        Display.BeginFrame();
        try
        {
            var (bytes, start) = (GC.GetAllocatedBytesForCurrentThread(), Stopwatch.GetTimestamp());
            Framework.RaiseUpdate();
            for (var index = 0; index < Plugins.Count; index++)
            {
                Plugins[index].RaiseDraw(UiHidden);
            }

            Measure?.Invoke(Stopwatch.GetElapsedTime(start), GC.GetAllocatedBytesForCurrentThread() - bytes);
            Toasts.Draw(UiHidden);
        }
        catch
        {
            // ImGui would abort over the windows that were left open, and the exception would be lost.
            Cimgui.igErrorCheckEndFrameRecover(0, 0);
            throw;
        }
        finally
        {
            Display.EndFrame();
        }
    }
}
