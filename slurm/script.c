#include "slurm/script.h"

#include <inttypes.h>

#include "core/base/memory.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
#define LOG_FOLDER "/logs/slurm"
#define LOG_PREFIX "fairway"

extern const char job_script_template[];

/* sbatch options that would undo what fairway has checked, or make it lose sight of the job. */
static const struct {
    const char *name;
    char letter;
    const char *instead; /* NULL where there is no other way */
} reserved_options[] = {
    {"nodes", 'N', "--slurm-nodes"},
    {"cpus-per-task", 'c', "--slurm-cpus"},
    {"mem", 0, "--slurm-mem"},
    {"mem-per-cpu", 0, "--mem-per-cpu"},
    {"time", 't', "--slurm-time"},
    {"partition", 'p', "--partition"},
    {"wait", 'W', "--wait"},
    {"array", 'a', NULL},
    {"chdir", 'D', NULL},
    {"clusters", 'M', NULL},
    {"output", 'o', NULL},
    {"test-only", 0, "--dry-run"},
    {"wrap", 0, NULL},
};

static bool text_is_plain(const char *text)
{
    return *text && !text[strspn(text, PLAIN_CHARACTERS)];
}

/* Appends `text`, with `escape` before each of the characters in `special`. */
static void escaped_append(struct buffer *out, const char *text, const char *special,
                           const char *escape)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            buffer_format(out, "%s", escape);
        buffer_append_byte(out, *text);
    }
}

static void shell_word_append(struct buffer *out, const char *word)
{
    const char *quote = text_is_plain(word) ? "" : "'";
    buffer_format(out, "%s", quote);
    escaped_append(out, word, "'", "'\\'");
    buffer_format(out, "%s", quote);
}

/* sbatch is no shell: it expands nothing, but it has quotes, backslashes and # comments. */
static void directive_value_append(struct buffer *out, const char *value)
{
    const char *quote = text_is_plain(value) ? "" : "\"";
    buffer_format(out, "%s", quote);
    escaped_append(out, value, "\"\\", "\\");
    buffer_format(out, "%s", quote);
}

/* Leaves out an option whose value is NULL. */
static void directive_append(struct buffer *out, const char *option, const char *value)
{
    if (!value)
        return;
    buffer_format(out, "#SBATCH --%s=", option);
    directive_value_append(out, value);
    buffer_append_byte(out, '\n');
}

static int line_check(const char *what, const char *text, struct error *err)
{
    if (!strpbrk(text, "\r\n"))
        return 0;
    return error_set(err, ERROR_USAGE, "%s %s holds a line break, which sbatch cannot take", what,
                     quoted_text(bytes_of(text)).text);
}

static int option_check(const char *option, size_t name_size, struct error *err)
{
    TRY(line_check("the sbatch option", option, err));
    if (option[0] != '-' || name_size < 2) {
        error_set(err, ERROR_USAGE, "%s is not an sbatch option",
                  quoted_text(bytes_of(option)).text);
        return error_hint(err, "write each as --slurm-arg=--NAME=VALUE");
    }
    struct bytes name = {option + 2, name_size - 2};
    for (size_t i = 0; i < COUNT_OF(reserved_options); i++) {
        if (option[1] == '-' ? !bytes_equal(name, bytes_of(reserved_options[i].name))
                             : option[1] != reserved_options[i].letter)
            continue;
        error_set(err, ERROR_USAGE, "the sbatch option --%s cannot be passed on",
                  reserved_options[i].name);
        if (reserved_options[i].instead)
            return error_hint(err, "use fairway's own %s", reserved_options[i].instead);
        return error_hint(err, "add it to the script from `fairway submit --dry-run`, and hand "
                               "that to sbatch");
    }
    return 0;
}

