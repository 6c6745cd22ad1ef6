/* Has the note of a Go program, and runs until its handler has had a SIGURG that it did not send. */
#include <signal.h>
#include <stdint.h>
#include <time.h>

__attribute__((section(".note.go.buildid"), aligned(4), used)) static const struct {
    uint32_t owner_bytes, id_bytes, type;
    char owner[4], id[4];
} note = {4, 4, 4, "Go", "id"};

static volatile sig_atomic_t has_come;

static void note_signal(int number)
{
    has_come = number;
}

int main(void)
{
    signal(SIGURG, note_signal);
    while (!has_come && clock() < 5 * CLOCKS_PER_SEC)
        continue;
    return !has_come;
}
