// The one function of Windows that the plugin calls, and a way for the tests to move its answer on.
#include <cstdint>

struct LastInputInfo {
    uint32_t size;
    uint32_t time;
};

static uint32_t last_input = 1;

extern "C" int GetLastInputInfo(LastInputInfo* info) {
    if (info->size != sizeof(LastInputInfo)) return 0;
    info->time = last_input;
    return 1;
}

extern "C" void NoteInput() { last_input++; }
