/* Seeded properties of the scanner, and of the reader on top of it. */
#include "core/base/cpu.h"
#include "core/base/utf8.h"
#include "core/read/cells.h"
#include "core/read/record.h"
#include "tests/unit/reading.h"
#include "tests/unit/unit.h"

#include <iconv.h>

#define PICK(seed, array) ((array)[random_below(seed, COUNT_OF(array))])

static void assert_same_positions(struct positions a, struct positions b)
{
    assert_int_equal(a.count, b.count);
    assert_memory_equal(a.items, b.items, a.count * sizeof *a.items);
}

static void vector_and_portable_scans_agree(void **state)
{
    (void)state;
    if (!cpu_has_avx2())
        skip();
    static const char alphabet[] = ",,,;\t\"\"\n\r  ab\0\x21\x80\xa0\xac\xff";
    static char text[40000 + WINDOW_PADDING];
    struct scan vector, portable;
    scan_init(&vector, true);
    scan_init(&portable, false);
    for (uint64_t round = 0, seed = 1; round < 400; round++) {
        size_t size = 1 + random_below(&seed, round % 20 ? 600 : 40000);
        uint64_t sparseness = 1 + random_below(&seed, 8);
        for (size_t i = 0; i < size; i++)
            text[i] = (char)(random_below(&seed, sparseness) ? 'x' : PICK(&seed, alphabet));
        struct syntax syntax = {",;\t"[round % 3], round % 7 ? '"' : 0, round % 5};
        bool quoted = syntax.quote && round % 2;
        scan_view(&vector, syntax, (struct view){text, size, false}, quoted);
        scan_view(&portable, syntax, (struct view){text, size, false}, quoted);
        assert_same_positions(vector.ends, portable.ends);
        assert_same_positions(vector.untidy, portable.untidy);
        assert_same_positions(vector.strays, portable.strays);
        assert_int_equal(vector.record_count, portable.record_count);
        assert_memory_equal(vector.marks, portable.marks,
                            (vector.record_count + 1) * sizeof *vector.marks);
    }
    scan_release(&vector);
    scan_release(&portable);
}

static void utf8_check_agrees_with_iconv(void **state)
{
    (void)state;
    static const char *const characters[] = {
        "a", "plain words", "é", "€", "😀", "\xe0\xa0\x80", "\xed\x9f\xbf", "\xf4\x8f\xbf\xbf"};
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    struct buffer text = {0};
    for (uint64_t round = 0, seed = 2; round < 30000; round++) {
        for (text.size = 0; text.size < 300;) {
            struct bytes character = bytes_of(PICK(&seed, characters));
            buffer_append(&text, character.data, character.size);
        }
        text.data[random_below(&seed, text.size)] = (char)random_next(&seed);
        char wide[1024], *in = text.data, *out = wide;
        size_t left = text.size, room = sizeof wide;
        iconv(converter, &in, &left, &out, &room);
        assert_int_equal(utf8_valid_size(buffer_bytes(&text)), text.size - left);
    }
    buffer_release(&text);
    iconv_close(converter);
}

static void fixed_cells_lose_only_outer_spaces(void **state)
{
    (void)state;
    enum { ROWS = 21, LINE_BYTES = 40 };
    char text[ROWS * LINE_BYTES + TEXT_PADDING];
    uint32_t starts[ROWS];
    for (uint32_t row = 0; row < ROWS; row++)
        starts[row] = row * LINE_BYTES;
    for (uint64_t round = 0, seed = 3; round < 2000; round++) {
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (char)(random_below(&seed, 2 + round % 7) ? ' ' : "0!\xa0"[i % 4]);
        struct cell place = {round % 11, 1 + round % 20}, cells[ROWS];
        uint8_t present[ROWS];
        cells_trimmed_at(text, starts, place, ROWS, cells, present);
        for (size_t row = 0; row < ROWS; row++) {
            struct bytes cell =
                blanks_trim((struct bytes){text + starts[row] + place.start, place.size});
            assert_true(
                bytes_equal(cell, (struct bytes){text + cells[row].start, cells[row].size}));
            assert_int_equal(present[row], cell.size > 0);
        }
    }
}

/* A random table as text, with what reading it must give. */
struct made_table {
    uint64_t seed;
    char delimiter;
    bool quote_all, padded;
    struct buffer text;
    struct transcript expected;
};

