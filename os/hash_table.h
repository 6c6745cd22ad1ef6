/* uthash, set up for life inside another program: XXH3, and no exit() when memory runs out. */
#ifndef JFRC_OS_HASH_TABLE_H
#define JFRC_OS_HASH_TABLE_H

#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))

#include <uthash.h>

/* Did the last HASH_ADD through this handle succeed? */
#define JFRC_HASH_ADDED(handle) ((handle).tbl != NULL)

#endif
