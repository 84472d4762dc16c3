// The manifest makes arguments and paths UTF-8, but not the console. That outlives the program, so it is put back.
#ifdef _WIN32

#include <windows.h>

namespace {

const struct Utf8Console {
    UINT before = GetConsoleOutputCP();

    Utf8Console() { SetConsoleOutputCP(CP_UTF8); }
    ~Utf8Console() { SetConsoleOutputCP(before); }
} utf8_console;

} // namespace

#endif
