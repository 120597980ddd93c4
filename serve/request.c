#include "serve/request.h"

#include <fnmatch.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>

#include "core/base/suggest.h"
#include "core/map/apply_call.h"

enum { ROWS = 1, GROUPS = 2, INDEX = 4, TABLE = 8, ONCE = 16, ALL = 31 };
enum { WITH_INPUT = ROWS | GROUPS | TABLE, MAX_KEYS = 256, MAX_NAME_BYTES = 4096 };

const char *const result_media_types[] = {"application/json", "application/xml", "image/png"};
static const char *const format_names[] = {"json", "xml", "png"};

static const struct endpoint {
    const char *name, *mode;
    unsigned bit;
} endpoints[] = {
    {"row-apply", "rows", ROWS},     {"group-apply", "groups", GROUPS},
    {"index-apply", "index", INDEX}, {"table-apply", "table", TABLE},
    {"do-eval", "once", ONCE},
};

/* Each of these returns a new reference to what apply is to get, or NULL for a wrong value. */

static json_t *take_flag(json_t *value)
{
    return json_is_boolean(value) ? json_incref(value) : NULL;
}

static json_t *take_count(json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0 ? json_incref(value) : NULL;
}

static json_t *take_name(json_t *value)
{
    size_t size = json_string_length(value);
    return size && size <= MAX_NAME_BYTES ? json_incref(value) : NULL;
}

static json_t *take_object(json_t *value)
{
    json_t *object =
        json_is_string(value) ? json_loads(json_string_value(value), 0, NULL) : json_incref(value);
    if (json_is_object(object))
        return object;
    json_decref(object);
    return NULL;
}

static json_t *names_split(const char *text)
{
    json_t *names = json_array();
    for (const char *end = text; *end && json_array_size(names) <= MAX_KEYS; text = end + 1) {
        text += strspn(text, " ");
        end = strchrnul(text, ',');
        size_t size = (size_t)(end - text);
        while (size && text[size - 1] == ' ')
            size--;
        json_array_append_new(names, json_stringn(text, size));
    }
    return names;
}

static json_t *take_columns(json_t *value)
{
    json_t *given =
        json_is_string(value) ? names_split(json_string_value(value)) : json_incref(value);
    size_t count = json_array_size(given);
    json_t *names = count && count <= MAX_KEYS ? json_array() : NULL;
    for (size_t i = 0; names && i < count; i++) {
        if (json_array_append_new(names, take_name(json_array_get(given, i))) < 0) {
            json_decref(names);
            names = NULL;
        }
    }
    json_decref(given);
    return names;
}

#define FLAG take_flag, "true or false"
#define COUNT take_count, "a whole number, 0 or more"
#define NAME take_name, "a name"
#define COLUMNS take_columns, "column names, in a list or with commas between them"

/* A later row overrides an earlier one with the same option. */
static const struct field_rule {
    const char *name;
    json_t *(*take)(json_t *value);
    const char *expected;
    const char *option;           /* NULL for a field that is the server's own */
    unsigned taken_by, needed_by; /* endpoints */
} rules[] = {
    {"input", NAME, "table", WITH_INPUT, WITH_INPUT},
    {"rows", COUNT, "rows", ROWS, 0},
    {"groupBy", COLUMNS, "by", GROUPS, GROUPS},
    {"orderBy", COLUMNS, "order-by", GROUPS, 0},
    {"times", COUNT, "times", INDEX, INDEX},
    {"parameters", take_object, "an object, or the JSON text of one", "params", ALL, 0},
    {"parallelFlag", FLAG, "parallel", ALL, 0},
    {"parallel", COUNT, "parallel", ALL, 0},
    {"service", NAME, "service", ALL, 0},
    {"format", NAME, NULL, ALL, 0},
    {"asyncFlag", FLAG, NULL, ALL, 0},
    {"graphicsFlag", FLAG, NULL, ALL, 0},
    {"timeout", COUNT, NULL, ALL, 0},
};

const struct endpoint *endpoint_find(struct bytes name)
{
    for (size_t i = 0; i < COUNT_OF(endpoints); i++)
        if (bytes_equal(name, bytes_of(endpoints[i].name)))
            return &endpoints[i];
    return NULL;
}

static bool is_of_type(const char *path, mode_t type)
{
    struct stat info;
    return lstat(path, &info) == 0 && (info.st_mode & S_IFMT) == type;
}

/* The file's name picks the function too. Were the client to pick, it could call whatever the file
 * imports. */
