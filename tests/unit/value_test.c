#include "tests/unit/unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/table/calendar.h"
#include "tests/support/parsed_column.h"

static struct notation plain_notation(void)
{
    return notation_of(0, 0, NULL);
}

/* Infers a column from values split at '|', and gives "TYPE: value|value". */
static char *read_as(const char *values, struct reading reading, struct notation notation)
{
    struct parsed_column parsed;
    parsed_column_read(&parsed, bytes_of(values), '|', reading, &notation);
    struct buffer out = {0};
    const struct column *column = &parsed.batch->columns[0];
    buffer_format(&out, "%s:", type_name(column->type).text);
    for (size_t row = 0, misfit = 0; row < parsed.count; row++) {
        buffer_append_byte(&out, row ? '|' : ' ');
        if (column->valid[row]) {
            column_format(column, row, &out);
        } else {
            bool is_misfit = misfit < parsed.misfit_count && parsed.misfits[misfit] == row;
            misfit += is_misfit;
            buffer_format(&out, is_misfit ? "(bad)" : "(null)");
        }
    }
    if (!parsed_column_is_consistent(&parsed, &notation))
        fail_msg("%s was read as %s", values, buffer_string(&out));
    parsed_column_release(&parsed);
    return buffer_string(&out);
}

struct example {
    const char *values;
    const char *expected; /* NULL: it stays STRING, as written */
};

static void check(const struct example *examples, size_t count, struct reading reading,
                  struct notation notation)
{
    for (size_t i = 0; i < count; i++) {
        char *found = read_as(examples[i].values, reading, notation);
        char *as_written = string_format("STRING: %s", examples[i].values);
        assert_string_equal(found, examples[i].expected ? examples[i].expected : as_written);
        free(as_written);
        free(found);
    }
}

static void infers_numbers(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"1|-2|+3|0||NA|n/a|.|NULL", "BIGINT: 1|-2|3|0|(null)|(null)|(null)|(null)|(null)"},
        {"9223372036854775807|-9223372036854775808",
         "BIGINT: 9223372036854775807|-9223372036854775808"},
        {"1|9223372036854775808", NULL},
        {"1|02134", NULL},
        {"1.5|-01.5", NULL},
        {"1|+4420794601", NULL},
        {"1|1e3|.5|2.|-0.0", "DOUBLE: 1.0|1000.0|0.5|2.0|-0.0"},
        {"0.5|9007199254740992", "DOUBLE: 0.5|9007199254740992.0"},
        {"0.5|9007199254740993", NULL},
        {"0.5|9007199254740993.0", NULL},
        {"1.000000000000000056e-01", "DOUBLE: 0.1"},
        {"3.14159265358979323846", NULL},
        {"1|1e999", NULL},
        {"1|1e-999", NULL},
        {"1.5|NaN|-inf", "DOUBLE: 1.5|NaN|-Infinity"},
        {"1|NaN", "BIGINT: 1|(null)"},
        {"1,053.5|12", "DOUBLE: 1053.5|12.0"},
        {"1,234|1,234,567", "BIGINT: 1234|1234567"},
        {"12,5|1,234", "DOUBLE: 12.5|1.234"},
        {"1.234,5|1.234", "DOUBLE: 1234.5|1234.0"},
        {"1,234|5", NULL},
        {"12,5|12.5", NULL},
        {"192.168.100.200", NULL},
        {"1.234|5", "DOUBLE: 1.234|5.0"},
        {"1|-", NULL},
        {"NA|NULL", NULL},
        {"true|FALSE|NA", "BOOLEAN: true|false|(null)"},
        {"true|1", NULL},
        {"yes|no", NULL},
    };
    check(examples, COUNT_OF(examples), (struct reading){0}, plain_notation());
}

