/* The JVM's end of attach/wire.h: a thread for each client, which ends with its connection. */
#ifndef JFRC_AGENT_CLIENTS_H
#define JFRC_AGENT_CLIENTS_H

#include <jni.h>
#include <stdbool.h>

/* False if the client cannot be told anything; then the log says why, unless it has gone. */
bool jfrc_clients_connect(JavaVM *vm, const char *socket_path);

#endif
