#ifndef JFRC_NATIVES_TABLE_H
#define JFRC_NATIVES_TABLE_H

/* Our function for a native of jdk.jfr.internal.JVM, or NULL if we do not know it. */
void *jfrc_native_find(const char *name, const char *descriptor);

#endif
