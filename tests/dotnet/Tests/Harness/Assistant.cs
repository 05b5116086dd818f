namespace Tests.Harness;

/// <summary>An AI app that speaks MCP. Without an MCP session it connects afresh each time, so it follows the host through restarts.</summary>
internal sealed class Assistant(Session session, string? mcpSession = null)
{
    private const string Initialize = """
        {"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"tests","version":"1"}}
        """;

    // A call that is sent again with the same id gets its first result.
    private int lastRequest = 1;

    public async Task<Assistant> StayConnectedAsync() => new(session, await ConnectAsync());

    public async Task<List<string>> ToolsAsync() =>
        [.. (await RequestAsync("tools/list", new JsonObject()))["tools"]!.AsArray().Select(tool => (string)tool!["name"]!)];

    public Task SeeToolAsync(string tool, bool listed = true) =>
        Eventually(async () => That((await ToolsAsync()).Contains(tool) == listed, $"{tool} listed: {listed}"));

    public async Task<JsonNode> CallAsync(string tool, string args = "{}") => (await ResultAsync(tool, args, isError: false))["structuredContent"]!;

    public async Task<string> ErrorOfAsync(string tool, string args = "{}") =>
        (string)(await ResultAsync(tool, args, isError: true))["content"]![0]!["text"]!;

    private async Task<JsonNode> ResultAsync(string tool, string args, bool isError)
    {
        var result = await RequestAsync("tools/call", new JsonObject { ["name"] = tool, ["arguments"] = JsonNode.Parse(args) });
        That(((bool?)result["isError"] ?? false) == isError, $"{tool} to {(isError ? "fail" : "succeed")}: {result.ToJsonString()}");
        return result;
    }

    private async Task<string?> ConnectAsync()
    {
        var greeting = await PostAsync(new() { ["id"] = 1, ["method"] = "initialize", ["params"] = JsonNode.Parse(Initialize) }, null);
        var id = greeting.Headers.TryGetValues("Mcp-Session-Id", out var ids) ? ids.Single() : null;
        await PostAsync(new() { ["method"] = "notifications/initialized" }, id);
        return id;
    }

    private async Task<JsonNode> RequestAsync(string method, JsonNode parameters)
    {
        var id = mcpSession ?? await ConnectAsync();
        var response = await PostAsync(new() { ["id"] = Interlocked.Increment(ref lastRequest), ["method"] = method, ["params"] = parameters }, id);

        // As plain JSON or as a stream of events, the answer is the last line that holds an object.
        var body = await response.Content.ReadAsStringAsync();
        var line = body.Split('\n').LastOrDefault(line => line.Contains('{')) ?? throw new Unmet($"No answer: {body}");
        return JsonNode.Parse(line[line.IndexOf('{')..])!["result"] ?? throw new Unmet($"No result: {body}");
    }

    private Task<HttpResponseMessage> PostAsync(JsonObject message, string? id)
    {
        message["jsonrpc"] = "2.0";
        return Http.SendAsync((string)session.ReadyLine["mcpUrl"]!, session.Read("assistant.token"), message, id);
    }
}
