/* The options that sql, view, report and export share. */
#ifndef JFRC_CLI_SQL_OPTIONS_H
#define JFRC_CLI_SQL_OPTIONS_H

#include "command.h"
#include "sql/engine/database.h"
#include "sql/results/layouts.h"

#define DATASET_HELP                                                                   \
    "  --host NAME        the host of all the recordings; by default each one's own\n" \
    "                     HOSTNAME, if it was in the JVM's environment\n" SELECTION_HELP

#define LAYOUT_HELP                    \
    "  --csv              write CSV\n" \
    "  --json             write a JSON array, with an object for each row\n"

/* clang-format off */
#define DATASET_OPTIONS {"host", required_argument, NULL, 'H'}, SELECTION_OPTIONS, {"help", no_argument, NULL, 'h'}
#define LAYOUT_OPTIONS {"csv", no_argument, NULL, 'c'}, {"json", no_argument, NULL, 'j'}
/* clang-format on */

/* Each returns false if the option is not one of its own. */
bool take_dataset_option(struct dataset *dataset, int option);
bool take_layout_option(struct listing *listing, int option);

#endif
