using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Dalamud.Plugin;
using Dalamud.Plugin.Services;
using XivMcp.Host;

namespace XivMcp.Gates;

/// <summary>One connection to the host for each plugin that has called a gate, for as long as it is loaded.</summary>
internal sealed class PluginLinks : IDisposable
{
    private static readonly TimeSpan RejoinPause = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan SweepPeriod = TimeSpan.FromSeconds(30);

    private readonly IDalamudPluginInterface dalamud;
    private readonly IFramework framework;
    private readonly FrameQueue frames;
    private readonly IPluginLog log;
    private readonly Timer sweeper;
    private readonly Timer reminder;

    private readonly Lock sync = new();
    private readonly Dictionary<string, PluginLink> links = new(StringComparer.OrdinalIgnoreCase);
    private readonly ConcurrentDictionary<string, bool> unloaded = new();
    private HashSet<PluginLink> notLoaded = [];
    private volatile HostAddress? host;

    public PluginLinks(IDalamudPluginInterface dalamud, IFramework framework, FrameQueue frames, IPluginLog log)
    {
        (this.dalamud, this.framework, this.frames, this.log) = (dalamud, framework, frames, log);
        sweeper = new(_ => Sweep(), null, SweepPeriod, SweepPeriod);
        reminder = new(_ => AnnounceReady());
        dalamud.ActivePluginsChanged += OnPluginsChanged;
    }

    public bool IsReady => host is not null;

    public void OnLinkChanged(HostLink? link)
    {
        host = link?.Address;
        if (link is not null)
        {
            // Not on the connector's thread, where one plugin that hangs would keep the host from restarting.
            reminder.Change(TimeSpan.Zero, Timeout.InfiniteTimeSpan);
            return;
        }

        Close(_ => true);
        Announce("Disposing");
    }

    public PluginLink Open(IExposedPlugin plugin)
    {
        lock (sync)
        {
            if (!links.TryGetValue(plugin.InternalName, out var link))
            {
                link = new PluginLink(plugin, host ?? throw new HostUnreachable(), dalamud, framework, frames);
                links.Add(plugin.InternalName, link);
                _ = ForgetWhenClosedAsync(link);
            }

            return link;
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

    private async Task ForgetWhenClosedAsync(PluginLink link)
    {
        var wasGreeted = await link.ClosedAsync();

        // Either the host has dropped this one plugin, or it may have refused it because it had not yet
        // seen the end of the connection from before a reload. Ready makes the plugin register again.
        if (Close(open => open == link) && (wasGreeted || unloaded.TryRemove(link.Plugin.InternalName, out _)))
        {
            reminder.Change(RejoinPause, Timeout.InfiniteTimeSpan);
        }
    }

    private void OnPluginsChanged(IActivePluginsChangedEventArgs change)
    {
        foreach (var name in change.Kind == PluginListInvalidationKind.Unloaded ? change.AffectedInternalNames : [])
        {
            unloaded[name] = true;
            Close(link => link.Plugin.InternalName == name);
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
            Announce("Ready");
        }
    }

    private void Announce(string message)
    {
        try
        {
            dalamud.GetIpcProvider<object>(GateServer.Prefix + message).SendMessage();
        }
        catch (Exception error)
        {
            log.Error(error, "A plugin threw on {Message}, so Dalamud did not tell the plugins after it.", message);
        }
    }
}
