// Dear ImGui without a display: a context in a style like Dalamud's, input, and a software rasteriser.
#include "imgui/imgui.cpp"
#include "imgui/imgui_demo.cpp"
#include "imgui/imgui_draw.cpp"
#include "imgui/imgui_tables.cpp"
#include "imgui/imgui_widgets.cpp"

#include "cimgui.cpp"

namespace {

float side(ImVec2 from, ImVec2 to, ImVec2 point) {
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

float channel(const ImDrawVert* corners[3], const float weights[3], int index) {
    float value = 0;
    for (int i = 0; i < 3; i++) value += weights[i] * ((corners[i]->col >> (8 * index)) & 0xff);
    return value;
}

void fill(unsigned char* rgb, const ImDrawVert* corners[3], ImVec4 clip) {
    const ImGuiIO& io = ImGui::GetIO();
    const ImVec2 a = corners[0]->pos, b = corners[1]->pos, c = corners[2]->pos;
    const float area = side(a, b, c);
    if (area == 0) return;
    const ImVec2 from = ImMax(ImMin(a, ImMin(b, c)), ImMax(ImVec2(clip.x, clip.y), ImVec2(0, 0)));
    const ImVec2 to = ImMin(ImMax(a, ImMax(b, c)), ImMin(ImVec2(clip.z, clip.w), io.DisplaySize));
    for (int y = from.y; y < to.y; y++) {
        for (int x = from.x; x < to.x; x++) {
            // Off the centre, so that no pixel lies on an edge that two triangles share.
            const ImVec2 point(x + 0.503f, y + 0.507f);
            const float weights[3] = {side(b, c, point) / area, side(c, a, point) / area, side(a, b, point) / area};
            if (weights[0] < 0 || weights[1] < 0 || weights[2] < 0) continue;
            const ImVec2 uv = corners[0]->uv * weights[0] + corners[1]->uv * weights[1] + corners[2]->uv * weights[2];
            const ImFontAtlas& atlas = *io.Fonts;
            const int texel = int(uv.y * atlas.TexHeight) * atlas.TexWidth + int(uv.x * atlas.TexWidth);
            const float alpha = channel(corners, weights, 3) * atlas.TexPixelsAlpha8[texel] / (255 * 255);
            unsigned char* pixel = rgb + 3 * (y * int(io.DisplaySize.x) + x);
            for (int i = 0; i < 3; i++) pixel[i] = ImLerp<float>(pixel[i], channel(corners, weights, i), alpha) + 0.5f;
        }
    }
}

}  // namespace

extern "C" {

void harness_open(const char* font_file, const char* arrows_file, float font_size, ImVec2 display_size) {
    static const ImWchar glyphs[] = {0x20, 0x17f, 0x2010, 0x203a, 0x2190, 0x2193, 0};
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = display_size;
    io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
    ImFontConfig font;
    font.OversampleH = 1;
    font.PixelSnapH = true;
    io.Fonts->AddFontFromFileTTF(font_file, font_size, &font, glyphs);
    font.MergeMode = true;
    io.Fonts->AddFontFromFileTTF(arrows_file, font_size, &font, glyphs);
    io.Fonts->Build();

    ImGuiStyle& style = ImGui::GetStyle();
    style.WindowRounding = style.FrameRounding = 4;
    style.WindowBorderSize = 0;
    style.ScrollbarSize = 16;
    style.WindowMenuButtonPosition = ImGuiDir_Right;
    style.Colors[ImGuiCol_FrameBg] = style.Colors[ImGuiCol_Button] = ImVec4(0.3f, 0.3f, 0.3f, 0.5f);
    style.Colors[ImGuiCol_TitleBgActive] = ImVec4(0.4f, 0.1f, 0.1f, 0.85f);
    style.Colors[ImGuiCol_ScrollbarBg] = ImVec4(0, 0, 0, 0);
}

void harness_close() { ImGui::DestroyContext(); }

void harness_begin_frame(float seconds, ImVec2 pointer, int pressed, const char* typed) {
    ImGuiIO& io = ImGui::GetIO();
    io.DeltaTime = seconds;
    io.AddMousePosEvent(pointer.x, pointer.y);
    io.AddMouseButtonEvent(0, pressed);
    io.AddInputCharactersUTF8(typed);
    ImGui::NewFrame();
}

const char* harness_focused_window() { return GImGui->NavWindow ? GImGui->NavWindow->RootWindow->Name : ""; }

// Draws the last frame over the pixels that are there.
void harness_render(unsigned char* rgb) {
    const ImDrawData& frame = *ImGui::GetDrawData();
    for (int n = 0; n < frame.CmdListsCount; n++) {
        const ImDrawList& list = *frame.CmdLists[n];
        for (const ImDrawCmd& command : list.CmdBuffer) {
            for (unsigned first = 0; first < command.ElemCount; first += 3) {
                const ImDrawVert* corners[3];
                for (int i = 0; i < 3; i++) {
                    corners[i] = &list.VtxBuffer[command.VtxOffset + list.IdxBuffer[command.IdxOffset + first + i]];
                }
                fill(rgb, corners, command.ClipRect);
            }
        }
    }
}
}
