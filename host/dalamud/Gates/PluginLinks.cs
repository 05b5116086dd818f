using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading;
using System.Threading.Tasks;
using Dalamud.Plugin;
using Dalamud.Plugin.Services;
using XivMcp.Game;
using XivMcp.Host;

namespace XivMcp.Gates;

/// <summary>One connection to the host for each plugin that has called a gate, for as long as it is loaded.</summary>
internal sealed class PluginLinks : IDisposable
{
    private static readonly TimeSpan RejoinPause = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan SweepPeriod = TimeSpan.FromSeconds(30);

    // After a reload, the host refuses a plugin until it has seen the end of the connection from before.
    private const int ReloadAttempts = 40;
    private static readonly TimeSpan ReloadPause = TimeSpan.FromMilliseconds(25);
    private static readonly TimeSpan ReloadTime = TimeSpan.FromSeconds(10);

    private readonly IDalamudPluginInterface dalamud;
    private readonly IFramework framework;
    private readonly FrameQueue frames;
    private readonly GameLink game;
    private readonly Announcer announcer;
    private readonly Timer sweeper;
    private readonly Timer reminder;

    private readonly Lock sync = new();
    private readonly Dictionary<string, PluginLink> links = new(StringComparer.OrdinalIgnoreCase);
    private readonly ConcurrentDictionary<string, long> unloadedAt = new();
    private HashSet<PluginLink> notLoaded = [];
    private volatile HostAddress? host;

    public PluginLinks(IDalamudPluginInterface dalamud, IFramework framework, FrameQueue frames, GameLink game, IPluginLog log)
    {
        (this.dalamud, this.framework, this.frames, this.game, announcer) = (dalamud, framework, frames, game, new(dalamud, log));
        sweeper = new(_ => Sweep(), null, SweepPeriod, SweepPeriod);
        reminder = new(_ => AnnounceReady());
        dalamud.ActivePluginsChanged += OnPluginsChanged;
    }

    /// <summary>Raised once requests can be made, and before plugins are told so.</summary>
    public event Action? Linked;

    public event Action? Unlinking;

    public bool IsReady => host is not null;

    public void OnLinkChanged(HostLink? link)
    {
        if (link is not null)
        {
            host = link.Address;
            Linked?.Invoke();

            // Not on the connector's thread, where one plugin that hangs would keep the host from restarting.
            reminder.Change(TimeSpan.Zero, Timeout.InfiniteTimeSpan);
            return;
        }

        Unlinking?.Invoke();
        host = null;
        Close(_ => true);
        announcer.Announce("Disposing");
    }

    /// <summary>Makes a request as that plugin, and connects it first if need be.</summary>
    public JsonObject Request(IExposedPlugin plugin, string method, JsonObject parameters)
    {
        for (var attempt = 1; ; attempt++)
        {
            var link = Open(plugin);
            try
            {
                return link.Request(method, parameters.DeepClone().AsObject());
            }
            catch (Refusal) when (link.WasRefused && WasJustUnloaded(plugin) && attempt < ReloadAttempts)
            {
                Close(open => open == link);
                Thread.Sleep(ReloadPause);
            }
        }
    }

    /// <summary>For gates about a call. A handler that winds down after its plugin has unloaded must not connect it again.</summary>
    public PluginLink Existing(IExposedPlugin plugin)
    {
        lock (sync)
        {
            return links.GetValueOrDefault(plugin.InternalName) ?? throw new Refusal("That call is over. Stop working on it.");
        }
    }

    public void Dispose()
    {
        dalamud.ActivePluginsChanged -= OnPluginsChanged;
        sweeper.Dispose();
        reminder.Dispose();
    }

    private PluginLink Open(IExposedPlugin plugin)
    {
        lock (sync)
        {
            if (!links.TryGetValue(plugin.InternalName, out var link))
            {
                link = new PluginLink(plugin, host ?? throw new HostUnreachable(), dalamud, framework, frames, game);
                links.Add(plugin.InternalName, link);
                _ = ForgetWhenClosedAsync(link);
            }

            return link;
        }
    }

    private bool WasJustUnloaded(IExposedPlugin plugin) =>
        unloadedAt.TryGetValue(plugin.InternalName, out var time) && Stopwatch.GetElapsedTime(time) < ReloadTime;

    private async Task ForgetWhenClosedAsync(PluginLink link)
    {
        var wasGreeted = await link.ClosedAsync();

        // The host has dropped this one plugin, or refused it after a reload. Ready makes it register again.
        if (Close(open => open == link) && (wasGreeted || WasJustUnloaded(link.Plugin)))
        {
            reminder.Change(RejoinPause, Timeout.InfiniteTimeSpan);
        }
    }

    private void OnPluginsChanged(IActivePluginsChangedEventArgs change)
    {
        foreach (var name in change.Kind == PluginListInvalidationKind.Unloaded ? change.AffectedInternalNames : [])
        {
            if (Close(link => link.Plugin.InternalName == name))
            {
                unloadedAt[name] = Stopwatch.GetTimestamp();
            }
        }
    }

    // Dalamud raises no event for a plugin whose constructor or Dispose threw. One that is still in
    // its constructor looks the same, so a plugin must be seen unloaded twice.
    private void Sweep()
    {
        // By name, since an update makes another plugin of it.
        var loaded = dalamud.InstalledPlugins.Where(plugin => plugin.IsLoaded).Select(plugin => plugin.InternalName).ToHashSet();
        Close(link => !loaded.Contains(link.Plugin.InternalName) && notLoaded.Contains(link));
        lock (sync)
        {
            notLoaded = [.. links.Values.Where(link => !loaded.Contains(link.Plugin.InternalName))];
        }
    }

    private bool Close(Func<PluginLink, bool> which)
    {
        lock (sync)
        {
            var closing = links.Values.Where(which).ToList();
            foreach (var link in closing)
            {
                links.Remove(link.Plugin.InternalName);
                link.Dispose();
            }

            return closing.Count > 0;
        }
    }

    private void AnnounceReady()
    {
        if (IsReady)
        {
            announcer.Announce("Ready");
        }
    }
}
