#include "jfr/runtime/controller.h"

#include "jfr/runtime/periodic.h"
#include "jfr/runtime/session.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/types.h"

bool jfrc_controller_install(const struct jfrc_controller *controller)
{
    if (!jfrc_session_retire())
        return false;
    jfrc_process_set_controller(controller);
    jfrc_types_unbind();
    jfrc_threads_ask_again();
    jfrc_periodic_allow(true);
    return true;
}
