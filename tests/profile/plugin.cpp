// A library for stress.cpp to load and unload. SIZE makes two of them differ.
#include <stdexcept>
#include <string>

__attribute__((noinline)) static void fail(int depth)
{
    volatile char room[SIZE];
    room[0] = 0;
    if (depth == 0)
        throw std::runtime_error(std::string(100, 'x'));
    fail(depth - 1);
    room[1] = room[0];
}

extern "C" __attribute__((visibility("default"))) int plugin_run(int depth)
{
    try {
        fail(depth);
    } catch (const std::exception &) {
        return 1;
    }
    return 0;
}
