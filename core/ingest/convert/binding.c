#include "core/ingest/convert/binding.h"

struct binding *binding_create(const struct table_config *table, struct shape *shape,
                               struct error *err)
{
    struct constants *constants = constants_create(table, err);
    if (!constants)
        return NULL;
    struct binding *binding = memory_new(1, sizeof *binding);
    binding->table = table;
    binding->shape = shape;
    binding->constants = constants;
    binding->fed = memory_new(shape->schema.count, sizeof *binding->fed);
    return binding;
}

void binding_destroy(struct binding *binding)
{
    if (!binding)
        return;
    constants_destroy(binding->constants);
    census_release(&binding->found);
    buffer_release(&binding->names);
    buffer_release(&binding->last_names);
    free(binding->bound);
    free(binding->fed);
    free(binding->constant_positions);
    free(binding);
}

static const char *renamed(const struct table_config *table, const char *name)
{
    for (size_t i = 0; i < table->rename.count; i++) {
        if (name_matches(table->rename.items[i].key, name))
            return table->rename.items[i].value;
    }
    return name;
}

static bool is_undeclared(const struct binding *binding, uint32_t target)
{
    const struct table_config *table = binding->table;
    return table->declared.count && !table->fixed.column_count &&
           (target == INTERNER_ABSENT || !binding->shape->readings[target].declared);
}

static uint32_t bind(struct binding *binding, const char *name, bool from_name)
{
    uint32_t at = census_add(&binding->found, (struct census_column){name, .from_name = from_name});
    uint32_t target = census_find(&binding->shape->columns, name);
    binding->bound[at] = (struct bound_column){.target = target, .is_constant = from_name};
    if (target == INTERNER_ABSENT)
        binding->has_new_columns = true;
    else
        binding->fed[target] = true;
    return at;
}

static int bind_text(struct binding *binding, const char *const *names, struct error *err)
{
    for (size_t i = 0; i < binding->text_count; i++) {
        const char *name = renamed(binding->table, names[i]);
        uint32_t at = bind(binding, name, false);
        if (at != i) {
            error_set(err, ERROR_DATA, "rename makes both \"%s\" and \"%s\" the column \"%s\"",
                      names[at], names[i], name);
            return error_hint(err, "give them different names under rename");
        }
    }
    return 0;
}

static int check_declared(const struct binding *binding, struct error *err)
{
    for (size_t i = 0; i < binding->text_count; i++) {
        if (!binding->bound[i].is_constant && is_undeclared(binding, binding->bound[i].target)) {
            error_set(err, ERROR_DATA, "column %s is not in the table's schema",
                      quoted_text(bytes_of(binding->found.columns[i].name)).text);
            if (i == 0)
                return error_hint(err, "add it to the schema, or map it to a declared name under "
                                       "rename; if the file has no header line, set "
                                       "read_options.header: false");
            return error_hint(err, "add it to the schema, or map it to a declared name under "
                                   "rename; `fairway generate-schema` lists every column");
        }
    }
    return 0;
}

static int rebind(struct binding *binding, const char *const *names,
                  const struct constant *constants, size_t constant_count, struct error *err)
{
    binding->bound =
        memory_resize(binding->bound, binding->text_count + constant_count, sizeof *binding->bound);
    binding->constant_positions =
        memory_resize(binding->constant_positions, constant_count, sizeof(uint32_t));
    binding->has_new_columns = false;
    memset(binding->fed, 0, binding->shape->schema.count * sizeof *binding->fed);
    census_release(&binding->found);
    binding->count = 0;
    TRY(bind_text(binding, names, err));
    for (size_t i = 0; i < constant_count; i++)
        binding->constant_positions[i] = bind(binding, constants[i].name, true);
    binding->count = census_count(&binding->found);
    return check_declared(binding, err);
}

static bool same_value(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static int set_constants(struct binding *binding, const struct constant *constants, size_t count,
                         struct error *err)
{
    for (size_t i = 0; i < count; i++)
        binding->bound[binding->constant_positions[i]].constant = constants[i].value;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = binding->constant_positions[i];
        if (!same_value(binding->bound[at].constant, constants[i].value)) {
            error_set(err, ERROR_DATA,
                      "the file's name, its folders and the table's metadata "
                      "give column \"%s\" different values",
                      constants[i].name);
            return error_hint(err, "use another name in naming_pattern or metadata");
        }
        if (!binding_reading(binding, at)->declared)
            binding->found.columns[at].seen = evidence_of_text();
    }
    return 0;
}

int binding_start(struct binding *binding, const struct input_reader *reader, const char *path,
                  const char *member, struct error *err)
{
    const struct constant *constants = NULL;
    size_t constant_count = 0;
    TRY(constants_find(binding->constants, path, member, &constants, &constant_count, err));
    const char *const *names = input_reader_names(reader, &binding->text_count);

    /* Thousands of small files mostly have the same names, so they are matched once. */
    binding->names.size = 0;
    wire_put(&binding->names, binding->text_count);
    for (size_t i = 0; i < binding->text_count; i++)
        wire_put_string(&binding->names, names[i]);
    for (size_t i = 0; i < constant_count; i++)
        wire_put_string(&binding->names, constants[i].name);
    if (!bytes_equal(buffer_bytes(&binding->names), buffer_bytes(&binding->last_names))) {
        binding->last_names.size = 0;
        TRY(rebind(binding, names, constants, constant_count, err));
        buffer_append(&binding->last_names, binding->names.data, binding->names.size);
    }
    const struct type *types = input_reader_types(reader);
    for (size_t i = 0; i < binding->count; i++) {
        bool is_typed = types && !binding->bound[i].is_constant;
        binding->found.columns[i].seen = binding->bound[i].forms = 0;
        binding->found.columns[i].typing = is_typed ? typing_of(types[i]) : (struct typing){0};
    }
    return set_constants(binding, constants, constant_count, err);
}

int binding_follow(struct binding *binding, const struct input_reader *reader, const char *path,
                   const char *member, struct error *err)
{
    size_t known = binding->text_count, count = 0;
    input_reader_names(reader, &count);
    if (count == known)
        return 0;
    evidence *seen = memory_new(known, sizeof *seen);
    for (size_t i = 0; i < known; i++)
        seen[i] = binding->found.columns[i].seen;
    int result = binding_start(binding, reader, path, member, err);
    for (size_t i = 0; result == 0 && i < known; i++)
        binding->found.columns[i].seen = seen[i];
    free(seen);
    return result;
}

const struct reading *binding_reading(const struct binding *binding, size_t column)
{
    static const struct reading inferred = {0};
    uint32_t target = binding->bound[column].target;
    return target == INTERNER_ABSENT ? &inferred : &binding->shape->readings[target];
}

void binding_note_strings(struct binding *binding, size_t column)
{
    evidence *seen = &binding->found.columns[column].seen;
    if (!binding_reading(binding, column)->declared)
        *seen = evidence_merge(*seen, evidence_of_string());
}

void binding_put_evidence(const struct binding *binding, struct buffer *out)
{
    census_put(out, binding->found.columns, binding->count);
}
