#include "orchestrator/reference/reference.h"

#include "core/base/file.h"

/* Writes and empties `text`. */
static int text_save(const char *path, struct buffer *text, struct error *err)
{
    char *folder = path_parent(path);
    bool failed =
        folder_create(folder, err) < 0 || file_replace(path, buffer_bytes(text), false, err) < 0;
    free(folder);
    text->size = 0;
    return failed ? -1 : 0;
}

static int files_write(const char *share, struct buffer *text, struct arena *arena,
                       struct error *err)
{
    static const struct {
        const char *path;
        void (*put)(struct buffer *out);
    } files[] = {{"man/man1/fairway.1", manual_put_overview},
                 {"bash-completion/completions/fairway", completion_put_bash},
                 {"zsh/site-functions/_fairway", completion_put_zsh}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        files[i].put(text);
        TRY(text_save(arena_format(arena, "%s/%s", share, files[i].path), text, err));
    }
    for (const struct command *const *command = command_table; *command; command++) {
        if (!(*command)->summary)
            continue;
        manual_put_command(text, *command);
        TRY(text_save(arena_format(arena, "%s/man/man1/fairway-%s.1", share, (*command)->name),
                      text, err));
    }
    return 0;
}

static int reference_run(const struct options *options, struct error *err)
{
    struct buffer text = {0};
    struct arena arena = {0};
    int result = files_write(option_operand(options, 0), &text, &arena, err);
    arena_release(&arena);
    buffer_release(&text);
    return result;
}

const struct command reference_command = {
    .name = "reference",
    .operands = "FOLDER",
    .min_operands = 1,
    .max_operands = 1,
    .description = "Writes the man pages and the shells' completion below FOLDER, laid out as in "
                   "an installation's share/. The build calls it.",
    .run = reference_run,
};
