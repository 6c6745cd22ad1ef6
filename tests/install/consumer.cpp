// The header from C++, and a recording that has no stacks, or with one argument more no events at all.
#include <jfr_vm.h>
#include <jfrcore.h>
#include <jfrcore_reader.h>

#include <string>

JFRC_EVENT(greeting, "cpp.Greeting", "Greeting", nullptr, nullptr, (string, text, "Text"), (uint64, count, "Count"))

int main(int argc, char **argv)
{
    if (jfrc_start_file(argv[1]) != JFRC_OK)
        return 1;
    std::string text = "hello";
    if (argc == 2)
        greeting_commit(text.c_str(), text.size());
#ifdef WRONG_TYPE
    greeting_commit(text.size(), text.size());
#endif
    return jfr_vm_is_recording() ? 0 : 1;
}
