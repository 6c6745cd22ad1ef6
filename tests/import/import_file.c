/* import_file IN OUT RECORDS_A_PIECE: the recording IN, as the importer and the recorder write it again. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jfr/archive/secrets.h"
#include "round_trip.h"

int main(int argc, char **argv)
{
    int in = argc == 4 ? open(argv[1], O_RDONLY) : -1;
    size_t size = (size_t)lseek(in, 0, SEEK_END);
    const void *recording = mmap(NULL, size, PROT_READ, MAP_PRIVATE, in, 0);
    if (recording == MAP_FAILED)
        return 2;
    struct jfrc_bytes result = {0};
    jfrc_secrets_choose("off");
    round_trip(jfrc_cursor_over(recording, size), strtoul(argv[3], NULL, 10), &result);
    FILE *out = fopen(argv[2], "wb");
    bool is_written = out && fwrite(result.data, 1, result.size, out) == result.size;
    jfrc_bytes_free(&result);
    return !out || fclose(out) != 0 || !is_written;
}
