#include "orchestrator/command.h"

/* clang-format off */
const struct command *const command_table[] = {
    &init_command,
    NULL,
};
/* clang-format on */
