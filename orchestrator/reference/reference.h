/* Man pages and shell completion, drawn from the tables of commands and options. The build writes
 * them with the hidden command `fairway reference`. */
#pragma once

#include "orchestrator/command.h"

/* Each appends a file's text. */
void manual_put_overview(struct buffer *out);
void manual_put_command(struct buffer *out, const struct command *command);
void completion_put_bash(struct buffer *out);
void completion_put_zsh(struct buffer *out);
