/* What differs between processors. Each folder has the same names. */
#ifndef JFRC_OS_CPU_H
#define JFRC_OS_CPU_H

#if defined(__x86_64__)
#include "os/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "os/aarch64/cpu.h"
#else
#include "os/generic/cpu.h"
#endif

#endif
