using System.Collections.Concurrent;
using System.Collections.Immutable;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc;
using Dalamud.Plugin.Ipc.Exceptions;

namespace StandIn;

/// <summary>Channels by name. They have no owner, and nothing tidies them when a plugin unloads.</summary>
public sealed class CallGates
{
    private readonly ConcurrentDictionary<string, Channel> channels = new();

    /// <summary>The names that have a provider or a subscriber.</summary>
    public IEnumerable<string> InUse => channels.Values
        .Where(channel => channel.Func is not null || channel.Action is not null || !channel.Subscribers.IsEmpty)
        .Select(channel => channel.Name);

    /// <summary>Calls a func as a subscriber that no plugin owns.</summary>
    public string CallAnonymously(string name, string argument) => new Gate<string, string>(Get(name), null).InvokeFunc(argument);

    internal Channel Get(string name) => channels.GetOrAdd(name, _ => new(name));
}

internal sealed class Channel(string name)
{
    public readonly ThreadLocal<IpcContext?> Context = new();
    public volatile Delegate? Func;
    public volatile Delegate? Action;
    public ImmutableList<Action> Subscribers = [];

    public string Name => name;
}

internal abstract class Gate(Channel channel, IExposedPlugin? owner) : ICallGateProvider, ICallGateSubscriber
{
    public bool HasAction => channel.Action is not null;
    public bool HasFunction => channel.Func is not null;

    public void UnregisterAction() => channel.Action = null;
    public void UnregisterFunc() => channel.Func = null;
    public IpcContext? GetContext() => channel.Context.Value;
    public void Subscribe(Action action) => ImmutableInterlocked.Update(ref channel.Subscribers, all => all.Add(action));
    public void Unsubscribe(Action action) => ImmutableInterlocked.Update(ref channel.Subscribers, all => all.Remove(action));

    /// <summary>A subscriber that throws keeps the message from the rest, and the sender gets the exception.</summary>
    public void SendMessage() => channel.Subscribers.ForEach(subscriber => subscriber.DynamicInvoke());

    protected void SetAction(Delegate action) => channel.Action = action;
    protected void SetFunc(Delegate func) => channel.Func = func;
    protected void Act(params object?[] arguments) => Invoke(channel.Action, arguments);
    protected T Ask<T>(params object?[] arguments) => (T)Invoke(channel.Func, arguments)!;

    // On the caller's thread and by reflection. A nested call does not put the outer context back.
    private object? Invoke(Delegate? handler, object?[] arguments)
    {
        channel.Context.Value = new() { SourcePlugin = owner };
        try
        {
            return handler is null ? throw new IpcNotReadyError(channel.Name)
                : handler.Method.GetParameters().Length != arguments.Length ? throw new IpcLengthMismatchError(channel.Name)
                : handler.DynamicInvoke(arguments);
        }
        finally
        {
            channel.Context.Value = null;
        }
    }
}

internal sealed class Gate<TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateProvider<TRet>, ICallGateSubscriber<TRet>
{
    public void RegisterAction(Action action) => SetAction(action);
    public void RegisterFunc(Func<TRet> func) => SetFunc(func);
    public void InvokeAction() => Act();
    public TRet InvokeFunc() => Ask<TRet>();
}

internal sealed class Gate<T1, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateProvider<T1, TRet>, ICallGateSubscriber<T1, TRet>
{
    public void RegisterAction(Action<T1> action) => SetAction(action);
    public void RegisterFunc(Func<T1, TRet> func) => SetFunc(func);
    public void InvokeAction(T1 arg1) => Act([arg1]);
    public TRet InvokeFunc(T1 arg1) => Ask<TRet>([arg1]);
}

internal sealed class Gate<T1, T2, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateProvider<T1, T2, TRet>, ICallGateSubscriber<T1, T2, TRet>
{
    public void RegisterFunc(Func<T1, T2, TRet> func) => SetFunc(func);
    public TRet InvokeFunc(T1 arg1, T2 arg2) => Ask<TRet>(arg1, arg2);
}

internal sealed class Gate<T1, T2, T3, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateProvider<T1, T2, T3, TRet>, ICallGateSubscriber<T1, T2, T3, TRet>
{
    public void RegisterFunc(Func<T1, T2, T3, TRet> func) => SetFunc(func);
    public TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3) => Ask<TRet>(arg1, arg2, arg3);
}
