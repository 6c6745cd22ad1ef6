/* Hands the process's recordings over to a runtime that has a front end of its own. */
#ifndef JFRC_RUNTIME_CONTROLLER_H
#define JFRC_RUNTIME_CONTROLLER_H

#include "jfr/runtime/process.h"

/* For good. False if jfrc_start() has a recording running. */
bool jfrc_controller_install(const struct jfrc_controller *controller);

#endif
