#include "command.h"

static int run(int argc, char **argv)
{
    next_option(argc, argv);
    usage_error("this command is not built yet");
}

const struct command probes_command = {
    "probes", "Not built yet", "", "", ":h", (const struct option[]){{"help", 0, 0, 'h'}, {0}}, run};
