#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/file.h"
#include "orchestrator/command.h"

extern const char template_config[], template_visits_ct[], template_visits_ny[];

static const struct {
    const char *path, *text;
} templates[] = {
    {"config/fairway.yaml", template_config},
    {"data/raw/visits_CT_2023.csv", template_visits_ct},
    {"data/raw/visits_NY_2024.csv", template_visits_ny},
};

static int check_absent(const char *path, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0;
    error_set(err, ERROR_USAGE, "%s already exists, and init overwrites nothing", path);
    return error_hint(err, "name a new folder: fairway init DIR");
}

static int template_write(const char *path, const char *text, struct error *err)
{
    struct file file = {0};
    char *folder = path_parent(path);
    int status = -1;
    if (folder_create(folder, err) == 0 &&
        file_open(&file, path, O_WRONLY | O_CREAT | O_EXCL, err) == 0 &&
        file_write(&file, bytes_of(text), err) == 0)
        status = file_finish(&file, err);
    file_close(&file);
    free(folder);
    return status;
}

static int project_create(const char *folder, struct arena *arena, struct error *err)
{
    /* A config at the top would be found in place of the new one. */
    TRY(check_absent(arena_format(arena, "%s/fairway.yaml", folder), err));
    const char *paths[COUNT_OF(templates)];
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        paths[i] = arena_format(arena, "%s/%s", folder, templates[i].path);
        TRY(check_absent(paths[i], err));
    }
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        TRY(template_write(paths[i], templates[i].text, err));
        puts(path_within(paths[i], "."));
    }
    return 0;
}

static int init_run(const struct options *options, struct error *err)
{
    const char *folder = option_operand(options, 0);
    if (folder && !*folder)
        return error_set(err, ERROR_USAGE, "the folder's name is empty");
    struct arena arena = {0};
    int status = project_create(folder ? folder : ".", &arena, err);
    arena_release(&arena);
    if (status == 0)
        message_print("the project is ready: try `fairway run` in %s",
                      folder ? folder : "this folder");
    return status;
}

const struct command init_command = {
    .name = "init",
    .operands = "[DIR]",
    .max_operands = 1,
    .summary = "make a project that runs as it is",
    .description = "Writes config/fairway.yaml and a little sample data into DIR, or into the "
                   "current folder. It never overwrites a file.",
    .examples = (const struct example[]){{"init clinic", "start a project in a new folder"}, {0}},
    .run = init_run,
};
