using System.Diagnostics;
using System.Reflection;
using System.Runtime.Versioning;
using System.Text.RegularExpressions;

// There is no test framework without NuGet. Each public method of a class in Tests.Cases is a test,
// and gets a session of its own.
switch (args)
{
    case ["bench"]:
        await Bench.PrintAsync();
        return 0;
    case [Session.PlayForever, var folder]:
        await Session.PlayForeverAsync(folder);
        return 0;
}

var tests =
    from type in typeof(Session).Assembly.GetTypes()
    where type.Namespace == "Tests.Cases" && !type.IsNested && IsForThisSystem(type)
    from method in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
    where IsForThisSystem(method)
    let name = $"{type.Name}: {Regex.Replace(method.Name, "(?<=.)[A-Z]", " $0").ToLowerInvariant()}"
    where args.Length == 0 || args.Any(part => name.Contains(part, StringComparison.OrdinalIgnoreCase))
    select (name, run: method.CreateDelegate<Func<Session, Task>>());

// Gates block their callers, as they do in the game, where the pool has long since grown.
ThreadPool.SetMinThreads(32, 32);
var (passed, failed) = (0, 0);
foreach (var (name, run) in tests)
{
    var clock = Stopwatch.StartNew();
    var problems = await Session.RunAsync(run);
    Console.WriteLine($"{(problems.Count == 0 ? "ok  " : "FAIL")} {name} ({clock.Elapsed.TotalSeconds:0.0} s)");
    problems.ForEach(problem => Console.WriteLine("     " + problem.ReplaceLineEndings("\n     ")));
    _ = problems.Count == 0 ? passed++ : failed++;
}

Console.WriteLine($"{passed} passed, {failed} failed");
return failed == 0 && passed > 0 ? 0 : 1;

static bool IsForThisSystem(MemberInfo tests) =>
    tests.GetCustomAttribute<SupportedOSPlatformAttribute>() is not { } only || OperatingSystem.IsOSPlatform(only.PlatformName);
