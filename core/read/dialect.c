#include "core/read/dialect.h"

#include "core/read/reader.h"
#include "core/read/sample.h"

/* A sample starts small, since files may be many, and grows until it holds enough. */
enum { FIRST_SAMPLE_BYTES = 4 << 10, FULL_SAMPLE_BYTES = 1 << 20, ENOUGH_RECORDS = 20 };

static const char delimiters[] = ",;\t|";

static struct syntax syntax_with(struct dialect_request request, char delimiter)
{
    return (struct syntax){delimiter, request.options->quote, request.options->trim};
}

static bool seeks_header(struct dialect_request request)
{
    return request.options->header && request.options->skip < 0;
}

static size_t count_titles(struct dialect_request request, const struct sample *sample)
{
    return seeks_header(request) ? sample_count_titles(sample) : 0;
}

/* How well a delimiter explains the sample; 0 where it seems to be only text in some values. */
static size_t delimiter_score(struct dialect_request request, const struct sample *sample)
{
    if (sample->agreeing == 0 || request.columns == 1)
        return 0;
    size_t top = sample->records[0].fields;
    bool steady = sample->agreeing * 10 >= (sample->count - sample->first) * 9;
    if (top == 1 && !(steady && (sample->agreeing > 1 || sample_count_titles(sample) > 0)))
        return 0;
    size_t titles = count_titles(request, sample);
    size_t names = sample->records[titles].fields;
    bool fits_names = request.columns
                          ? sample->width == request.columns
                          : names > 1 && names + 1 >= sample->width && names <= sample->width + 1;
    char delimiter = sample->scan->syntax.delimiter;
    /* A tab is seldom part of a value, and a decimal mark often is. */
    size_t leaning = delimiter == '\t' ? 2 : delimiter != request.options->decimal;
    /* A title is explained too, though less well than a row unless its commas are a sentence's. */
    size_t score = 6 * sample->agreeing + (fits_names ? 9 : 0) + leaning;
    for (size_t i = 0; i < MIN(titles, sample->first); i++)
        score += delimiter != ',' && sample_is_prose(sample, i) ? 6 : 3;
    return score;
}

/* Sets *rival to a delimiter that fits as well as the one returned, or to 0. */
static char choose_delimiter(struct dialect_request request, struct view view, struct scan *scan,
                             char *rival)
{
    char present[sizeof delimiters], best = request.usual_delimiter;
    size_t count = 0, best_score = 0;
    for (const char *delimiter = delimiters; *delimiter; delimiter++)
        if (memchr(view.data, *delimiter, view.size) && *delimiter != request.options->quote)
            present[count++] = *delimiter;
    *rival = 0;
    if (count == 1 && present[0] == best)
        return best;
    for (size_t i = 0; i < count; i++) {
        struct sample sample;
        scan_view(scan, syntax_with(request, present[i]), view, false);
        sample_take(&sample, scan);
        size_t score = delimiter_score(request, &sample);
        if (score > 0 && present[i] == '\t' && request.usual_delimiter == '\t') {
            *rival = 0;
            return '\t';
        }
        if (score > best_score) {
            best = present[i];
            best_score = score;
            *rival = 0;
        } else if (score > 0 && score == best_score) {
            *rival = present[i];
        }
    }
    return best;
}

/* The most fields that any scanned record after `after` uses, among those that have `fields`. */
static size_t most_used(const struct scan *scan, uint32_t after, size_t fields, size_t *records)
{
    size_t most = 0;
    struct record record = {0};
    *records = 0;
    for (size_t i = 0; i < scan->record_count; i++) {
        record = scan_record(scan, i, record);
        if (record.start >= after && record.fields == fields && !record_is_blank(scan, record)) {
            size_t used = record_used_fields(scan, record);
            most = MAX(most, used);
            ++*records;
        }
    }
    return most;
}

/* Rows may end in a delimiter, or the header may, but a file must keep to one way: else a stray
 * delimiter in a row whose last cell is empty would shift its cells unseen. */
static void count_columns(struct dialect *dialect, const struct sample *sample, size_t named,
                          size_t listed)
{
    dialect->columns = dialect->fields = listed;
    if (named == listed && sample->width <= listed)
        return;
    size_t rows, used = most_used(sample->scan, dialect->header.next, listed, &rows);
    if (rows == 0) {
        size_t other = MAX(sample->width, named);
        if (named < listed && most_used(sample->scan, dialect->header.next, named, &rows) > 0)
            other = named;
        used = most_used(sample->scan, dialect->header.next, other, &rows);
        if (rows > 0 && used <= named)
            dialect->fields = other;
        else if (rows > 0)
            used = listed;
    }
    dialect->columns = MAX(named, used);
}

