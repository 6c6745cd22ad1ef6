/*
 * A release is compiled against glibc 2.17 and runs on musl too. Every file of it gets this header first. It
 * declares what that glibc lacks, and this folder defines all that either lacks, hidden from the application.
 * scripts/release checks that nothing else is asked of them.
 */
#ifndef JFRC_OS_PORTABLE_LIBC_H
#define JFRC_OS_PORTABLE_LIBC_H

/* These expand to glibc's private functions. */
#define __NO_STRING_INLINES

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>

#undef isfinite
#undef isinf
#undef isnan
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf_sign
#define isnan __builtin_isnan

#if !__GLIBC_PREREQ(2, 30)
#include <linux/memfd.h>

int memfd_create(const char *name, unsigned flags);
pid_t gettid(void);
int tgkill(pid_t process, pid_t thread, int signal);
ssize_t getdents64(int fd, void *buffer, size_t size);
void *reallocarray(void *memory, size_t count, size_t size);
int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline);
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
                           const struct timespec *deadline);
int pthread_mutex_clocklock(pthread_mutex_t *lock, clockid_t clock, const struct timespec *deadline);

#define SYS_pidfd_send_signal 424
#define SYS_close_range 436
#define MADV_WIPEONFORK 18
#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#define CLOSE_RANGE_UNSHARE 2U
#ifndef O_TMPFILE
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif
#endif

ssize_t getrandom(void *buffer, size_t size, unsigned flags);

/* musl's threads have 128 KiB of stack unless they ask for more. */
int jfrc_portable_create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                                void *context);
#define pthread_create jfrc_portable_create_thread

/* These would link, and mean something else to musl. */
#undef PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP
#undef PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP
#pragma GCC poison strerror_r

#endif