static void make_value(struct made_table *made, struct buffer *value)
{
    static const char *const pieces[] = {"a", "word", "12", "3.5", "é",  "😀",    " ",  "\"",
                                         ",", ";",    "\t", "|",   "\n", "\r\n", "\r", "\n1,2\n"};
    size_t variety = random_below(&made->seed, 4) ? 6 : COUNT_OF(pieces);
    size_t count = random_below(&made->seed, random_below(&made->seed, 200) ? 5 : 300);
    for (value->size = 0; count > 0; count--) {
        struct bytes piece = bytes_of(pieces[random_below(&made->seed, variety)]);
        buffer_append(value, piece.data, piece.size);
    }
}

static void write_cell(struct made_table *made, struct buffer *value, bool must_show)
{
    const char *text = buffer_string(value);
    bool quoted = made->quote_all || strpbrk(text, (char[]){made->delimiter, '\n', '\r', 0}) ||
                  text[0] == '"' || blanks_trim(buffer_bytes(value)).size < value->size ||
                  (must_show && value->size == 0);
    buffer_append(&made->text, "  ", made->padded ? random_below(&made->seed, 3) : 0);
    buffer_append(&made->text, "\"", quoted);
    for (const char *at = text; *at; at++) {
        buffer_append(&made->text, "\"", quoted && *at == '"');
        buffer_append_byte(&made->text, *at);
    }
    buffer_append(&made->text, "\"", quoted);
    buffer_append(&made->text, "  ", made->padded ? random_below(&made->seed, 3) : 0);
    note_cell(&made->expected.cells, buffer_bytes(value), quoted || value->size > 0);
    made->expected.lines += line_ends_in(buffer_bytes(value));
}

static void make_table(struct made_table *made, size_t columns, size_t rows)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    struct transcript *expected = &made->expected;
    struct buffer value = {0};
    for (size_t i = 0; i < columns; i++) {
        buffer_format(&made->text, "c%zu%c", i, i + 1 < columns ? made->delimiter : '\n');
        buffer_format(&expected->cells, "c%zu%c", i, i + 1 < columns ? '|' : '\n');
    }
    expected->lines = 1;
    for (size_t row = 0; row < rows; row++) {
        if (random_below(&made->seed, 20) == 0) {
            buffer_format(&made->text, "\r\n");
            expected->skipped[SKIP_BLANK]++;
            expected->lines++;
        }
        buffer_format(&expected->row_lines, "%" PRIu64 " ", ++expected->lines);
        for (size_t i = 0; i < columns; i++) {
            buffer_append(&made->text, &made->delimiter, i > 0);
            make_value(made, &value);
            write_cell(made, &value, i == row % columns);
        }
        buffer_append_byte(&expected->cells, '\n');
        if (row + 1 < rows || random_below(&made->seed, 2))
            buffer_format(&made->text, "%s", PICK(&made->seed, line_ends));
    }
    buffer_release(&value);
}

static void random_tables_survive_any_split(void **state)
{
    (void)state;
    size_t spans = 0, wrong_guesses = 0;
    for (uint64_t round = 0; round < 300; round++) {
        struct made_table made = {round, ",;\t|"[round % 4], round % 3 == 0, round % 5 == 0,
                                  {0},   {.lines = 0}};
        make_table(&made, 2 + random_below(&made.seed, 9),
                   random_below(&made.seed, round % 30 ? 60 : 9000));
        uint64_t splits[] = {0, 1 + made.text.size / 40,
                             1 + random_below(&made.seed, made.text.size)};
        for (size_t i = 0; i < COUNT_OF(splits); i++) {
            struct transcript got;
            transcribe(&table_config_defaults, buffer_bytes(&made.text), splits[i], &got);
            if (!transcripts_agree(&got, &made.expected))
                fail_msg("round %" PRIu64 ", splits of %" PRIu64 ": %s", round, splits[i],
                         got.error.message);
            if (splits[i] > 4000) {
                spans += made.text.size / splits[i];
                wrong_guesses += got.wrong_guesses;
            }
            transcript_release(&got);
        }
        transcript_release(&made.expected);
        buffer_release(&made.text);
    }
    assert_in_range(wrong_guesses * 20, 0, spans);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_and_portable_scans_agree),
        cmocka_unit_test(utf8_check_agrees_with_iconv),
        cmocka_unit_test(fixed_cells_lose_only_outer_spaces),
        cmocka_unit_test(random_tables_survive_any_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
