using System;
using System.Diagnostics;
using System.IO;

namespace XivMcp.Host;

/// <summary>A started program that has its three standard pipes, and no other handle of this process.</summary>
internal sealed record ChildProcess(Process Process, Stream Input, Stream Output, Stream Errors)
{
    /// <exception cref="System.ComponentModel.Win32Exception">The system did not start it.</exception>
    public static ChildProcess Start(string program, string[] arguments, string folder)
    {
        if (OperatingSystem.IsWindows())
        {
            return WindowsProcess.Start(program, arguments, folder);
        }

        var process = Process.Start(new ProcessStartInfo(program, arguments)
        {
            WorkingDirectory = folder,
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        })!;
        return new(process, process.StandardInput.BaseStream, process.StandardOutput.BaseStream, process.StandardError.BaseStream);
    }
}
