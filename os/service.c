#include "os/service.h"

#include "os/lock.h"
#include "os/thread.h"
#include "os/time.h"

static bool goes_on(struct jfrc_service *service)
{
    jfrc_lock(&service->lock);
    bool is_wanted = service->is_running = service->is_wanted;
    jfrc_unlock(&service->lock);
    return is_wanted;
}

static void *run(void *context)
{
    struct jfrc_service *service = context;
    while (goes_on(service)) {
        struct timespec deadline = jfrc_timespec_of(service->work());
        sem_clockwait(&service->bell, CLOCK_MONOTONIC, &deadline);
    }
    return NULL;
}

bool jfrc_service_start(struct jfrc_service *service)
{
    jfrc_lock(&service->lock);
    service->is_wanted = true;
    if (!service->has_bell)
        service->has_bell = sem_init(&service->bell, 0, 0) == 0;
    if (!service->is_running && jfrc_start_thread(NULL, service->name, run, service) == 0)
        service->is_running = true;
    bool is_running = service->is_running;
    jfrc_unlock(&service->lock);
    return is_running;
}

void jfrc_service_stop(struct jfrc_service *service)
{
    jfrc_lock(&service->lock);
    service->is_wanted = false;
    jfrc_unlock(&service->lock);
    jfrc_service_wake(service);
}

bool jfrc_service_is_wanted(struct jfrc_service *service)
{
    jfrc_lock(&service->lock);
    bool is_wanted = service->is_wanted;
    jfrc_unlock(&service->lock);
    return is_wanted;
}

void jfrc_service_wake(struct jfrc_service *service)
{
    if (service->has_bell)
        sem_post(&service->bell);
}

void jfrc_service_forget(struct jfrc_service *service)
{
    *service = (struct jfrc_service)JFRC_SERVICE(service->name, service->work);
}
