#include "orchestrator/command.h"

/* clang-format off */
const struct command *const command_table[] = {
    &init_command,
    &run_command,
    &submit_command,
    &plan_command,
    &status_command,
    &wait_command,
    &logs_command,
    &report_command,
    &cancel_command,
    &generate_schema_command,
    &manifest_command,
    &map_command,
    &apply_command,
    &results_command,
    &retry_command,
    &summarize_command,
    &query_command,
    &serve_command,
    &doctor_command,
    &clean_command,
    &execute_command,
    &attempt_command,
    &sentinel_command,
    &reference_command,
    NULL,
};
/* clang-format on */