static void infers_dates(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"2024-02-29|2014-7-1|2024/01/31", "DATE: 2024-02-29|2014-07-01|2024-01-31"},
        {"2024-01-31|2023-02-29", NULL},
        {"2024-01-31|0000-00-00", NULL},
        {"2024-01-31|2024-01-31T10:11:12.5",
         "TIMESTAMP: 2024-01-31 00:00:00|2024-01-31 10:11:12.500000"},
        {"2024-01-31T10:00:00Z|2024-01-31 00:30:00+01:00",
         "TIMESTAMPTZ: 2024-01-31 10:00:00Z|2024-01-30 23:30:00Z"},
        {"2024-01-31T10:00:00Z|2024-01-31 10:00:00", NULL},
        {"2024-01-31 10:00:00.123456000", "TIMESTAMP: 2024-01-31 10:00:00.123456"},
        {"2024-01-31 10:00:00.123456789", NULL},
        {"2024-01-31 24:00:00", NULL},
        {"01/02/2024|31/01/2024", "DATE: 2024-02-01|2024-01-31"},
        {"01/02/2024|01/31/2024", "DATE: 2024-01-02|2024-01-31"},
        {"31.01.2024|31 Jan 2024|Jan 31, 2024|31JAN2024|1 September 2024",
         "DATE: 2024-01-31|2024-01-31|2024-01-31|2024-01-31|2024-09-01"},
        {"01/02/2024|03/04/2024", NULL},
        {"31/01/2024|01/31/2024", NULL},
        {"01/01/2024", "DATE: 2024-01-01"},
        {"1/23/20", NULL},
        {"1/22/2020 12:05 AM|1/22/2020 5:00:01 pm",
         "TIMESTAMP: 2020-01-22 00:05:00|2020-01-22 17:00:01"},
        {"2024-01-31|5", NULL},
    };
    check(examples, COUNT_OF(examples), (struct reading){0}, plain_notation());
}

static void options_settle_doubts(void **state)
{
    (void)state;
    const struct reading inferred = {0};
    check(&(struct example){"1,234|5", "DOUBLE: 1.234|5.0"}, 1, inferred,
          notation_of(',', 0, NULL));
    check(&(struct example){"1,234|5", "BIGINT: 1234|5"}, 1, inferred, notation_of(0, ',', NULL));
    check(&(struct example){"1.234", "BIGINT: 1234"}, 1, inferred, notation_of(',', '.', NULL));
    check(&(struct example){"1 234,5", "DOUBLE: 1234.5"}, 1, inferred, notation_of(0, ' ', NULL));
    check(&(struct example){"01/02/2024", "DATE: 2024-02-01"}, 1, inferred,
          notation_of(0, 0, "%d/%m/%Y"));
    check(
        &(struct example){"1/2/20 17:00|1/3/2020|2020-01-04",
                          "TIMESTAMP: 2020-01-02 17:00:00|2020-01-03 00:00:00|2020-01-04 00:00:00"},
        1, inferred, notation_of(0, 0, "%m/%d/%y"));
    check(&(struct example){"20240131", "DATE: 2024-01-31"}, 1, inferred,
          notation_of(0, 0, "%Y%m%d"));
    check(&(struct example){"20240131|20240132", "BIGINT: 20240131|20240132"}, 1, inferred,
          notation_of(0, 0, "%Y%m%d"));
}

static void check_declared(const char *type, const char *values, const char *expected)
{
    struct reading reading = {.declared = true};
    struct error err;
    assert_int_equal(type_parse(type, &reading.type, &err), 0);
    check(&(struct example){values, expected}, 1, reading, plain_notation());
}

static void declared_types_never_round(void **state)
{
    (void)state;
    check_declared("int", "007|2147483647|2147483648|1.0|1.5|x| 4 |NA",
                   "INTEGER: 7|2147483647|(bad)|1|(bad)|(bad)|4|(null)");
    check_declared("decimal(5, 2)", "1|-999.99|1000|0.125|0.120|1e2",
                   "DECIMAL(5,2): 1.00|-999.99|(bad)|(bad)|0.12|100.00");
    check_declared("DECIMAL(38,10)", "-1234567890123456789012345678.0123456789",
                   "DECIMAL(38,10): -1234567890123456789012345678.0123456789");
    check_declared("FLOAT", "0.1|1e39|16777217.0000001", "FLOAT: 0.1|(bad)|16777218.0");
    check_declared("DATE", "2024-01-31 00:00:00|2024-01-31 00:00:01|1/2/24",
                   "DATE: 2024-01-31|(bad)|(bad)");
    check_declared("DATE", "01/02/2024", "DATE: (bad)");
    check_declared("DOUBLE", "1,234|5", "DOUBLE: (bad)|5.0");

    struct reading cents = {.type = {.id = TYPE_DECIMAL, .precision = 7, .scale = 2},
                            .declared = true,
                            .fixed_width = true,
                            .implied_decimals = 2};
    check(&(struct example){"0012345|-000005|00150-|-  25|1.5",
                            "DECIMAL(7,2): 123.45|-0.05|-1.50|-0.25|1.50"},
          1, cents, plain_notation());
}

