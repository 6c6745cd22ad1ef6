/* Getting libjfrcore into the JVM, and a connection to it. */
#ifndef JFRC_ATTACH_LIBRARY_H
#define JFRC_ATTACH_LIBRARY_H

#include "attach/target.h"

/* The JVM's attach listener must run. Returns the socket; or -1, and sets the thread's last error. */
int jfrc_library_connect(struct jfrc_target *target);

#endif
