/* What a VM with a recorder does to event classes at load, for VMs that have none. */
#ifndef JFRC_CLASSFILE_EVENT_CLASS_H
#define JFRC_CLASSFILE_EVENT_CLASS_H

#include "jni/classfile/classfile.h"
#include "jni/jdk/jdk.h"

/* Lets subclasses of jdk.jfr.Event, which `file` is, override its methods. */
void jfrc_event_class_open_root(struct jfrc_classfile *file);

/* The value of the class's own @Registered, or `inherited` if it has none. */
bool jfrc_event_class_is_registered(const struct jfrc_classfile *file, bool inherited);

enum jfrc_event_origin {
    JFRC_EVENT_REGISTERED, /* its initialiser registers it */
    JFRC_EVENT_UNREGISTERED,
    JFRC_EVENT_IN_JAVA_BASE, /* which cannot refer to jdk.jfr */
};

/*
 * Gives a concrete event class the fields and the empty methods that the front end later fills in.
 * If the class declares one of them itself, changes nothing and returns its name; else NULL.
 */
const char *jfrc_event_class_extend(struct jfrc_classfile *file, const struct jfrc_jdk *jdk,
                                    enum jfrc_event_origin origin);

#endif