static void doubles_round_as_strtod_does(void **state)
{
    (void)state;
    enum { COUNT = 40000 };
    uint64_t seed = 1;
    struct buffer text = {0};
    for (int i = 0; i < COUNT; i++) {
        int digits = 1 + (int)random_below(&seed, 19);
        int places = (int)random_below(&seed, (uint64_t)digits + 1);
        int zeros = i % 5 ? 0 : (int)random_below(&seed, 8);
        uint64_t whole = random_below(&seed, powers_of_ten[digits]);
        buffer_format(&text, "%s%s%" PRIu64, i ? "|" : "", i % 3 ? "" : "-",
                      whole / powers_of_ten[places]);
        if (places)
            buffer_format(&text, ".%0*" PRIu64, places + zeros, whole % powers_of_ten[places]);
        if (i % 7 < 3)
            buffer_format(&text, i % 7 ? "e%+03d" : "E%d", (int)random_below(&seed, 80) - 40);
    }
    struct notation notation = plain_notation();
    for (enum type_id id = TYPE_FLOAT; id <= TYPE_DOUBLE; id++) {
        struct parsed_column parsed;
        parsed_column_read(&parsed, buffer_bytes(&text), '|',
                           (struct reading){.type.id = id, .declared = true}, &notation);
        const struct column *column = &parsed.batch->columns[0];
        for (size_t row = 0; row < COUNT; row++) {
            const char *cell = parsed.text.data + parsed.cells[row].start;
            if (id == TYPE_DOUBLE)
                assert_true(((const double *)column->values)[row] == strtod(cell, NULL));
            else if (column->valid[row])
                assert_true(((const float *)column->values)[row] == strtof(cell, NULL));
        }
        parsed_column_release(&parsed);
    }
    buffer_release(&text);
}

/* As programs print them. Those with few bits are exact, which is where a product with an inverse
 * falls just short. */
static void long_doubles_round_as_strtod_does(void **state)
{
    (void)state;
    enum { COUNT = 60000 };
    uint64_t seed = 5;
    struct buffer text = {0};
    for (int i = 0; i < COUNT; i++) {
        int bits = i % 3 ? 53 : 20, magnitude = (int)random_below(&seed, 40) - 20;
        double value = ldexp((double)(random_next(&seed) >> (64 - bits)), magnitude - bits);
        int places = 16 - (int)floor(magnitude * log10(2)) - (int)random_below(&seed, 9);
        buffer_format(&text, "%s%.*f", i ? "|" : "", places, i % 2 ? value : -value);
    }
    struct notation notation = plain_notation();
    struct parsed_column parsed;
    parsed_column_read(&parsed, buffer_bytes(&text), '|',
                       (struct reading){.type.id = TYPE_DOUBLE, .declared = true}, &notation);
    const double *values = parsed.batch->columns[0].values;
    for (size_t row = 0; row < COUNT; row++)
        assert_true(values[row] == strtod(parsed.text.data + parsed.cells[row].start, NULL));
    parsed_column_release(&parsed);
    buffer_release(&text);
}

static void calendar_agrees_with_libc(void **state)
{
    (void)state;
    for (int32_t day = -719162; day <= 2932896; day += 13) {
        struct tm date;
        int32_t found = 0;
        gmtime_r(&(time_t){day * SECONDS_PER_DAY}, &date);
        assert_true(calendar_days((unsigned)date.tm_year + 1900, (unsigned)date.tm_mon + 1,
                                  (unsigned)date.tm_mday, &found));
        assert_int_equal(found, day);
    }
}

