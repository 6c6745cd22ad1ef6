/* A runtime with a fibre, on jfr_vm.h. It records into host.jfr. */
#include "events.h"
#include "jfr_vm.h"

int main(void)
{
    REQUIRE(jfr_vm_on_flight_recorder_option("repository=.,memorysize=1m") == JFRC_OK);
    REQUIRE(jfr_vm_on_start_flight_recording_option("filename=host.jfr,maxage=1h") == JFRC_OK);
    REQUIRE(jfr_vm_on_create_vm_1(false) == JFRC_OK && jfr_vm_on_create_vm_2() == JFRC_OK);
    REQUIRE(jfr_vm_on_create_vm_3() == JFRC_OK);
    REQUIRE(jfr_vm_is_enabled() && jfr_vm_is_recording() && !jfr_vm_is_disabled());
    prepare_events();

    struct jfr_vm_thread_info info = {sizeof info, "carrier", 7, "pool"};
    struct jfr_vm_thread *carrier = jfr_vm_on_thread_start(&info);
    info = (struct jfr_vm_thread_info){sizeof info, "fibre", 8, NULL};
    struct jfr_vm_thread *fibre = jfr_vm_on_java_thread_start(carrier, &info);
    REQUIRE(carrier && fibre);
    commit_ten(0);
    jfr_vm_on_set_current_thread(fibre);
    commit_ten(10);
    jfr_vm_exclude_thread(fibre);
    REQUIRE(jfr_vm_is_excluded(fibre) && !jfr_vm_is_excluded(carrier));
    commit_ten(90);
    jfr_vm_include_thread(fibre);
    jfr_vm_on_set_current_thread(NULL);
    jfr_vm_on_thread_exit(fibre);
    commit_ten(20);

    struct jfr_vm_method commit = {sizeof commit, "app/Order", "commit", "()V", 1};
    struct jfr_vm_method writer = {sizeof writer, "jdk/jfr/internal/event/EventWriter", "getEventWriter",
                                   "()Ljdk/jfr/internal/event/EventWriter;", 0};
    REQUIRE(jfr_vm_on_resolution(&commit, &writer));
    commit.is_generated = 0;
    REQUIRE(!jfr_vm_on_resolution(&commit, &writer));

    jfr_vm_on_unloading_classes();
    jfr_vm_on_vm_shutdown(false, false);
    REQUIRE(!jfr_vm_is_recording());
    return 0;
}
