using System.Diagnostics;
using System.IO.Pipes;
using System.Runtime.Versioning;
using System.Security.AccessControl;
using System.Security.Principal;

namespace Tests.Cases;

/// <summary>What only Windows does differently. scripts/test-windows runs these under Wine.</summary>
[SupportedOSPlatform("windows")]
internal static class OnWindows
{
    public static async Task TheHostInheritsNoHandleOfTheGames(Session session)
    {
        using var pipe = new AnonymousPipeServerStream(PipeDirection.In, HandleInheritability.Inheritable);
        await session.LoadAsync();

        // The pipe ends once nobody holds its other end.
        pipe.DisposeLocalCopyOfClientHandle();
        Equal(-1, await Task.Run(pipe.ReadByte).WaitAsync(Patience));
    }

    public static async Task APipeOfAnotherOwnerIsSentNothing(Session session)
    {
        var name = $"xivmcp-test-{Guid.NewGuid():N}";
        var security = new PipeSecurity();
        security.SetOwner(new SecurityIdentifier(WellKnownSidType.BuiltinAdministratorsSid, null));
        security.AddAccessRule(new(new SecurityIdentifier(WellKnownSidType.WorldSid, null), PipeAccessRights.FullControl, AccessControlType.Allow));
        await using var pipe = NamedPipeServerStreamAcl.Create(
            name, PipeDirection.InOut, 1, PipeTransmissionMode.Byte, PipeOptions.Asynchronous, 4096, 4096, security);
        File.WriteAllText(Path.Combine(session.DataDir, "host.json"), new JsonObject { ["ipc"] = $@"\\.\pipe\{name}" }.ToJsonString());
        File.WriteAllText(Path.Combine(session.DataDir, "player.key"), new string('a', 64));

        var connected = pipe.WaitForConnectionAsync();
        await session.XivMcp.LoadAsync();
        await connected;
        Equal(0, await pipe.ReadAsync(new byte[1]));
        await Until(() => session.ReadyLine["pid"] is not null);
        await session.LinkedAsync();
    }

    public static async Task AHostThatLacksASystemLibraryIsExplained(Session session)
    {
        // As under Wine 8, the program asks for a library that is not there.
        var program = File.ReadAllBytes(session.HostProgram);
        while (program.AsSpan().IndexOf("bcryptprimitives.dll"u8) is >= 0 and var at)
        {
            program[at] = (byte)'x';
        }

        File.WriteAllBytes(session.HostProgram, program);
        await session.XivMcp.LoadAsync();
        await session.Game.Type("/xivmcp");
        await session.Player.SeeAsync("exit code 0xC0000135. A system library is missing*");
    }

    public static async Task TheProgramHasAVersionResource(Session session)
    {
        using var host = Process.Start(new ProcessStartInfo(session.HostProgram, "--version") { RedirectStandardOutput = true })!;
        var resource = FileVersionInfo.GetVersionInfo(session.HostProgram);
        Equal((await host.StandardOutput.ReadToEndAsync()).Trim(), $"{resource.ProductName} {resource.ProductVersion}");
    }
}
