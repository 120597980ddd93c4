#include "core/read/sample.h"

#include <ctype.h>

#include "core/table/notation.h"

enum { MOST_NOTES = 20 };

static void find_width(struct sample *sample)
{
    size_t widths[SAMPLE_RECORDS];
    for (size_t i = 0; i < sample->count; i++) {
        struct record record = sample->records[i];
        widths[i] = record_has_stray(sample->scan, record) ? 1 : record.fields;
    }
    for (size_t i = 0; i + sample->agreeing < sample->count; i++) {
        size_t agreeing = 0;
        for (size_t j = i; widths[i] > 1 && j < sample->count; j++)
            agreeing += widths[j] == widths[i];
        if (agreeing > sample->agreeing) {
            sample->width = widths[i];
            sample->agreeing = agreeing;
            sample->first = i;
        }
    }
}

void sample_take(struct sample *sample, const struct scan *scan)
{
    sample->scan = scan;
    sample->count = sample->agreeing = sample->first = 0;
    sample->width = 1;
    struct record record = {0};
    for (size_t i = 0; i < scan->record_count && sample->count < SAMPLE_RECORDS; i++) {
        record = scan_record(scan, i, record);
        if (!record_is_blank(scan, record))
            sample->records[sample->count++] = record;
    }
    find_width(sample);
}

static size_t used_fields(const struct sample *sample, size_t record)
{
    return record_used_fields(sample->scan, sample->records[record]);
}

static struct bytes field_of(const struct sample *sample, size_t record, size_t field)
{
    return record_field(sample->scan, sample->records[record], field);
}

/* A number, a date or a time, roughly: digits with no word among them. */
static bool looks_numeric(struct bytes field)
{
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < field.size; i++) {
        digits += isdigit((uint8_t)field.data[i]) != 0;
        letters += isalpha((uint8_t)field.data[i]) || field.data[i] & 0x80;
    }
    return digits > 0 && letters * 4 <= digits;
}

static bool has_numeric_field(const struct sample *sample, size_t record)
{
    for (size_t i = 0; i < sample->records[record].fields; i++)
        if (looks_numeric(field_of(sample, record, i)))
            return true;
    return false;
}

/* Whether a column is a word in this record, and numbers in the records below. */
static bool column_heads_numbers(const struct sample *sample, size_t header, size_t column)
{
    size_t numbers = 0, filled = 0;
    for (size_t i = header + 1; i < sample->count; i++) {
        if (column < sample->records[i].fields && field_of(sample, i, column).size > 0) {
            numbers += looks_numeric(field_of(sample, i, column));
            filled++;
        }
    }
    struct bytes name = field_of(sample, header, column);
    return numbers * 2 > filled && !text_is_null_word(name) && !looks_numeric(name);
}

static bool heads_numbers(const struct sample *sample, size_t header)
{
    for (size_t column = 0; column < used_fields(sample, header); column++)
        if (column_heads_numbers(sample, header, column))
            return true;
    return false;
}

static bool follows_gap(const struct sample *sample, size_t record)
{
    return sample->records[record - 1].next < sample->records[record].start;
}

/* Whether a record is too narrow to be the header, even with any delimiters that pad it. */
static bool could_be_title(const struct sample *sample, size_t record)
{
    size_t used = used_fields(sample, record), fields = sample->records[record].fields;
    bool lacks_only_trailer = fields + 1 == sample->width && record + 1 == sample->first &&
                              used_fields(sample, sample->first) < sample->width;
    if (fields != sample->width && field_of(sample, record, 0).data[0] == '#')
        return !lacks_only_trailer;
    return used == 1 || (fields < sample->width && !lacks_only_trailer);
}

/* Narrow lines are titles if they start with #, or if a blank line follows. Otherwise it takes two
 * signs of three: they hold phrases, the next record is all words, and numbers stand below it. */
