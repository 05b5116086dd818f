using System.Collections.Concurrent;
using System.Collections.Immutable;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc;
using Dalamud.Plugin.Ipc.Exceptions;
using Newtonsoft.Json;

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
    public IReadOnlyList<Delegate> Subscriptions => Subscribers;
}

internal abstract class Gate(Channel channel, IExposedPlugin? owner) : ICallGateProvider, ICallGateSubscriber
{
    public bool HasAction => channel.Action is not null;
    public bool HasFunction => channel.Func is not null;

    /// <summary>As in Dalamud, where only reflection reaches it.</summary>
    protected Channel Channel => channel;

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

    protected T Ask<T>(params object?[] arguments)
    {
        var handler = channel.Func;
        var result = Invoke(handler, arguments);
        return (T)(handler!.Method.ReturnType == typeof(T) ? result : Copy(result, typeof(T)))!;
    }

    // On the caller's thread and by reflection. A nested call does not put the outer context back.
    private object? Invoke(Delegate? handler, object?[] arguments)
    {
        channel.Context.Value = new() { SourcePlugin = owner };
        try
        {
            return handler is null ? throw new IpcNotReadyError(channel.Name)
                : handler.Method.GetParameters().Length != arguments.Length ? throw new IpcLengthMismatchError(channel.Name)
                : handler.DynamicInvoke([.. arguments.Zip(handler.Method.GetParameters(), (given, wanted) => Fit(given, wanted.ParameterType))]);
        }
        finally
        {
            channel.Context.Value = null;
        }
    }

    // Even a parameter of type object gets a copy.
    private object? Fit(object? argument, Type type) =>
        argument is null ? (!type.IsValueType || Nullable.GetUnderlyingType(type) is not null ? null : throw new IpcTypeMismatchError(channel.Name, type))
        : type != typeof(object) && !type.IsInterface && type.IsInstanceOfType(argument) ? argument
        : Copy(argument, type);

    private object? Copy(object? value, Type type)
    {
        try
        {
            return value is null ? null : JsonConvert.DeserializeObject(JsonConvert.SerializeObject(value), type);
        }
        catch (JsonException)
        {
            throw new IpcTypeMismatchError(channel.Name, type);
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
    public void RegisterAction(Action<T1, T2> action) => SetAction(action);
    public void RegisterFunc(Func<T1, T2, TRet> func) => SetFunc(func);
    public void InvokeAction(T1 arg1, T2 arg2) => Act(arg1, arg2);
    public TRet InvokeFunc(T1 arg1, T2 arg2) => Ask<TRet>(arg1, arg2);
}

internal sealed class Gate<T1, T2, T3, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateProvider<T1, T2, T3, TRet>, ICallGateSubscriber<T1, T2, T3, TRet>
{
    public void RegisterAction(Action<T1, T2, T3> action) => SetAction(action);
    public void RegisterFunc(Func<T1, T2, T3, TRet> func) => SetFunc(func);
    public void InvokeAction(T1 arg1, T2 arg2, T3 arg3) => Act(arg1, arg2, arg3);
    public TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3) => Ask<TRet>(arg1, arg2, arg3);
}

internal sealed class Gate<T1, T2, T3, T4, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateSubscriber<T1, T2, T3, T4, TRet>
{
    public void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4) => Act(arg1, arg2, arg3, arg4);
    public TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4) => Ask<TRet>(arg1, arg2, arg3, arg4);
}

internal sealed class Gate<T1, T2, T3, T4, T5, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateSubscriber<T1, T2, T3, T4, T5, TRet>
{
    public void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5) => Act(arg1, arg2, arg3, arg4, arg5);
    public TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5) => Ask<TRet>(arg1, arg2, arg3, arg4, arg5);
}

internal sealed class Gate<T1, T2, T3, T4, T5, T6, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateSubscriber<T1, T2, T3, T4, T5, T6, TRet>
{
    public void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6) => Act(arg1, arg2, arg3, arg4, arg5, arg6);
    public TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6) => Ask<TRet>(arg1, arg2, arg3, arg4, arg5, arg6);
}

internal sealed class Gate<T1, T2, T3, T4, T5, T6, T7, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, TRet>
{
    public void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7) => Act(arg1, arg2, arg3, arg4, arg5, arg6, arg7);
    public TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7) => Ask<TRet>(arg1, arg2, arg3, arg4, arg5, arg6, arg7);
}

internal sealed class Gate<T1, T2, T3, T4, T5, T6, T7, T8, TRet>(Channel channel, IExposedPlugin? owner)
    : Gate(channel, owner), ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, T8, TRet>
{
    public void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7, T8 arg8) => Act(arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8);
    public TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7, T8 arg8) => Ask<TRet>(arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8);
}
