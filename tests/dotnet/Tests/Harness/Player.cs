using System.Numerics;

namespace Tests.Harness;

/// <summary>Someone at the screen, who reads what is drawn and clicks on it.</summary>
internal sealed class Player(Game game)
{
    public const string Main = "xivmcp###xivmcp-main", Question = "xivmcp asks###xivmcp-question", Notification = "notification";

    /// <summary>That text, or with a * at its end one that holds it, drawn after <paramref name="after"/>.</summary>
    public Sighting? Find(string text, string window = Main, string after = "")
    {
        var texts = game.Display.Seen
            .Where(seen => seen.Window.StartsWith(window, StringComparison.Ordinal))
            .SkipWhile(seen => !seen.Text.StartsWith(after, StringComparison.Ordinal))
            .ToList();
        return texts.Find(seen => seen.Text == text) ?? texts.Find(seen => text.EndsWith('*') && seen.Text.Contains(text[..^1], StringComparison.Ordinal));
    }

    public async Task<Sighting> SeeAsync(string text, string window = Main, string after = "")
    {
        Sighting? found = null;
        await Eventually(() =>
        {
            found = Find(text, window, after) ?? throw new Unmet($"No \"{text}\" among: {string.Join(" | ", game.Display.Seen.Select(seen => seen.Text))}");
            return Task.CompletedTask;
        });
        return found!;
    }

    /// <summary>Scrolls to a text, and points at it once it stands still and is enabled.</summary>
    public Task PointAtAsync(string text, string window = Main, string after = "") => Eventually(async () =>
    {
        var target = await SeeAsync(text, window, after);
        await game.Do(() =>
        {
            game.Display.Pointer = target.Centre;
            if (!target.InView)
            {
                game.Display.ScrollTo(target);
            }
        });
        await game.Frames(4);
        That(target is { InView: true, Enabled: true } && Find(text, window, after) == target, $"to reach {target}");
    });

    public async Task ClickAsync(string text, string window = Main, string after = "")
    {
        await PointAtAsync(text, window, after);
        await ClickAtAsync(game.Display.Pointer);
    }

    public async Task ClickAtAsync(Vector2 point)
    {
        foreach (var pressed in new[] { false, true, false })
        {
            await game.Do(() => (game.Display.Pointer, game.Display.Pressed) = (point, pressed));
            await game.Frames(2);
        }
    }

    /// <summary>Types into the field that shows this text, and presses Enter.</summary>
    public async Task SubmitAsync(string field, string text)
    {
        await ClickAsync(field);
        await game.Do(() => game.Display.Typed = text);
        foreach (var down in new[] { false, true, false })
        {
            await game.Do(() => game.Display.EnterDown = down);
            await game.Frames(2);
        }
    }

    public async Task LetTheBrowserGrantAsync()
    {
        await game.Type("/xivmcp");
        await ClickAsync("Connect");
        await ClickAsync("Off", after: "Let the browser grant");
        await SeeAsync("On", after: "Let the browser grant");
        await ClickAsync("Third-party plugins");
        await game.Type("/xivmcp");
    }

    /// <summary>Saves the screen for a person to look at. Nothing on it may stick out of its window.</summary>
    public async Task ScreenshotAsync(string name, bool keepPointer = false)
    {
        await game.Do(() => game.Display.Pointer = keepPointer ? game.Display.Pointer : new(-1));
        await game.Frames(4);
        var folder = Directory.CreateDirectory(Path.Combine(Session.Artifacts, "screenshots"));
        Png.Write(Path.Combine(folder.FullName, $"{name}.png"), (int)Display.Size.X, await game.Do(game.Display.Render));
        Equal(null, game.Display.Seen.FirstOrDefault(seen => seen.Overflows));
    }
}
