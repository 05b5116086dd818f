using System.Collections.Concurrent;
using Dalamud.Plugin.Services;

namespace StandIn;

/// <summary>Dalamud's log, keeping what should never happen: errors, and exceptions that left a handler.</summary>
public sealed class Faults : IPluginLog
{
    private readonly ConcurrentQueue<string> faults = new();

    public ConcurrentQueue<string> Warnings { get; } = new();

    public void Error(string messageTemplate, params object[] values) => Error(null, messageTemplate, values);

    public void Error(Exception? exception, string messageTemplate, params object[] values) =>
        Add($"{messageTemplate} {string.Join(", ", values)} {exception}");

    public void Warning(string messageTemplate, params object[] values) =>
        Warnings.Enqueue($"{messageTemplate} {string.Join(", ", values)}");

    public List<string> Take()
    {
        List<string> taken = [];
        while (faults.TryDequeue(out var fault))
        {
            taken.Add(fault);
        }

        return taken;
    }

    internal void Add(string fault) => faults.Enqueue(fault);
}