/* Takes "--name", "--name=value", "--name value" and "-x value". */
static int extra_option_append(struct buffer *out, const char *option, struct error *err)
{
    size_t name_size = strspn(option, "-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    TRY(option_check(option, name_size, err));
    const char *value = option + name_size;
    buffer_format(out, "#SBATCH %.*s", (int)name_size, option);
    if (*value == '=' || *value == ' ') {
        buffer_append_byte(out, option[1] == '-' ? '=' : *value);
        value++;
    }
    if (option[name_size])
        directive_value_append(out, value);
    buffer_append_byte(out, '\n');
    return 0;
}

/* Slurm fills in no pattern in a path with a backslash, so there all jobs share one file. */
static bool log_is_shared(const char *project_dir)
{
    return strchr(project_dir, '\\') != NULL;
}

char *job_log_folder(const char *project_dir)
{
    return string_format("%s" LOG_FOLDER, project_dir);
}

char *job_log_path(const char *project_dir, uint32_t job_id)
{
    if (log_is_shared(project_dir))
        return string_format("%s" LOG_FOLDER "/" LOG_PREFIX ".out", project_dir);
    return string_format("%s" LOG_FOLDER "/" LOG_PREFIX "-%" PRIu32 ".out", project_dir, job_id);
}

/* Absolute, since Slurm would read a % in the working folder's name as a pattern too. */
static void output_append(struct buffer *out, const char *project_dir)
{
    bool shared = log_is_shared(project_dir);
    const char *special = shared ? "\\" : "%";
    struct buffer pattern = {0};
    escaped_append(&pattern, project_dir, special, special);
    buffer_format(&pattern, LOG_FOLDER "/" LOG_PREFIX "%s.out", shared ? "" : "-%j");
    directive_append(out, "output", buffer_string(&pattern));
    buffer_release(&pattern);
}

static void size_append(struct buffer *out, const struct job_shape *shape)
{
    const char *const options[SIZE_COUNT] = {
        "nodes", "cpus-per-task", shape->memory_is_per_cpu ? "mem-per-cpu" : "mem", "time"};
    for (enum size_kind kind = 0; kind < SIZE_COUNT; kind++) {
        directive_append(out, options[kind], amount_text(kind, shape->amounts[kind]).text);
        if (kind == SIZE_NODES)
            directive_append(out, "ntasks-per-node", "1");
    }
}

static int directives_append(struct buffer *out, const struct job_script *script, struct error *err)
{
    const struct settings *settings = script->settings;
    TRY(line_check("the name", script->name, err));
    TRY(line_check("the project's folder", script->project_dir, err));
    directive_append(out, "job-name", script->name);
    size_append(out, &script->size->shape);
    directive_append(out, "partition", settings->partition.text);
    directive_append(out, "account", settings->account.text);
    directive_append(out, "qos", settings->qos.text);
    directive_append(out, "chdir", script->project_dir);
    output_append(out, script->project_dir);
    directive_append(out, "open-mode", "append");
    buffer_format(out, "#SBATCH --%srequeue\n#SBATCH --no-kill\n",
                  setting_or(settings->max_requeues, DEFAULT_MAX_REQUEUES) ? "" : "no-");
    buffer_format(out, "#SBATCH --signal=B:USR1@%" PRIu64 "\n",
                  time_limit_margin(script->size->shape.amounts[SIZE_TIME]));
    for (size_t i = 0; i < settings->sbatch_args.count; i++)
        TRY(extra_option_append(out, settings->sbatch_args.items[i], err));
    return 0;
}

static void setup_append(struct buffer *out, struct string_list lines)
{
    if (lines.count == 0)
        return;
    buffer_format(out, "\nset -e # a setup line that fails ends the job\n");
    for (size_t i = 0; i < lines.count; i++)
        buffer_format(out, "%s\n", lines.items[i]);
}

static void command_append(struct buffer *out, const struct job_script *script)
{
    if (strcmp(script->folder, script->project_dir) != 0) {
        buffer_format(out, "cd ");
        shell_word_append(out, script->folder);
        buffer_format(out, " || exit\n");
    }
    buffer_format(out, "exec \"$fairway\"");
    for (size_t i = 0; i < script->arguments.count; i++) {
        buffer_append_byte(out, ' ');
        shell_word_append(out, script->arguments.items[i]);
    }
}

/* Appends the template up to `marker`, and returns what follows the marker. */
static const char *template_advance(struct buffer *out, const char *rest, const char *marker)
{
    const char *at = strstr(rest, marker);
    buffer_append(out, rest, (size_t)(at - rest));
    return at + strlen(marker);
}

int job_script_write(const struct job_script *script, struct buffer *out, struct error *err)
{
    const char *rest = template_advance(out, job_script_template, "@DIRECTIVES@\n");
    TRY(directives_append(out, script, err));
    rest = template_advance(out, rest, "@SETUP@");
    setup_append(out, script->settings->setup);
    rest = template_advance(out, rest, "@PROGRAM@");
    shell_word_append(out, script->program);
    rest = template_advance(out, rest, "@COMMAND@");
    command_append(out, script);
    buffer_format(out, "%s", rest);
    return 0;
}
