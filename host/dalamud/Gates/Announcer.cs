using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Dalamud.Plugin;
using Dalamud.Plugin.Services;

namespace XivMcp.Gates;

/// <summary>Sends a message to every plugin that subscribed to it, whatever the others do with it.</summary>
internal sealed class Announcer(IDalamudPluginInterface dalamud, IPluginLog log)
{
    public void Announce(string message)
    {
        var gate = dalamud.GetIpcProvider<object>(GateServer.Prefix + message);
        foreach (var subscriber in SubscribersOf(gate) ?? [gate.SendMessage])
        {
            try
            {
                subscriber();
            }
            catch (Exception error)
            {
                log.Error(error, "A plugin threw on {Message}.", message);
            }
        }
    }

    // SendMessage stops at the first subscriber that throws, and would stop there again each time.
    // The list is private to Dalamud, so this gives null if Dalamud renames it.
    private static IEnumerable<Action>? SubscribersOf(object gate) =>
        (Property(Property(gate, "Channel"), "Subscriptions") as IEnumerable<Delegate>)?.OfType<Action>();

    private static object? Property(object? owner, string name) =>
        owner?.GetType().GetProperty(name, BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)?.GetValue(owner);
}
