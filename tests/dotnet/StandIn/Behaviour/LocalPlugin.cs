using System.Runtime.Loader;
using Dalamud.Interface;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc;

namespace StandIn;

/// <summary>An installed plugin, and the interface that it is handed.</summary>
public sealed class LocalPlugin(Game game, string internalName, string name, string file) : IDalamudPluginInterface, IUiBuilder
{
    private IDisposable? instance;
    private AssemblyLoadContext? context;

    public event IDalamudPluginInterface.ActivePluginsChangedDelegate? ActivePluginsChanged;
    public event Action? Draw;
    public event Action? OpenMainUi;
    public event Action? OpenConfigUi;

    public string InternalName => internalName;
    public bool IsLoaded { get; private set; }
    public Version Version { get; set; } = new(1, 0, 0, 0);
    public bool DisableAutomaticUiHide { get; set; }
    public bool DisableCutsceneUiHide { get; set; }
    public FileInfo AssemblyLocation => new(file);
    public IUiBuilder UiBuilder => this;
    public IEnumerable<IExposedPlugin> InstalledPlugins => game.Plugins.Select(plugin => plugin.Exposed);

    /// <summary>Dead once nothing holds on to the code that was last loaded.</summary>
    public WeakReference Code { get; private set; } = new(null);

    private IExposedPlugin Exposed => new View(this, name);

    /// <summary>Loads the assembly from memory into a context of its own, and constructs it off the framework thread.</summary>
    public Task LoadAsync() => LoadAsync(_ =>
    {
        context = new(internalName, isCollectible: true);
        context.ResolvingUnmanagedDll += (_, library) => library == "user32.dll" ? Controls.User32 : 0;
        Code = new(context, trackResurrection: true);
        using var image = File.OpenRead(file);
        var type = context.LoadFromStream(image).GetExportedTypes().Single(typeof(IDalamudPlugin).IsAssignableFrom);
        var constructor = type.GetConstructors().Single();
        object[] services = [this, .. game.Services];
        return (IDisposable)constructor.Invoke(
            [.. constructor.GetParameters().Select(wanted => services.First(wanted.ParameterType.IsInstanceOfType))]);
    });

    /// <summary>Loads a plugin that the test has written. It counts as loaded only after its constructor.</summary>
    public Task LoadAsync(Func<IDalamudPluginInterface, IDisposable?> construct) => Task.Run(() =>
    {
        instance = construct(this);
        IsLoaded = true;
        Announce(PluginListInvalidationKind.Loaded);
    });

    public async Task UnloadAsync(bool canUnloadAsync = false)
    {
        IsLoaded = false;
        await (canUnloadAsync ? Task.Run(DisposeInstance) : game.Do(DisposeInstance));
        context?.Unload();
        (instance, context) = (null, null);
        Announce(PluginListInvalidationKind.Unloaded);
    }

    public void PressInstallerButton(bool settings) => (settings ? OpenConfigUi : OpenMainUi)?.Invoke();

    public string GetPluginConfigDirectory() => Directory.CreateDirectory(Path.Combine(game.ConfigFolder, internalName)).FullName;

    public bool OpenPluginInstallerTo(PluginInstallerOpenKind openTo, string? searchText) => game.Open($"{openTo} {searchText}");
    public bool OpenDalamudSettingsTo(SettingsOpenKind openTo, string? searchText) => game.Open($"{openTo}");

    public ICallGateProvider<TRet> GetIpcProvider<TRet>(string gate) => new Gate<TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateProvider<T1, TRet> GetIpcProvider<T1, TRet>(string gate) => new Gate<T1, TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateProvider<T1, T2, TRet> GetIpcProvider<T1, T2, TRet>(string gate) => new Gate<T1, T2, TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateProvider<T1, T2, T3, TRet> GetIpcProvider<T1, T2, T3, TRet>(string gate) => new Gate<T1, T2, T3, TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateSubscriber<TRet> GetIpcSubscriber<TRet>(string gate) => (Gate<TRet>)GetIpcProvider<TRet>(gate);
    public ICallGateSubscriber<T1, TRet> GetIpcSubscriber<T1, TRet>(string gate) => (Gate<T1, TRet>)GetIpcProvider<T1, TRet>(gate);
    public ICallGateSubscriber<T1, T2, TRet> GetIpcSubscriber<T1, T2, TRet>(string gate) => (Gate<T1, T2, TRet>)GetIpcProvider<T1, T2, TRet>(gate);
    public ICallGateSubscriber<T1, T2, T3, TRet> GetIpcSubscriber<T1, T2, T3, TRet>(string gate) => (Gate<T1, T2, T3, TRet>)GetIpcProvider<T1, T2, T3, TRet>(gate);
    public ICallGateSubscriber<T1, T2, T3, T4, TRet> GetIpcSubscriber<T1, T2, T3, T4, TRet>(string gate) => new Gate<T1, T2, T3, T4, TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateSubscriber<T1, T2, T3, T4, T5, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, TRet>(string gate) => new Gate<T1, T2, T3, T4, T5, TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateSubscriber<T1, T2, T3, T4, T5, T6, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, T6, TRet>(string gate) => new Gate<T1, T2, T3, T4, T5, T6, TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, T6, T7, TRet>(string gate) => new Gate<T1, T2, T3, T4, T5, T6, T7, TRet>(game.Gates.Get(gate), Exposed);
    public ICallGateSubscriber<T1, T2, T3, T4, T5, T6, T7, T8, TRet> GetIpcSubscriber<T1, T2, T3, T4, T5, T6, T7, T8, TRet>(string gate) => new Gate<T1, T2, T3, T4, T5, T6, T7, T8, TRet>(game.Gates.Get(gate), Exposed);

    internal void RaiseDraw(bool uiHidden)
    {
        if (DisableAutomaticUiHide || !(uiHidden || (game.InCutscene && !DisableCutsceneUiHide)))
        {
            Draw?.Invoke();
        }
    }

    private void DisposeInstance() => instance?.Dispose();

    private void Announce(PluginListInvalidationKind kind) =>
        game.Plugins.ForEach(plugin => plugin.ActivePluginsChanged?.Invoke(new Change(kind, [internalName])));

    private sealed record Change(PluginListInvalidationKind Kind, IEnumerable<string> AffectedInternalNames) : IActivePluginsChangedEventArgs;

    /// <summary>A new wrapper each time, over live state.</summary>
    private sealed class View(LocalPlugin plugin, string name) : IExposedPlugin
    {
        public string Name => name;
        public string InternalName => plugin.InternalName;
        public Version Version => plugin.Version;
        public bool IsLoaded => plugin.IsLoaded;
    }
}