/* Days that do not exist are among them. */
static void every_iso_day_is_read_alike(void **state)
{
    (void)state;
    for (int year = 1895; year < 2105; year++) {
        for (int timed = 0; timed < 2; timed++) {
            struct buffer text = {0};
            for (int month = 0; month <= 13; month++)
                for (int day = 0; day <= 32; day++)
                    buffer_format(&text, timed ? "%d-%02d-%02d %02d:07:59|" : "%d-%02d-%02d|", year,
                                  (month + 1) % 14, (day + 1) % 33, (day + month) % 25);
            struct reading declared = {.type.id = timed ? TYPE_TIMESTAMP : TYPE_DATE,
                                       .declared = true};
            free(read_as(buffer_string(&text), declared, plain_notation()));
            buffer_release(&text);
        }
    }
}

/* Columns of one value with small slips in it, where the quick and the general paths could part. */
static void quick_and_general_paths_agree(void **state)
{
    (void)state;
    static const char *const models[] = {"-1234567",
                                         "-12345678901234",
                                         "-12.345",
                                         "0.25",
                                         "1.234e-05",
                                         "12E+25",
                                         "0.000012345678901234567",
                                         "9007199254740992",
                                         "123.456",
                                         "-123456.7890123456",
                                         "0.12345678901234567",
                                         "2024-02-29",
                                         "2023-11-30",
                                         "1999-12-31 23:59:59",
                                         "2024-12-31T23:59:59.123Z",
                                         "false",
                                         "1,234.5",
                                         "31/01/2024"};
    static const char slips[] = "0123456789-+.,:eTZ /";
    static const struct type types[] = {{.id = TYPE_INTEGER},
                                        {.id = TYPE_BIGINT},
                                        {.id = TYPE_DOUBLE},
                                        {.id = TYPE_DATE},
                                        {.id = TYPE_TIMESTAMP},
                                        {.id = TYPE_DECIMAL, .precision = 5, .scale = 2},
                                        {.id = TYPE_DECIMAL, .precision = 18, .scale = 9}};
    uint64_t seed = 2;
    for (int round = 0; round < 30000; round++) {
        const char *model = models[random_below(&seed, COUNT_OF(models))];
        struct buffer text = {0};
        buffer_format(&text, "%s||%s|%s|%s", model, model, model, model);
        for (uint64_t values = 1 + random_below(&seed, 5); values > 0; values--) {
            size_t size = strlen(model) - random_below(&seed, 3);
            buffer_format(&text, "|%.*s", (int)size, model);
            text.data[text.size - 1 - random_below(&seed, size)] =
                slips[random_below(&seed, sizeof slips - 1)];
        }
        free(read_as(buffer_string(&text), (struct reading){0}, plain_notation()));
        struct reading declared = {.type = types[round % COUNT_OF(types)], .declared = true};
        free(read_as(buffer_string(&text), declared, plain_notation()));
        buffer_release(&text);
    }
}

static void strings_keep_their_codes(void **state)
{
    (void)state;
    uint64_t seed = 3;
    struct texts texts = {0};
    for (uint64_t kinds = 1; kinds <= 1000000; kinds *= 100) {
        for (int i = 0; i < 20000; i++) {
            uint64_t kind = random_below(&seed, kinds);
            char text[64];
            struct bytes value = {
                text, (size_t)snprintf(text, sizeof text, "%*" PRIu64, (int)(kind % 40), kind)};
            assert_true(bytes_equal(texts_at(&texts, texts_add(&texts, value)), value));
        }
        assert_true(texts.count <= kinds);
        assert_int_equal(texts.unshared, kinds == 1000000);
        texts_clear(&texts);
    }
    texts_release(&texts);
}

/* Decoding counts repeats as lookups, even where no table of slots was ever made. */
static void strings_clear_without_slots(void **state)
{
    (void)state;
    struct texts texts = {.unshared = true, .lookups = 1};
    texts_add(&texts, bytes_of("a"));
    texts_clear(&texts);
    assert_int_equal(texts.count, 0);
    texts_release(&texts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(infers_numbers),
        cmocka_unit_test(infers_dates),
        cmocka_unit_test(options_settle_doubts),
        cmocka_unit_test(declared_types_never_round),
        cmocka_unit_test(doubles_round_as_strtod_does),
        cmocka_unit_test(long_doubles_round_as_strtod_does),
        cmocka_unit_test(calendar_agrees_with_libc),
        cmocka_unit_test(every_iso_day_is_read_alike),
        cmocka_unit_test(quick_and_general_paths_agree),
        cmocka_unit_test(strings_keep_their_codes),
        cmocka_unit_test(strings_clear_without_slots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