size_t sample_count_titles(const struct sample *sample)
{
    size_t header = 0, widest = 0;
    bool remarks = true, phrases = true;
    for (; header < sample->count && could_be_title(sample, header); header++) {
        struct bytes text = record_text(sample->scan, sample->records[header]);
        remarks &= text.data[0] == '#';
        phrases &= memchr(text.data, ' ', text.size) != NULL;
        widest = MAX(widest, used_fields(sample, header));
    }
    if (header == 0 || header == sample->count)
        return 0;
    size_t names = used_fields(sample, header);
    if (names > sample->width || sample->records[header].fields + 1 < sample->width ||
        looks_numeric(field_of(sample, header, 0)))
        return 0;
    if (remarks || (follows_gap(sample, header) && names > widest))
        return header;
    bool wordy = !has_numeric_field(sample, header), clear;
    if (!heads_numbers(sample, header)) {
        /* Lists such as a;b;c are common values in a table of one column. */
        bool listlike = strchr(";|", sample->scan->syntax.delimiter) != NULL;
        clear = phrases && wordy && widest == 1 && names > 2 && !listlike;
    } else if (phrases) {
        clear = widest * 2 <= names;
    } else {
        clear = wordy && widest == 1 && (names > 2 || sample->records[header - 1].fields == 1);
    }
    return clear ? header : 0;
}

bool sample_is_prose(const struct sample *sample, size_t record)
{
    struct bytes text = record_text(sample->scan, sample->records[record]);
    size_t commas = 0, spaced = 0;
    for (size_t i = 0; i + 1 < text.size; i++) {
        commas += text.data[i] == ',';
        spaced += text.data[i] == ',' && text.data[i + 1] == ' ';
    }
    return commas > 0 && spaced == commas;
}

/* Whether a record is all words, and not just the header again. */
static bool could_be_names(const struct sample *sample, size_t header, size_t record)
{
    size_t used = used_fields(sample, record), repeated = 0;
    if (sample->records[record].fields != sample->records[header].fields ||
        used < used_fields(sample, header))
        return false;
    for (size_t i = 0; i < used; i++) {
        struct bytes field = field_of(sample, record, i);
        if (field.size == 0 || looks_numeric(field))
            return false;
        repeated += bytes_equal(field, field_of(sample, header, i));
    }
    return repeated < MAX(used - 1, 1); /* a byte order mark may change the first name */
}

/* Of the first `count`, less the very first: an index often has no name. */
static size_t count_unnamed(const struct sample *sample, size_t header, size_t count)
{
    size_t unnamed = 0;
    for (size_t i = 1; i < count; i++)
        unnamed += field_of(sample, header, i).size == 0;
    return unnamed;
}

/* Notes have as many fields as the table by chance, or because a spreadsheet padded them. */
size_t sample_find_other_header(const struct sample *sample, size_t header)
{
    struct bytes text = record_text(sample->scan, sample->records[header]);
    struct bytes first = field_of(sample, header, 0);
    bool remark = memcmp(text.data, "# ", 2) == 0, phrase = memchr(first.data, ' ', first.size);
    bool prose = sample->scan->syntax.delimiter == ',' && sample_is_prose(sample, header);
    size_t widest = 0; /* of the records in between */
    /* A number beside a word tells a key and its value from names and their units. */
    bool has_values = !looks_numeric(first) && has_numeric_field(sample, header);
    for (size_t next = header + 1; next + 1 < MIN(sample->count, header + MOST_NOTES); next++) {
        size_t used = used_fields(sample, next);
        /* After full rows of more than a key and a value, a blank line is only a blank line. */
        bool follows_rows = widest > 2 && widest >= used;
        bool set_apart =
            !follows_rows && follows_gap(sample, next) && !follows_gap(sample, next + 1);
        bool ends_prose = prose && !sample_is_prose(sample, next);
        if (could_be_names(sample, header, next)) {
            size_t unnamed = used > widest ? count_unnamed(sample, header, used) : 0;
            bool padded = unnamed + phrase > 1 && used_fields(sample, header) * 2 <= used;
            if (padded || (ends_prose && (set_apart || has_numeric_field(sample, header))))
                return next;
            bool differs = unnamed > 0 || set_apart || ends_prose || (remark && widest == 0);
            if (differs && heads_numbers(sample, next))
                return next;
            if (has_values && used == 2 && column_heads_numbers(sample, next, 0))
                return next;
        }
        if (looks_numeric(field_of(sample, next, 0))) /* a row: notes start with a word */
            break;
        prose &= !ends_prose;
        has_values |= has_numeric_field(sample, next);
        widest = MAX(widest, used);
    }
    return 0;
}
