using System;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.IO.Pipes;
using System.Linq;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;
using Microsoft.Win32.SafeHandles;

namespace XivMcp.Host;

/// <summary>
/// Starts a program with a list of the handles that it inherits. Process.Start would pass on all that
/// are inheritable, as the game's sockets are, and they would stay open until the program ends.
/// </summary>
[SupportedOSPlatform("windows")]
internal static unsafe partial class WindowsProcess
{
    private const uint CreateSuspended = 0x4, ExtendedStartupInfoPresent = 0x8_0000, CreateNoWindow = 0x800_0000;
    private const uint StartfUseStdHandles = 0x100;
    private const nuint ProcThreadAttributeHandleList = 0x2_0002;

    public static ChildProcess Start(string program, string[] arguments, string folder)
    {
        AnonymousPipeServerStream[] pipes =
        [
            .. new[] { PipeDirection.Out, PipeDirection.In, PipeDirection.In }
                .Select(direction => new AnonymousPipeServerStream(direction, HandleInheritability.Inheritable)),
        ];
        try
        {
            var commandLine = string.Join(' ', arguments.Prepend(program).Select(Quoted));
            var process = Create(program, commandLine, folder, [.. pipes.Select(pipe => pipe.ClientSafePipeHandle.DangerousGetHandle())]);
            return new(process, pipes[0], pipes[1], pipes[2]);
        }
        catch
        {
            Array.ForEach(pipes, pipe => pipe.Dispose());
            throw;
        }
        finally
        {
            Array.ForEach(pipes, pipe => pipe.DisposeLocalCopyOfClientHandle());
        }
    }

    // For paths and flags, which hold no quotation mark. Backslashes before the closing one count double.
    private static string Quoted(string argument) => $"\"{argument}{argument[argument.TrimEnd('\\').Length..]}\"";

    private static Process Create(string program, string commandLine, string folder, nint[] standardHandles)
    {
        // The first call only gives the size.
        nuint size = 0;
        _ = InitializeProcThreadAttributeList(null, 1, 0, &size);
        fixed (byte* attributes = new byte[size])
        fixed (nint* handles = standardHandles)
        fixed (char* line = $"{commandLine}\0".ToCharArray())
        {
            Check(InitializeProcThreadAttributeList(attributes, 1, 0, &size));
            try
            {
                var bytes = (nuint)(standardHandles.Length * sizeof(nint));
                Check(UpdateProcThreadAttribute(attributes, 0, ProcThreadAttributeHandleList, handles, bytes, null, null));
                var startup = new StartupInfoEx
                {
                    Size = (uint)sizeof(StartupInfoEx),
                    Flags = StartfUseStdHandles,
                    Input = handles[0],
                    Output = handles[1],
                    Errors = handles[2],
                    Attributes = attributes,
                };
                const uint Flags = CreateSuspended | ExtendedStartupInfoPresent | CreateNoWindow;
                Check(CreateProcessW(program, line, null, null, inheritHandles: 1, Flags, null, folder, &startup, out var created));
                return Resume(created);
            }
            finally
            {
                DeleteProcThreadAttributeList(attributes);
            }
        }
    }

    // A Process can tell the exit code only if it opened its own handle before the program ended.
    private static Process Resume(ProcessInformation created)
    {
        using SafeWaitHandle handle = new(created.Process, ownsHandle: true), thread = new(created.Thread, ownsHandle: true);
        try
        {
            var process = Process.GetProcessById(created.ProcessId);
            _ = process.SafeHandle;
            return process;
        }
        finally
        {
            _ = ResumeThread(created.Thread);
        }
    }

    private static void Check(int succeeded)
    {
        if (succeeded == 0)
        {
            throw new Win32Exception(Marshal.GetLastPInvokeError());
        }
    }

    [LibraryImport("kernel32.dll", SetLastError = true)]
    private static partial int InitializeProcThreadAttributeList(byte* list, uint count, uint flags, nuint* size);

    [LibraryImport("kernel32.dll", SetLastError = true)]
    private static partial int UpdateProcThreadAttribute(
        byte* list, uint flags, nuint attribute, void* value, nuint size, void* previous, nuint* returnedSize);

    [LibraryImport("kernel32.dll")]
    private static partial void DeleteProcThreadAttributeList(byte* list);

    [LibraryImport("kernel32.dll", SetLastError = true, StringMarshalling = StringMarshalling.Utf16)]
    private static partial int CreateProcessW(
        string program,
        char* commandLine,
        void* processSecurity,
        void* threadSecurity,
        int inheritHandles,
        uint flags,
        void* environment,
        string folder,
        StartupInfoEx* startup,
        out ProcessInformation created);

    [LibraryImport("kernel32.dll")]
    private static partial uint ResumeThread(nint thread);

    /// <summary>The fields of STARTUPINFOEXW that are used, in a 64-bit process.</summary>
    [StructLayout(LayoutKind.Explicit, Size = 112)]
    private struct StartupInfoEx
    {
        [FieldOffset(0)] public uint Size;
        [FieldOffset(60)] public uint Flags;
        [FieldOffset(80)] public nint Input;
        [FieldOffset(88)] public nint Output;
        [FieldOffset(96)] public nint Errors;
        [FieldOffset(104)] public byte* Attributes;
    }

    [StructLayout(LayoutKind.Sequential)]
    private struct ProcessInformation
    {
        public nint Process;
        public nint Thread;
        public int ProcessId;
        public int ThreadId;
    }
}
