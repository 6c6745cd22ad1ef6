/* own_path PATH [FILE]: records to PATH until its exit. Descriptor 50 has own.jfr at first, and then FILE. */
#include <fcntl.h>
#include <jfrcore.h>
#include <stdlib.h>
#include <unistd.h>

static bool open_as_50(const char *path)
{
    return dup2(open(path, O_WRONLY | O_CREAT, 0600), 50) == 50;
}

int main(int argc, char **argv)
{
    if (argc < 2 || !open_as_50("own.jfr") || jfrc_start_file(argv[1]) != JFRC_OK)
        return EXIT_FAILURE;
    return argc == 2 || open_as_50(argv[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
