// stress SECONDS LIBRARY LIBRARY: threads, forks, loads, unloads, exceptions and allocations, all at once.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static std::atomic<bool> is_over;

namespace shop
{
__attribute__((noinline)) void allocate(int count)
{
    std::map<int, std::string> items;
    for (int i = 0; i < count; i++)
        items[i * 7919 % 1000] = std::string(static_cast<size_t>(i % 300), 'x');
}
} // namespace shop

static void load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    auto run = library ? reinterpret_cast<int (*)(int)>(dlsym(library, "plugin_run")) : nullptr;
    if (!run || run(10) != 1)
        abort();
    dlclose(library);
}

// Some children live long enough to be profiled, and some are replaced.
static void spawn(long round)
{
    pid_t child = fork();
    if (child == 0) {
        shop::allocate(round % 8 == 0 ? 300000 : 100);
        if (round % 8 == 1)
            execl("/bin/true", "true", nullptr);
        _exit(EXIT_SUCCESS);
    }
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();
    usleep(20000);
}

template <typename Job> static std::thread repeat(const char *name, Job job)
{
    return std::thread([=] {
        long round = 0;
        do
            job(round++);
        while (!is_over);
        printf("%s %ld\n", name, round);
    });
}

int main(int, char **argv)
{
    std::vector<std::thread> threads;
    threads.push_back(repeat("loads", [=](long round) { load(argv[2 + round % 2]); }));
    threads.push_back(repeat("other loads", [=](long round) { load(argv[3 - round % 2]); }));
    threads.push_back(repeat("threads", [](long) { std::thread(shop::allocate, 3000).join(); }));
    if (!getenv("QEMU_LD_PREFIX")) // QEMU's child may inherit one of QEMU's locks from a busy thread
        threads.push_back(repeat("forks", spawn));
    threads.push_back(repeat("exceptions", [](long round) {
        try {
            throw std::runtime_error(std::to_string(round));
        } catch (const std::exception &) {
            shop::allocate(10);
        }
    }));
    std::this_thread::sleep_for(std::chrono::seconds(atoi(argv[1])));
    is_over = true;
    for (std::thread &thread : threads)
        thread.join();
}
