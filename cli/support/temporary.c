#include "support/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/message.h"

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static _Noreturn void fail(void)
{
    die("cannot write a temporary file in %s: %s; TMPDIR chooses another folder", folder(), strerror(errno));
}

int temporary_create(void)
{
    struct buffer path = {0};
    put_format(&path, "%s/jfrc-XXXXXX", folder());
    buffer_text(&path);
    int file = mkostemp(path.data, O_CLOEXEC);
    if (file < 0 || unlink(path.data) != 0)
        fail();
    buffer_free(&path);
    return file;
}

void temporary_append(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file, (const char *)data + done, size - done));
        if (count < 0)
            fail();
        done += (size_t)count;
    }
}
