using System.Diagnostics;
using System.IO.Compression;
using System.Text;
using System.Text.RegularExpressions;

namespace Tests.Cases;

internal static class Packaging
{
    public static async Task ThePluginsZipHoldsTheHostAndRepoJsonLinksToIt(Session session)
    {
        // The manifest is what Dalamud's packager would add to this build.
        var (built, dist) = (session.XivMcp.AssemblyLocation.DirectoryName!, Path.Combine(session.Folder, "dist"));
        File.WriteAllText(Path.Combine(built, "XivMcp.deps.json"), "{}");
        File.WriteAllText(Path.Combine(built, "XivMcp.json"), """{"InternalName":"XivMcp","AssemblyVersion":"1.2.3.0"}""");
        var program = Path.Combine(built, "any-name.exe");

        File.WriteAllText(program, "\x7f" + "ELF");
        Contains("not a Windows program", await PackAsync("plugin", dist, built, program, "https://example.invalid/v1.2.3"));
        File.WriteAllText(program, "MZ");
        Contains("no version resource", await PackAsync("plugin", dist, built, program, "https://example.invalid/v1.2.3"));
        File.AppendAllBytes(program, Encoding.Unicode.GetBytes("VS_VERSION_INFO"));
        Equal("", await PackAsync("plugin", dist, built, program, "https://example.invalid/v1.2.3"));

        using var zip = ZipFile.OpenRead(Path.Combine(dist, "XivMcp.zip"));
        Equal("XivMcp.dll XivMcp.deps.json XivMcp.json xivmcp.exe LICENSE", string.Join(' ', zip.Entries.Select(entry => entry.FullName)));
        Like(
            """[{"InternalName":"XivMcp","AssemblyVersion":"1.2.3.0","DownloadLinkInstall":"https://example.invalid/v1.2.3/XivMcp.zip"}]""",
            JsonNode.Parse(File.ReadAllText(Path.Combine(dist, "repo.json"))));
    }

    public static async Task TheReleaseTakesDalamudFromOneCommit(Session _)
    {
        var workflow = await File.ReadAllTextAsync(Path.Combine(Session.Artifacts, "../../.github/workflows/release.yml"));
        That(Regex.IsMatch(workflow, @"/dalamud-distrib/[0-9a-f]{40}/latest\.zip"));
    }

    private static async Task<string> PackAsync(params string[] arguments)
    {
        using var pack = Process.Start(new ProcessStartInfo("python3", [Path.Combine(Session.Artifacts, "../../scripts/pack.py"), .. arguments])
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        })!;
        return await pack.StandardError.ReadToEndAsync();
    }
}
