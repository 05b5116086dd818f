using System.Diagnostics;

namespace Tests.Harness;

/// <summary>A game with the plugin and the real host installed, in a folder of its own.</summary>
internal sealed class Session
{
    public const string PlayForever = "play-forever";

    public static readonly string Artifacts = Path.GetFullPath(Path.Combine(AppContext.BaseDirectory, "../../.."));

    private Session(string folder)
    {
        Folder = folder;
        Game = new(Path.Combine(folder, "pluginConfigs"));
        XivMcp = Game.Install("XivMcp", "xivmcp", Deploy("XivMcp"));
        Hello = Game.Install("HelloMcp", "Hello MCP", Deploy("HelloMcp"));
        DataDir = XivMcp.GetPluginConfigDirectory();
        InstallHost(Path.GetFullPath(Setting.Need("XIVMCP_BIN")));
        Configure("");
        (Player, Api, Assistant) = (new(Game), new(this), new(this));
    }

    public string Folder { get; }
    public string DataDir { get; }
    public Game Game { get; }
    public LocalPlugin XivMcp { get; }
    public LocalPlugin Hello { get; }
    public Player Player { get; }
    public PlayerApi Api { get; }
    public Assistant Assistant { get; }

    public string HostProgram => Path.Combine(XivMcp.AssemblyLocation.DirectoryName!, OperatingSystem.IsWindows() ? "xivmcp.exe" : "xivmcp");
    public JsonNode ReadyLine => JsonNode.Parse(Read("host.json"))!;
    public int HostPid => (int)ReadyLine["pid"]!;

    /// <summary>Runs a test, and gives what went wrong in it or in the game.</summary>
    public static async Task<List<string>> RunAsync(Func<Session, Task> test)
    {
        var session = new Session(Directory.CreateTempSubdirectory("xivmcp é ").FullName);
        List<string> problems = [];
        foreach (var part in new[] { test, it => it.QuitAsync() })
        {
            try
            {
                await part(session).WaitAsync(4 * Patience);
            }
            catch (Exception error)
            {
                problems.Add(error.ToString());
                problems.AddRange(session.Game.Faults.Warnings);
            }
        }

        session.Game.Dispose();
        Directory.Delete(session.Folder, recursive: true);
        return [.. problems, .. session.Game.Faults.Take().Distinct()];
    }

    /// <summary>Is the game, in a process that a test can kill.</summary>
    public static async Task PlayForeverAsync(string folder)
    {
        var session = new Session(folder);
        await session.LoadAsync();
        Console.WriteLine(session.HostPid);
        await Console.In.ReadToEndAsync();
    }

    /// <summary>A process that has ended counts as gone, even if nobody has collected it yet.</summary>
    public static bool IsRunning(int pid)
    {
        try
        {
            using var process = Process.GetProcessById(pid);
            return OperatingSystem.IsWindows()
                ? !process.HasExited
                : !File.ReadAllText($"/proc/{pid}/status").Contains("zombie", StringComparison.Ordinal);
        }
        catch (Exception error) when (error is IOException or ArgumentException)
        {
            return false;
        }
    }

    public string Read(string file) => File.ReadAllText(Path.Combine(DataDir, file)).Trim();

    public void Configure(string settings) => File.WriteAllText(Path.Combine(DataDir, "config.ron"), $"(port: 0, {settings})");

    /// <summary>Loads the plugin, and waits until the host has heard of the character.</summary>
    public async Task LoadAsync()
    {
        await XivMcp.LoadAsync();
        await LinkedAsync();
    }

    public Task LinkedAsync() => Api.SeeAsync("""{"game":{"linked":true,"loggedIn":true}}""");

    /// <summary>Also lets the browser grant, so that a test can decide through the player's API.</summary>
    public async Task StartAsync()
    {
        await LoadAsync();
        await Player.LetTheBrowserGrantAsync();
    }

    public async Task EnableHelloAsync()
    {
        await Hello.LoadAsync();
        await Api.EnableAsync("HelloMcp", tools: 2, "game_ui");
    }

    public void KillHost()
    {
        using var host = Process.GetProcessById(HostPid);
        host.Kill();
    }

    /// <summary>Does something while the host's process stands still.</summary>
    public async Task WhileHostStallsAsync(Func<Task> work)
    {
        Signal("STOP");
        try
        {
            await work();
        }
        finally
        {
            Signal("CONT");
        }
    }

    /// <summary>Sends a signal to the host that this session started.</summary>
    public void Signal(string signal)
    {
        using var kill = Process.Start("bash", ["-c", $"kill -{signal} {HostPid}"]);
        kill.WaitForExit();
        Equal(0, kill.ExitCode);
    }

    private async Task QuitAsync()
    {
        foreach (var plugin in Game.Plugins.Reverse().Where(plugin => plugin.IsLoaded))
        {
            await plugin.UnloadAsync(canUnloadAsync: plugin == XivMcp);
        }
    }

    private void InstallHost(string program)
    {
        if (OperatingSystem.IsWindows())
        {
            File.Copy(program, HostProgram);
        }
        else
        {
            File.CreateSymbolicLink(HostProgram, program);
        }
    }

    private string Deploy(string name)
    {
        var file = Path.Combine(Directory.CreateDirectory(Path.Combine(Folder, name)).FullName, $"{name}.dll");
        File.Copy(Path.Combine(Artifacts, "bin", name, "release", $"{name}.dll"), file);
        return file;
    }
}
