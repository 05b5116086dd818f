namespace Tests.Harness;

/// <summary>What a browser can see and do.</summary>
internal sealed class PlayerApi(Session session)
{
    public async Task<JsonNode> StateAsync() => JsonNode.Parse(await (await SendAsync("state", null)).Content.ReadAsStringAsync())!;

    public Task SeeAsync(string pattern) => Eventually(async () => Like(pattern, await StateAsync()));

    public async Task<JsonNode> PluginAsync(string name) =>
        (await StateAsync())["plugins"]!.AsArray().FirstOrDefault(plugin => (string?)plugin!["plugin"] == name)
        ?? throw new Unmet($"The host does not know {name}");

    public Task SeePluginAsync(string name, string pattern) => Eventually(async () => Like(pattern, await PluginAsync(name)));

    public async Task<bool> TryAsync(string action) => (await SendAsync("action", JsonNode.Parse(action))).IsSuccessStatusCode;

    public async Task ActAsync(string action) => That(await TryAsync(action), action);

    public async Task EnableAsync(string plugin, int tools, params string[] allowed)
    {
        await Eventually(async () => Equal(tools, (await PluginAsync(plugin))["additions"]!.AsArray().Count));
        await ActAsync($$"""{"action":"enable","plugin":"{{plugin}}","shown":"{{(await PluginAsync(plugin))["shown"]}}"}""");
        foreach (var capability in allowed)
        {
            await ActAsync($$"""{"action":"set_capability","plugin":"{{plugin}}","capability":"{{capability}}","mode":"allow"}""");
        }
    }

    public Task AllowModuleAsync(string module) =>
        ActAsync($$"""{"action":"set_module","module":"{{module}}","access":"changes","mode":"allow"}""");

    /// <summary>Waits for the one question, which must be like the pattern, and answers it.</summary>
    public async Task AnswerAsync(string pattern, string answer)
    {
        await SeeAsync($$"""{"questions":[{{pattern}}]}""");
        await ActAsync($$"""{"action":"answer","question":"{{(await StateAsync())["questions"]![0]!["id"]}}","answer":"{{answer}}"}""");
    }

    private Task<HttpResponseMessage> SendAsync(string route, JsonNode? body) =>
        Http.SendAsync($"{session.ReadyLine["windowUrl"]}api/{route}", session.Read("player.key"), body);
}
