/*
 * libarchive's zip reader names these of Nettle, whose licence puts conditions on static linking. It calls
 * them only with a passphrase, and jfrc never gives it one.
 */
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define NEVER_CALLED(name)   \
    void nettle_##name(void) \
    {                        \
        abort();             \
    }

NEVER_CALLED(aes128_encrypt)
NEVER_CALLED(aes128_set_encrypt_key)
NEVER_CALLED(aes192_encrypt)
NEVER_CALLED(aes192_set_encrypt_key)
NEVER_CALLED(aes256_encrypt)
NEVER_CALLED(aes256_set_encrypt_key)
NEVER_CALLED(hmac_sha1_digest)
NEVER_CALLED(hmac_sha1_set_key)
NEVER_CALLED(hmac_sha1_update)
NEVER_CALLED(pbkdf2_hmac_sha1)
