namespace StandIn;

public static class Setting
{
    public static string Need(string name) => Environment.GetEnvironmentVariable(name)
        ?? throw new InvalidOperationException($"{name} is not set. Run the tests through scripts/suites/dotnet.");
}
