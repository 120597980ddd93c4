#include "core/write/hdf5/library.h"

#include <errno.h>
#include <hdf5.h>
#include <pthread.h>

enum { LAYOUT_VERSION = 1, DEFLATE_LEVEL = 1, MOST_HELD = 24 };

#define NULLS_GROUP "_nulls"

struct hdf5_file {
    char *path;
    hsize_t rows;
    hid_t id, nulls_group;
    hid_t *datasets;
    size_t dataset_count, dataset_capacity;
};

/* The time during which the lock is held. Calls go on after one has failed, since the library
 * refuses the id of a failed call, and the first failure is reported at the end. */
struct turn {
    hid_t held[MOST_HELD];
    size_t held_count;
    bool failed;
    int cause; /* errno */
};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static struct turn turn_begin(void)
{
    pthread_mutex_lock(&library_lock);
    /* Its exit handler crashes on a file that failed to close, as on a full disk. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
    return (struct turn){0};
}

static hid_t check(struct turn *turn, hid_t result)
{
    if (result < 0 && !turn->failed) {
        turn->failed = true;
        turn->cause = errno;
    }
    return result;
}

/* Keeps an id until the turn ends. */
static hid_t hold(struct turn *turn, hid_t id)
{
    if (check(turn, id) >= 0)
        turn->held[turn->held_count++] = id;
    return id;
}

static int turn_end(struct turn *turn, const struct hdf5_file *file, struct error *err)
{
    while (turn->held_count)
        check(turn, H5Idec_ref(turn->held[--turn->held_count]));
    H5Eclear2(H5E_DEFAULT);
    pthread_mutex_unlock(&library_lock);
    if (!turn->failed)
        return 0;
    errno = turn->cause;
    return errno ? error_system(err, "cannot write %s", file->path)
                 : error_set(err, ERROR_FAILED, "the HDF5 library cannot write %s", file->path);
}

static hid_t text_type(struct turn *turn, size_t size)
{
    hid_t type = hold(turn, H5Tcopy(H5T_C_S1));
    check(turn, H5Tset_size(type, size));
    check(turn, H5Tset_cset(type, H5T_CSET_UTF8));
    if (size != H5T_VARIABLE)
        check(turn, H5Tset_strpad(type, H5T_STR_NULLPAD));
    return type;
}

/* The enumeration that h5py reads as bool. */
static hid_t boolean_type(struct turn *turn)
{
    hid_t type = hold(turn, H5Tenum_create(H5T_STD_I8LE));
    check(turn, H5Tenum_insert(type, "FALSE", &(int8_t){0}));
    check(turn, H5Tenum_insert(type, "TRUE", &(int8_t){1}));
    return type;
}

/* Two halves, since h5py cannot read an integer of 128 bits. */
static hid_t wide_integer_type(struct turn *turn)
{
    hid_t type = hold(turn, H5Tcreate(H5T_COMPOUND, sizeof(int128)));
    check(turn, H5Tinsert(type, "low", 0, H5T_STD_U64LE));
    check(turn, H5Tinsert(type, "high", sizeof(uint64_t), H5T_STD_I64LE));
    return type;
}

static hid_t item_type(struct turn *turn, const struct dataset_spec *spec)
{
    enum type_id id = spec->field->type.id;
    if (spec->is_null_mask || id == TYPE_BOOLEAN)
        return boolean_type(turn);
    if (spec->form == FORM_VARIABLE_BYTES)
        return hold(turn, H5Tvlen_create(H5T_STD_U8LE));
    if (spec->form != FORM_NUMBERS)
        return text_type(turn, spec->form == FORM_FIXED_TEXT ? spec->item_size : H5T_VARIABLE);
    if (id == TYPE_FLOAT || id == TYPE_DOUBLE)
        return id == TYPE_FLOAT ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
    if (spec->item_size == sizeof(int128))
        return wide_integer_type(turn);
    if (spec->item_size == sizeof(int32_t))
        return H5T_STD_I32LE;
    return id == TYPE_UBIGINT ? H5T_STD_U64LE : H5T_STD_I64LE;
}

static void put_attribute(struct turn *turn, hid_t owner, const char *name, hid_t type,
                          const void *value)
{
    hid_t space = hold(turn, H5Screate(H5S_SCALAR));
    hid_t attribute = hold(turn, H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    check(turn, H5Awrite(attribute, type, value));
}

static void put_number(struct turn *turn, hid_t owner, const char *name, int32_t value)
{
    put_attribute(turn, owner, name, H5T_STD_I32LE, &value);
}

/* Of variable length, which h5py reads as str and not as bytes. */
static void put_text(struct turn *turn, hid_t owner, const char *name, const char *value)
{
    put_attribute(turn, owner, name, text_type(turn, H5T_VARIABLE), (const void *)&value);
}

static void describe_column(struct turn *turn, hid_t dataset, const struct dataset_spec *spec)
{
    struct type type = spec->field->type;
    put_number(turn, dataset, "position", (int32_t)spec->position);
    put_text(turn, dataset, "logical_type", type_name(type).text);
    if (type.id == TYPE_DECIMAL)
        put_number(turn, dataset, "scale", type.scale);
    if (type.id == TYPE_DATE)
        put_text(turn, dataset, "unit", "D");
    if (type.id == TYPE_TIMESTAMP || type.id == TYPE_TIME)
        put_text(turn, dataset, "unit", type.nanoseconds ? "ns" : "us");
}

/* Times of creation would make equal files differ. */
static hid_t timeless(struct turn *turn, hid_t property_class)
{
    hid_t properties = hold(turn, H5Pcreate(property_class));
    check(turn, H5Pset_obj_track_times(properties, false));
    return properties;
}

static hid_t file_access(struct turn *turn)
{
    hid_t access = hold(turn, H5Pcreate(H5P_FILE_ACCESS));
    /* The older format spends over 2 KiB on each dataset's index. */
    check(turn, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    /* Chunks are written whole, and space set aside in blocks would make sizes jump. */
    check(turn, H5Pset_cache(access, 0, 0, 0, 0));
    check(turn, H5Pset_meta_block_size(access, 0));
    check(turn, H5Pset_small_data_block_size(access, 0));
    /* No one else knows the file's name, and parallel file systems may lack flock. */
    check(turn, H5Pset_file_locking(access, false, true));
    return access;
}

static int hdf5_file_close(struct hdf5_file *file, struct error *err)
{
    struct turn turn = turn_begin();
    for (size_t i = 0; i < file->dataset_count; i++)
        check(&turn, H5Dclose(file->datasets[i]));
    if (file->nulls_group >= 0)
        check(&turn, H5Gclose(file->nulls_group));
    check(&turn, H5Fclose(file->id));
    int status = turn_end(&turn, file, err);
    free(file->datasets);
    free(file->path);
    free(file);
    return status;
}

static struct hdf5_file *hdf5_file_create(const char *path, uint64_t rows, struct error *err)
{
    struct hdf5_file *file = memory_new(1, sizeof *file);
    *file = (struct hdf5_file){string_copy(path), rows, .nulls_group = H5I_INVALID_HID};
    struct turn turn = turn_begin();
    hid_t creation = timeless(&turn, H5P_FILE_CREATE);
    file->id = check(&turn, H5Fcreate(path, H5F_ACC_EXCL, creation, file_access(&turn)));
    put_number(&turn, file->id, "fairway_layout_version", LAYOUT_VERSION);
    if (turn_end(&turn, file, err) == 0)
        return file;
    struct error ignored;
    hdf5_file_close(file, &ignored);
    return NULL;
}

/* A slash divides a path, a lone dot is the group itself, and names that start with an underscore
 * are kept for the layout. */
static char *escape_name(const char *name)
{
    struct buffer escaped = {0};
    for (const char *at = name; *at; at++) {
        if (*at == '/' || *at == '%' || (at == name && (*at == '_' || strcmp(at, ".") == 0)))
            buffer_format(&escaped, "%%%02X", *at);
        else
            buffer_append_byte(&escaped, *at);
    }
    return buffer_string(&escaped);
}

static hid_t dataset_creation(struct turn *turn, const struct dataset_spec *spec)
{
    hid_t creation = timeless(turn, H5P_DATASET_CREATE);
    if (form_is_variable(spec->form))
        return creation;
    check(turn, H5Pset_chunk(creation, 1, &(hsize_t){spec->chunk_rows}));
    if (spec->shuffled)
        check(turn, H5Pset_shuffle(creation));
    if (spec->deflated)
        check(turn, H5Pset_deflate(creation, DEFLATE_LEVEL));
    return creation;
}

static hid_t nulls_group(struct turn *turn, struct hdf5_file *file)
{
    if (file->nulls_group < 0)
        file->nulls_group = check(turn, H5Gcreate2(file->id, NULLS_GROUP, H5P_DEFAULT,
                                                   timeless(turn, H5P_GROUP_CREATE), H5P_DEFAULT));
    return file->nulls_group;
}

static int hdf5_file_add(struct hdf5_file *file, const struct dataset_spec *spec, struct error *err)
{
    char *name = escape_name(spec->field->name);
    struct turn turn = turn_begin();
    hid_t group = spec->is_null_mask ? nulls_group(&turn, file) : file->id;
    hid_t link = hold(&turn, H5Pcreate(H5P_LINK_CREATE));
    check(&turn, H5Pset_char_encoding(link, H5T_CSET_UTF8));
    hid_t type = item_type(&turn, spec);
    hid_t space = hold(&turn, H5Screate_simple(1, &file->rows, NULL));
    hid_t creation = dataset_creation(&turn, spec);
    hid_t dataset = check(&turn, H5Dcreate2(group, name, type, space, link, creation, H5P_DEFAULT));
    if (!spec->is_null_mask)
        describe_column(&turn, dataset, spec);
    free(name);
    file->datasets = memory_grow(file->datasets, &file->dataset_capacity, file->dataset_count + 1,
                                 sizeof *file->datasets);
    file->datasets[file->dataset_count++] = dataset;
    TRY(turn_end(&turn, file, err));
    return (int)file->dataset_count - 1;
}

static int hdf5_file_put_chunk(struct hdf5_file *file, int dataset, uint64_t first_row,
                               struct bytes chunk, struct error *err)
{
    struct turn turn = turn_begin();
    check(&turn, H5Dwrite_chunk(file->datasets[dataset], H5P_DEFAULT, 0, &(hsize_t){first_row},
                                chunk.size, chunk.data));
    return turn_end(&turn, file, err);
}

/* The library takes text as C strings, and bytes with their length. */
static const void *variable_items(const struct bytes *values, size_t count, bool as_text,
                                  struct arena *arena)
{
    if (as_text) {
        const char **strings = (const char **)arena_new(arena, count, sizeof *strings);
        for (size_t i = 0; i < count; i++)
            strings[i] = arena_copy(arena, values[i].data, values[i].size);
        return (const void *)strings;
    }
    hvl_t *sequences = arena_new(arena, count, sizeof *sequences);
    for (size_t i = 0; i < count; i++)
        sequences[i] = (hvl_t){values[i].size, (void *)values[i].data};
    return sequences;
}

static int hdf5_file_put_variable(struct hdf5_file *file, int dataset, uint64_t first_row,
                                  const struct bytes *values, size_t count, struct error *err)
{
    struct arena arena = {0};
    struct turn turn = turn_begin();
    hid_t id = file->datasets[dataset];
    hid_t type = hold(&turn, H5Dget_type(id));
    hid_t from = hold(&turn, H5Screate_simple(1, &(hsize_t){count}, NULL));
    hid_t to = hold(&turn, H5Dget_space(id));
    check(&turn, H5Sselect_hyperslab(to, H5S_SELECT_SET, &(hsize_t){first_row}, NULL,
                                     &(hsize_t){count}, NULL));
    const void *items = variable_items(values, count, H5Tis_variable_str(type) > 0, &arena);
    check(&turn, H5Dwrite(id, type, from, to, H5P_DEFAULT, items));
    arena_release(&arena);
    return turn_end(&turn, file, err);
}

__attribute__((visibility("default"))) const struct hdf5_library hdf5_library = {
    hdf5_file_create, hdf5_file_close, hdf5_file_add, hdf5_file_put_chunk, hdf5_file_put_variable,
};
