/* The agent's masking of secrets, for those who rewrite recordings. */
#include "jfr/emit/secrets.h"
#include "jfrcore_reader.h"

char *jfrc_mask_secrets(const char *key, const char *text)
{
    return jfrc_secrets_mask_value(key, text);
}
