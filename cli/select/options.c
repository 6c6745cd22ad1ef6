/* A selection's parts as the options of a command. */
#include "command.h"
#include "select/selection.h"

bool selection_option(struct selection *selection, int option)
{
    static const struct option options[] = {
        SELECTION_OPTIONS, BY_OPTION, {"event", required_argument, NULL, SELECT_SUBJECT}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (options[i].val != option)
            continue;
        static struct buffer error;
        if (!selection_set(selection, (enum selection_part)option, optarg, &error))
            usage_error("--%s: %s", options[i].name, buffer_text(&error));
        return true;
    }
    return false;
}
