#include "jni/probes/methods.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "os/lock.h"

enum {
    PAGE_METHODS = 1 << 10,
    MAX_METHODS = 1 << 20,
};

/* Changed under the lock, and only above `last_number`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_probed_method *by_names, **pages[MAX_METHODS / PAGE_METHODS];
static _Atomic uint32_t last_number;

static bool add(struct jfrc_probed_method *method, unsigned key_bytes)
{
    method->number = atomic_load(&last_number) + 1;
    if (method->number == MAX_METHODS)
        return false;
    struct jfrc_probed_method ***page = &pages[method->number / PAGE_METHODS];
    if (!*page && !(*page = calloc(PAGE_METHODS, sizeof(struct jfrc_probed_method *))))
        return false;
    HASH_ADD_KEYPTR(hh, by_names, method->texts, key_bytes, method);
    if (!JFRC_HASH_ADDED(method->hh))
        return false;
    (*page)[method->number % PAGE_METHODS] = method;
    /* Release: pairs with the acquire in jfrc_probed_method(). */
    atomic_store_explicit(&last_number, method->number, memory_order_release);
    return true;
}

uint32_t jfrc_probed_method_number(const struct jfrc_text names[3])
{
    unsigned key_bytes = (unsigned)(names[0].length + names[1].length + names[2].length + 3);
    struct jfrc_probed_method *method = calloc(1, sizeof *method + key_bytes), *known;
    if (!method)
        return 0;
    for (size_t i = 0, at = 0; i < 3; at += names[i++].length + 1) {
        method->lengths[i] = (uint16_t)names[i].length;
        if (names[i].data)
            memcpy(method->texts + at, names[i].data, names[i].length);
    }
    jfrc_lock(&lock);
    HASH_FIND(hh, by_names, method->texts, key_bytes, known);
    bool is_added = !known && add(method, key_bytes);
    jfrc_unlock(&lock);
    if (is_added)
        return method->number;
    free(method);
    return known ? known->number : 0;
}

const struct jfrc_probed_method *jfrc_probed_method(uint32_t number)
{
    bool exists = number > 0 && number <= atomic_load_explicit(&last_number, memory_order_acquire);
    return exists ? pages[number / PAGE_METHODS][number % PAGE_METHODS] : NULL;
}
