using Dalamud.Interface;
using Dalamud.Plugin.Ipc;

namespace Dalamud.Plugin;

public interface IDalamudPlugin : IDisposable;

public interface IDalamudPluginInterface
{
    delegate void ActivePluginsChangedDelegate(IActivePluginsChangedEventArgs args);

    event ActivePluginsChangedDelegate ActivePluginsChanged;

    string InternalName { get; }
    FileInfo AssemblyLocation { get; }
    IUiBuilder UiBuilder { get; }
    IEnumerable<IExposedPlugin> InstalledPlugins { get; }

    string GetPluginConfigDirectory();
    bool OpenPluginInstallerTo(PluginInstallerOpenKind openTo = PluginInstallerOpenKind.AllPlugins, string? searchText = null);
    bool OpenDalamudSettingsTo(SettingsOpenKind openTo = SettingsOpenKind.General, string? searchText = null);

    ICallGateProvider<TRet> GetIpcProvider<TRet>(string name);
    ICallGateProvider<T1, TRet> GetIpcProvider<T1, TRet>(string name);
    ICallGateProvider<T1, T2, TRet> GetIpcProvider<T1, T2, TRet>(string name);
    ICallGateProvider<T1, T2, T3, TRet> GetIpcProvider<T1, T2, T3, TRet>(string name);
    ICallGateSubscriber<TRet> GetIpcSubscriber<TRet>(string name);
    ICallGateSubscriber<T1, TRet> GetIpcSubscriber<T1, TRet>(string name);
    ICallGateSubscriber<T1, T2, TRet> GetIpcSubscriber<T1, T2, TRet>(string name);
    ICallGateSubscriber<T1, T2, T3, TRet> GetIpcSubscriber<T1, T2, T3, TRet>(string name);
    ICallGateSubscriber<T1, T2, T3, T4, TRet> GetIpcSubscriber<T1, T2, T3, T4, TRet>(string name);
    ICallGateSubscriber<T1, T2, T3, T4, T5, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, TRet>(string name);
    ICallGateSubscriber<T1, T2, T3, T4, T5, T6, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, T6, TRet>(string name);
    ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, T6, T7, TRet>(string name);
    ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, T8, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, T6, T7, T8, TRet>(string name);
}

public interface IExposedPlugin
{
    string Name { get; }
    string InternalName { get; }
    Version Version { get; }
    bool IsLoaded { get; }
}

public interface IActivePluginsChangedEventArgs
{
    PluginListInvalidationKind Kind { get; }
    IEnumerable<string> AffectedInternalNames { get; }
}

public enum PluginListInvalidationKind { Loaded, Unloaded, Update, AutoUpdate }
