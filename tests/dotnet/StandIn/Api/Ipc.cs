namespace Dalamud.Plugin.Ipc
{
    public class IpcContext
    {
        public IExposedPlugin? SourcePlugin { get; init; }
    }

    public interface ICallGateProvider
    {
        void UnregisterAction();
        void UnregisterFunc();
        IpcContext? GetContext();
    }

    public interface ICallGateProvider<TRet> : ICallGateProvider
    {
        void RegisterAction(Action action);
        void RegisterFunc(Func<TRet> func);
        void SendMessage();
    }

    public interface ICallGateProvider<T1, TRet> : ICallGateProvider
    {
        void RegisterAction(Action<T1> action);
        void RegisterFunc(Func<T1, TRet> func);
    }

    public interface ICallGateProvider<T1, T2, TRet> : ICallGateProvider
    {
        void RegisterAction(Action<T1, T2> action);
        void RegisterFunc(Func<T1, T2, TRet> func);
    }

    public interface ICallGateProvider<T1, T2, T3, TRet> : ICallGateProvider
    {
        void RegisterAction(Action<T1, T2, T3> action);
        void RegisterFunc(Func<T1, T2, T3, TRet> func);
    }

    public interface ICallGateSubscriber
    {
        bool HasAction { get; }
        bool HasFunction { get; }
    }

    public interface ICallGateSubscriber<TRet> : ICallGateSubscriber
    {
        void Subscribe(Action action);
        void Unsubscribe(Action action);
        void InvokeAction();
        TRet InvokeFunc();
    }

    public interface ICallGateSubscriber<T1, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1);
        TRet InvokeFunc(T1 arg1);
    }

    public interface ICallGateSubscriber<T1, T2, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1, T2 arg2);
        TRet InvokeFunc(T1 arg1, T2 arg2);
    }

    public interface ICallGateSubscriber<T1, T2, T3, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1, T2 arg2, T3 arg3);
        TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3);
    }

    public interface ICallGateSubscriber<T1, T2, T3, T4, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4);
        TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4);
    }

    public interface ICallGateSubscriber<T1, T2, T3, T4, T5, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5);
        TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5);
    }

    public interface ICallGateSubscriber<T1, T2, T3, T4, T5, T6, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6);
        TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6);
    }

    public interface ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7);
        TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7);
    }

    public interface ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, T8, TRet> : ICallGateSubscriber
    {
        void InvokeAction(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7, T8 arg8);
        TRet InvokeFunc(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7, T8 arg8);
    }
}

namespace Dalamud.Plugin.Ipc.Exceptions
{
    public abstract class IpcError(string message) : Exception(message);

    public class IpcNotReadyError(string name) : IpcError($"Nothing is registered as {name}.");

    public class IpcLengthMismatchError(string name) : IpcError($"{name} takes another number of arguments.");

    public class IpcTypeMismatchError(string name, Type type) : IpcError($"{name} was given no {type.Name}.");
}
