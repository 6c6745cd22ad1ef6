/* Options wait here between the host's command line and the phase of start-up that acts on them. */
#ifndef JFRC_RUNTIME_START_UP_H
#define JFRC_RUNTIME_START_UP_H

#include "jfr/runtime/options.h"
#include "jfr/runtime/recording.h"

/*
 * Parses `text` and queues it. `jdk_feature` is 0 without a Java front end. `uses` has a bit for each
 * jfrc_option_use that is allowed. `peek`, unless NULL, is shown the options, and may refuse them.
 */
enum jfrc_status jfrc_start_up_add_options(const char *text, int jdk_feature, unsigned uses,
                                           bool (*peek)(const struct jfrc_options *options));

/* For a host that stands aside: gives each list of options away, and forgets it. True if every `run` was. */
bool jfrc_start_up_pass_options(bool (*run)(const struct jfrc_options *options, void *context),
                                void *context);

/* The three phases of jfr_vm.h. */
void jfrc_start_up_begin(bool disabled);
enum jfrc_status jfrc_start_up_create_recorder(void);
enum jfrc_status jfrc_start_up_finish(const struct jfrc_companion *companion);

#endif
