#include "core/ingest/convert/outline.h"

#include "core/ingest/convert/constants.h"
#include "core/ingest/convert/state.h"
#include "core/read/window.h"

enum {
    PICKS = 8,
    MOST_UNCOUNTED_MEMBERS = 64,
    LEAST_HEAD_BYTES = 1 << 20,
    PROBED_INPUTS = 4,
    PROBE_BYTES = 4 << 20,
};

/* Bytes of text for each byte on disk. */
struct expansion {
    double compressed; /* of files that are compressed whole, which do not say how much they hold */
    double other;
};

static bool is_compressed(const struct input_file *file)
{
    return file_kind_of(file->path).compression != COMPRESSION_NONE;
}

/* Unpacks the start of a file, through `transcoder` unless that is NULL, and adds to both counts. A
 * fault is for the conversion to report. */
static void probe(const struct table_config *table, const struct input_file *file,
                  struct transcoder *transcoder, double *text, double *stored)
{
    struct error ignored;
    struct source *source = source_open(table, file, &ignored);
    if (!source)
        return;
    struct window window = {0};
    struct member member;
    struct view view;
    size_t size = 0;
    bool is_sound = true;
    while (is_sound && size < PROBE_BYTES && source_next(source, &member, &ignored) > 0) {
        window_open(&window, source, transcoder);
        is_sound = window_view(&window, PROBE_BYTES - size, &view, &ignored) == 0;
        size += window_rest(&window).size;
    }
    *text += (double)size;
    *stored += (double)source_position(source);
    window_release(&window);
    source_destroy(source);
}

/* Sizes are planned in an input's own bytes, but in an encoding such as UTF-16 a reader counts the
 * UTF-8 that it makes of them. */
static double bytes_per_byte_read(const struct conversion *conversion)
{
    const struct conversion_request *request = &conversion->request;
    const char *encoding = request->table->read.encoding;
    if (encoding_keeps_offsets(encoding) || !request->inputs.count)
        return 1;
    struct error ignored;
    struct transcoder *transcoder = transcoder_create(encoding, &ignored);
    double own = 1, own_stored = 1, utf8 = 1, utf8_stored = 1;
    probe(request->table, request->inputs.files, NULL, &own, &own_stored);
    probe(request->table, request->inputs.files, transcoder, &utf8, &utf8_stored);
    transcoder_destroy(transcoder);
    return (own / own_stored) / (utf8 / utf8_stored);
}

static struct expansion expansion_of(const struct conversion *conversion)
{
    struct input_list inputs = conversion->request.inputs;
    double probed_text = 1, probed = 1, surveyed_text = 1, surveyed = 1;
    for (size_t i = 0, next_probe = 0; i < inputs.count; i++) {
        if (!is_compressed(&inputs.files[i]) && conversion->surveys[i].done) {
            surveyed_text += (double)conversion->surveys[i].size;
            surveyed += (double)inputs.files[i].size;
        } else if (is_compressed(&inputs.files[i]) && i >= next_probe) {
            probe(conversion->request.table, &inputs.files[i], NULL, &probed_text, &probed);
            next_probe = i + inputs.count / PROBED_INPUTS;
        }
    }
    return (struct expansion){probed_text / probed, surveyed_text / surveyed};
}

static double portion_text(const struct conversion *conversion, const struct portion *portion,
                           struct expansion expansion)
{
    const struct survey *survey = &conversion->surveys[portion->input];
    const struct input_file *file = &conversion->request.inputs.files[portion->input];
    if (is_compressed(file))
        return (double)file->size * expansion.compressed;
    if (!survey->done)
        return (double)file->size * expansion.other;
    if (portion->member_count == ALL_MEMBERS)
        return (double)survey->size;
    if (survey->member_count == 1)
        return (double)(MIN(portion->span.end, survey->size) - portion->span.begin);
    double text = 0;
    for (uint32_t i = 0; i < portion->member_count; i++)
        text += (double)survey->member_sizes[portion->first_member + i];
    return text;
}

static double split_text(const struct conversion *conversion, const struct split *split,
                         struct expansion expansion)
{
    double text = 0;
    for (size_t i = 0; i < split->portion_count; i++)
        text += portion_text(conversion, &split->portions[i], expansion);
    return text;
}

static void outline_splits(const struct conversion *conversion, struct expansion expansion,
                           struct arena *arena, struct outline *outline)
{
    outline->split_count = conversion->split_count;
    outline->splits = arena_new(arena, outline->split_count, sizeof *outline->splits);
    for (size_t i = 0; i < outline->split_count; i++) {
        const struct split *split = &conversion->splits[i];
        outline->splits[i] = (struct input_amount){split_text(conversion, split, expansion),
                                                   (double)split->portion_count};
    }
}

/* Parquet is read in whole row groups, so its splits are sampled uncut. */
static bool is_parquet(const struct conversion *conversion, const struct split *split)
{
    const struct conversion_request *request = &conversion->request;
    const char *member = split->outcome.part_count ? split->outcome.parts[0].member : NULL;
    const char *path = request->inputs.files[split->portions[0].input].path;
    return input_format_of(request->table, member ? member : path) == INPUT_PARQUET;
}