json_t *function_find(const struct config *project, const char *name, struct error *err)
{
    char *folder = string_format("%s/functions", project->project_dir);
    char *file = string_format("%s/%s.py", folder, name);
    bool is_offered = strlen(name) < NAME_MAX &&
                      fnmatch("[A-Za-z]*([A-Za-z0-9_])", name, FNM_EXTMATCH) == 0 &&
                      is_of_type(folder, S_IFDIR) && is_of_type(file, S_IFREG);
    free(folder);
    free(file);
    if (is_offered)
        return json_sprintf("functions/%s.py:%s", name, name);
    error_set(err, ERROR_USAGE, "there is no function %s", quoted_text(bytes_of(name)).text);
    error_hint(err, "define NAME in functions/NAME.py; links are not followed");
    return NULL;
}

static int field_check_known(const struct endpoint *endpoint, const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct field_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!(rule->taken_by & endpoint->bit))
            continue;
        if (strcmp(name, rule->name) == 0)
            return 0;
        suggestion_offer(&suggestion, rule->name);
    }
    error_set(err, ERROR_USAGE, "%s takes no %s", endpoint->name, quoted_text(bytes_of(name)).text);
    return suggestion_is_close(&suggestion)
               ? error_hint(err, "did you mean %s?", suggestion.nearest)
               : -1;
}

static int field_take(struct request *request, const struct endpoint *endpoint,
                      const struct field_rule *rule, json_t *value, struct error *err)
{
    if (!value || json_is_null(value))
        return rule->needed_by & endpoint->bit
                   ? error_set(err, ERROR_USAGE, "%s needs %s", endpoint->name, rule->name)
                   : 0;
    json_t *taken = rule->take(value);
    if (!taken)
        return error_set(err, ERROR_USAGE, "%s must be %s", rule->name, rule->expected);
    if (rule->option)
        json_object_set(request->options, rule->option, taken);
    json_decref(taken);
    return 0;
}

/* The config is read anew, so that the server need not restart for a new table. */
static int table_check(const struct config *project, const char *name, struct error *err)
{
    if (apply_names_file(name))
        return error_set(err, ERROR_USAGE, "input must be a table of the project, not a file");
    if (!project->path)
        return error_set(err, ERROR_USAGE, "the project has no config, and so no tables");
    struct config *config = config_load(project->path, NEED_TABLES, err);
    int result = config && config_find_table(config, name, err) ? 0 : -1;
    config_destroy(config);
    return result;
}

static int format_choose(struct request *request, const char *name, const char *accept,
                         struct error *err)
{
    for (enum result_format format = 0; format < RESULT_FORMAT_COUNT; format++) {
        if (name ? strcasecmp(name, format_names[format]) == 0
                 : accept && strcasestr(accept, result_media_types[format])) {
            request->format = format;
            return 0;
        }
    }
    return name ? error_set(err, ERROR_USAGE, "format must be json, xml or png") : 0;
}

static int fields_take(struct request *request, const struct endpoint *endpoint, json_t *fields,
                       const char *accept, struct error *err)
{
    for (void *at = json_object_iter(fields); at; at = json_object_iter_next(fields, at))
        TRY(field_check_known(endpoint, json_object_iter_key(at), err));
    for (const struct field_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        TRY(field_take(request, endpoint, rule, json_object_get(fields, rule->name), err));
    TRY(format_choose(request, json_string_value(json_object_get(fields, "format")), accept, err));
    request->is_async = json_is_true(json_object_get(fields, "asyncFlag"));
    request->timeout = json_number_value(json_object_get(fields, "timeout"));
    request->wants_figures =
        request->format == RESULT_PNG || json_is_true(json_object_get(fields, "graphicsFlag"));
    if (request->wants_figures && request->format == RESULT_XML)
        return error_set(err, ERROR_USAGE, "figures come in JSON or as PNG, not in XML");
    json_object_set_new(request->options, "format",
                        json_string(request->format == RESULT_XML ? "xml" : "json"));
    return 0;
}

int request_parse(struct request *request, const struct config *project,
                  const struct endpoint *endpoint, struct bytes body, const char *accept,
                  struct error *err)
{
    *request = (struct request){endpoint->mode, .options = json_pack("{sb}", "parallel", false)};
    if (project->path)
        json_object_set_new(request->options, "config", json_string_nocheck(project->path));
    json_error_t mistake;
    json_t *fields = body.size ? json_loadb(body.data, body.size, JSON_REJECT_DUPLICATES, &mistake)
                               : json_object();
    int result = json_is_object(fields)
                     ? fields_take(request, endpoint, fields, accept, err)
                     : error_set(err, ERROR_USAGE, "the body must be a JSON object: %s",
                                 fields ? "this is an array" : mistake.text);
    json_decref(fields);
    const char *table = json_string_value(json_object_get(request->options, "table"));
    return result == 0 && table ? table_check(project, table, err) : result;
}

void request_release(struct request *request)
{
    json_decref(request->options);
}