static void lay_out(struct dialect *dialect, struct dialect_request request,
                    const struct sample *sample)
{
    const struct read_options *options = request.options;
    *dialect = (struct dialect){.syntax = sample->scan->syntax};
    if (sample->count == 0)
        return;
    if (!options->header) {
        size_t first = sample->records[0].fields;
        size_t common = sample->agreeing * 2 > sample->count ? sample->width : first;
        size_t columns = request.columns ? request.columns : common;
        count_columns(dialect, sample, columns, columns);
        return;
    }
    struct record header = sample->records[count_titles(request, sample)];
    dialect->header = header;
    dialect->lines_above = line_ends_in((struct bytes){sample->scan->text, header.start});
    count_columns(dialect, sample, record_used_fields(sample->scan, header), header.fields);
}

static int check_layout(const struct dialect *dialect, struct dialect_request request,
                        const struct sample *sample, char rival, struct error *err)
{
    if (rival) {
        error_set(err, ERROR_DATA, "the delimiter could be %s or %s",
                  quoted_text((struct bytes){&dialect->syntax.delimiter, 1}).text,
                  quoted_text((struct bytes){&rival, 1}).text);
        return error_hint(err, "set read_options.delim");
    }
    if (dialect->columns > MAX_COLUMNS)
        return error_set(err, ERROR_DATA, "there are %zu columns, and the limit is %d",
                         dialect->columns, MAX_COLUMNS);
    size_t other = seeks_header(request) && sample->count > 0
                       ? sample_find_other_header(sample, count_titles(request, sample))
                       : 0;
    if (other) {
        error_set(err, ERROR_DATA, "the column names could be on this line, or on a later one: %s",
                  quoted_text(record_text(sample->scan, sample->records[other])).text);
        return error_hint(err, "set read_options.skip to the number of lines above the names, "
                               "0 included");
    }
    if (dialect->header.fields == 1 && dialect->fields == 1 && !request.delimiter &&
        delimiter_score(request, sample) > 0) {
        error_set(err, ERROR_DATA, "%s could be a title, or the name of the only column",
                  quoted_text(record_text(sample->scan, dialect->header)).text);
        return error_hint(err, "set read_options.skip to the number of lines above the header, or "
                               "read_options.delim to a character that the values do not hold");
    }
    return 0;
}

static bool sample_suffices(const struct dialect *dialect, const struct sample *sample, size_t size)
{
    if (size >= FULL_SAMPLE_BYTES)
        return sample->count > 1 || sample->scan->record_count > FULL_SAMPLE_BYTES ||
               size > MAX_RECORD_BYTES || record_is_too_wide(sample->scan) ||
               dialect->columns > MAX_COLUMNS;
    /* A last column with no name may get its first value late. */
    bool drops_columns = dialect->columns < MIN(dialect->header.fields, dialect->fields);
    return sample->agreeing >= ENOUGH_RECORDS ? !drops_columns : sample->count == SAMPLE_RECORDS;
}

int dialect_find(struct dialect *dialect, struct dialect_request request, struct window *window,
                 struct scan *scan, struct error *err)
{
    struct sample sample;
    struct view view;
    char rival = 0;
    *dialect = (struct dialect){0};
    for (size_t size = FIRST_SAMPLE_BYTES;; size = record_next_view_size(size)) {
        TRY(window_view(window, size, &view, err));
        char delimiter = request.delimiter;
        if (!delimiter)
            delimiter = choose_delimiter(request, view, scan, &rival);
        scan_view(scan, syntax_with(request, delimiter), view, false);
        sample_take(&sample, scan);
        lay_out(dialect, request, &sample);
        if (view.last || sample_suffices(dialect, &sample, size))
            break;
    }
    if (sample.count == 0 && request.columns)
        dialect->columns = dialect->fields = request.columns;
    return check_layout(dialect, request, &sample, rival, err);
}

/* The signs that a scan began in the wrong state. */
static size_t count_faults(const struct dialect *dialect, const struct scan *scan, bool quoted)
{
    size_t faults = scan->bare_quotes + scan->strays.count;
    struct record record = {0};
    for (size_t i = 0; i < scan->record_count; i++) {
        record = scan_record(scan, i, record);
        if (quoted && i == 0)
            faults += record.fields > dialect->fields;
        else
            faults += record.fields != dialect->fields && !record_is_blank(scan, record);
    }
    return faults;
}

int dialect_align(const struct dialect *dialect, struct window *window, struct scan *scan,
                  struct error *err)
{
    if (!dialect->syntax.quote)
        return 0;
    for (size_t size = (size_t)4 * FIRST_SAMPLE_BYTES; size <= FULL_SAMPLE_BYTES; size *= 4) {
        struct view view;
        TRY(window_view(window, size, &view, err));
        scan_view(scan, dialect->syntax, view, false);
        size_t faults = count_faults(dialect, scan, false);
        if (faults == 0 && scan->record_count > 0)
            break;
        faults += scan->record_count == 0;
        scan_view(scan, dialect->syntax, view, true);
        if (scan->record_count > 0 && count_faults(dialect, scan, true) < faults)
            window_pass(window, scan_record(scan, 0, (struct record){0}).next);
        if (scan->record_count > 0 || view.last)
            break;
    }
    return 0;
}