/* Keeps about `bytes` of a split of whole members. */
static struct split split_head(const struct conversion *conversion, struct split split,
                               double bytes, struct expansion expansion)
{
    size_t kept = 0;
    for (; kept < split.portion_count && bytes > 0; kept++) {
        struct portion *portion = &split.portions[kept];
        double text = portion_text(conversion, portion, expansion);
        if (text > bytes) {
            portion->span.end = (uint64_t)MAX(bytes, LEAST_HEAD_BYTES);
            portion->member_count = portion->member_count == ALL_MEMBERS
                                        ? MOST_UNCOUNTED_MEMBERS
                                        : (uint32_t)(portion->member_count * bytes / text) + 1;
        }
        bytes -= text;
    }
    split.portion_count = kept;
    split.cut = split.portions[0].span;
    return split;
}

/* Gives up to `picks` neighbouring spans from the start of an input that was cut into spans. */
static size_t spans_from_start(struct conversion *conversion, const struct split *first,
                               size_t picks, uint64_t most_bytes, struct split *out)
{
    uint64_t size = conversion->surveys[first->portions[0].input].size;
    uint64_t step = MIN(first->size, most_bytes);
    size_t count = 0;
    for (uint64_t begin = 0; count < picks && begin < size; begin += step) {
        struct portion *portion = arena_new(&conversion->arena, 1, sizeof *portion);
        *portion = first->portions[0];
        portion->span = (struct span){begin, begin + step, begin == 0};
        out[count++] = (struct split){portion, 1, step, .cut = portion->span};
    }
    return count;
}

/* A split in the middle of an input can be trusted only once the one before it is done, so a pick
 * goes to the input's start. */
static size_t pick_at(const struct conversion *conversion, size_t pick)
{
    size_t at = (2 * pick + 1) * conversion->split_count / (2 * (size_t)PICKS);
    while (conversion->splits[at].cut.begin > 0)
        at--;
    return at;
}

static void keep_sample(struct conversion *conversion, struct expansion expansion)
{
    if (!conversion->split_count)
        return;
    struct split sample[PICKS];
    size_t count = 0;
    for (size_t pick = 0, picks = 0; pick < PICKS; pick += picks) {
        size_t at = pick_at(conversion, pick);
        for (picks = 1; pick + picks < PICKS && pick_at(conversion, pick + picks) == at;)
            picks++;
        const struct split *split = &conversion->splits[at];
        uint64_t pick_bytes = is_parquet(conversion, split)
                                  ? 2 * split->size
                                  : table_layout_batch_bytes(&conversion->layout);
        if (split->cut.end == UINT64_MAX)
            sample[count++] =
                split_head(conversion, *split, (double)(picks * pick_bytes), expansion);
        else
            count += spans_from_start(conversion, split, picks, pick_bytes, sample + count);
    }
    conversion->splits =
        memory_grow(conversion->splits, &conversion->split_capacity, count, sizeof *sample);
    memcpy(conversion->splits, sample, count * sizeof *sample);
    conversion->split_count = count;
}

static double text_read(const struct conversion *conversion, const struct split *split,
                        struct expansion expansion)
{
    uint64_t text = 0;
    for (size_t i = 0; i < split->outcome.part_count; i++)
        text += split->outcome.parts[i].progress.stop - split->outcome.parts[i].progress.start;
    /* Parquet's reader tells its place only in a member that was cut. */
    if (text == 0 && split->cut.begin == 0 && is_parquet(conversion, split))
        return split_text(conversion, split, expansion);
    return (double)text;
}

static void path_key_put(struct buffer *key, struct constants *constants,
                         const struct table_config *table, const char *path)
{
    const struct constant *list = NULL;
    size_t count = 0;
    struct error names_members; /* an archive's own name need not match */
    if (constants_find(constants, path, NULL, &list, &count, &names_members) < 0)
        return;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < table->partition_by.count; k++)
            if (strcmp(list[i].name, table->partition_by.items[k]) == 0)
                wire_put_string(key, list[i].value);
}

static int count_path_partitions(const struct conversion *conversion, struct outline *outline,
                                 struct error *err)
{
    const struct conversion_request *request = &conversion->request;
    struct constants *constants = constants_create(request->table, err);
    if (!constants)
        return -1;
    struct interner all = {0}, sampled = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < request->inputs.count; i++) {
        key.size = 0;
        path_key_put(&key, constants, request->table, request->inputs.files[i].path);
        interner_add(&all, buffer_bytes(&key));
        if (conversion->inputs[i].part_count)
            interner_add(&sampled, buffer_bytes(&key));
    }
    outline->path_partitions = all.count;
    outline->sampled_path_partitions = MAX(sampled.count, 1);
    buffer_release(&key);
    interner_release(&all);
    interner_release(&sampled);
    constants_destroy(constants);
    return 0;
}

int conversion_read_sample(struct conversion *conversion, struct arena *arena,
                           struct outline *outline, struct error *err)
{
    size_t count = conversion->request.inputs.count;
    size_t *all = arena_new(&conversion->arena, count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = i;
    TRY(conversion_plan(conversion, all, count, 0, err));

    *outline = (struct outline){0};
    struct expansion expansion = expansion_of(conversion);
    outline_splits(conversion, expansion, arena, outline);
    keep_sample(conversion, expansion);
    TRY(conversion_read(conversion, all, 0, NULL, err));
    for (size_t i = 0; i < conversion->split_count; i++) {
        outline->sampled.text_bytes += text_read(conversion, &conversion->splits[i], expansion);
        outline->sampled.files += (double)conversion->splits[i].portion_count;
    }
    outline->sampled.text_bytes *= bytes_per_byte_read(conversion);
    return count_path_partitions(conversion, outline, err);
}
