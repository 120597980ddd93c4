#include "tests/unit/reading.h"
#include "tests/unit/unit.h"

/* Reads the text whole, and checks that every split size gives the same. */
static void read_all_ways(const struct table_config *table, const char *text,
                          struct transcript *out)
{
    transcribe(table, bytes_of(text), 0, out);
    for (size_t split = 1; split < strlen(text); split++) {
        struct transcript parts;
        transcribe(table, bytes_of(text), split, &parts);
        if (!transcripts_agree(out, &parts))
            fail_msg("splits of %zu bytes change the reading of:\n%s", split, text);
        transcript_release(&parts);
    }
}

static void expect_rows(const struct table_config *table, const char *text, const char *cells,
                        const char *bad_lines)
{
    struct transcript got;
    read_all_ways(table, text, &got);
    if (got.error.kind != ERROR_NONE)
        fail_msg("%s, in:\n%s", got.error.message, text);
    assert_string_equal(buffer_string(&got.cells), cells);
    assert_string_equal(buffer_string(&got.bad_lines), bad_lines);
    transcript_release(&got);
}

static void expect_error(const struct table_config *table, const char *text, uint64_t line,
                         const char *words)
{
    struct transcript got;
    read_all_ways(table, text, &got);
    if (got.error.kind != ERROR_DATA)
        fail_msg("no error in:\n%s\nbut:\n%s", text, buffer_string(&got.cells));
    if (!strstr(got.error.message, words) && !strstr(got.error.hint, words))
        fail_msg("no \"%s\" in \"%s\", for:\n%s", words, got.error.message, text);
    assert_int_equal(got.error_line, line);
    transcript_release(&got);
}

static void saved_forms_give_the_same_table(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "id,name\n1,x\n2,y\n",
        "id,name\r\n1,x\r\n2,y",
        "id,name\r1,x\r2,y\r",
        "id,name\n1,x\r2,y\r\n",
        "\xef\xbb\xbf\"id\",name\n1,x\n2,y\n",
        "id,name\r\n1,x\r\n2,y\r\n\x1a",
        "id;name\n1;x\n2;y\n",
        "id\tname\n1\tx\n2\ty\n",
        "id|name\n1|x\n2|y\n",
        "sep=:\r\nid:name\n1:x\n2:y\n",
        "\n,\nid,name\n\n1,x\n,\n  \n,,,\n2,y\n\n",
        "id,name,\n1,x,\n2,y,\n",
        "id,name,,,\n1,x,,,\n2,y,,,\n",
        "id,name\n1,x,\n2,y,\n",
        "id,name,\n1,x\n2,y\n",
        "Report\nid,name\n1,x\n2,y\n",
        "Report,\n,\nid,name\n1,x\n2,y\n",
        "Report, May\n\nid;name\n1;x\n2;y\n",
        "# from a, b, c\n# more\nid,name\n1,x\n2,y\n",
        "Report\nid,name,\n1,x,\n2,y,\n",
        " id , name\n 1,\tx \n2  , \"y\" \n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        expect_rows(&table_config_defaults, forms[i], "id|name\n[1][x]\n[2][y]\n", "");
}

static void cells_keep_their_values(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"\n\n", ""},
        {"a,b", "a|b\n"},
        {"a,b\n\"\",\n\" x \",\"\"\"\"\n", "a|b\n[]-\n[ x ][\"]\n"},
        {"a,b\n\"1\r\n2,3\n\",\"say \"\"hi\"\"\"\n", "a|b\n[1\r\n2,3\n][say \"hi\"]\n"},
        {"a,b\n5\" pipe,6\"\n7,\"x\"\n", "a|b\n[5\" pipe][6\"]\n[7][x]\n"},
        {"a;b\n1,5;2,5\n3,5;4,5\n", "a|b\n[1,5][2,5]\n[3,5][4,5]\n"},
        {"a,b\nx;y;z,1\np;q;r,2\n", "a|b\n[x;y;z][1]\n[p;q;r][2]\n"},
        {"a\nx;y\n\nz\n", "a\n[x;y]\n[z]\n"},
        {",a,A,a_2,\n1,2,3,4,5\n", "column_1|a|A_3|a_2|column_5\n[1][2][3][4][5]\n"},
        {"name,\nann,x\nbob,y\n", "name|column_2\n[ann][x]\n[bob][y]\n"},
        {",n\nx,NA\nz,1\n", "column_1|n\n[x][NA]\n[z][1]\n"},
        {"Our staff\na,b,c\nx,y,z\n", "a|b|c\n[x][y][z]\n"},
        {"\xef\xbb\xbf", ""},
        {"#id,n\nx,y\nz,1\n", "#id|n\n[x][y]\n[z][1]\n"},
        {"Source,Bank,\n\nland,2020,2021,2022\nNA,1,2,3\n", "land|2020|2021|2022\n[NA][1][2][3]\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_rows(&table_config_defaults, cases[i][0], cases[i][1], "");
}

static void malformed_text_names_its_line(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t line;
        const char *words;
    } cases[] = {
        {"a,b\n\"1\n\",2\n3\n", 4, "1 field, but 2"},
        {"a,b\n1,2\n3,4,\n", 3, "3 fields"},
        {"a,b\nx,y,z\np,q,5\n", 2, "3 fields"},
        {"a,b,\n1,2,\n3,4\n", 3, "empty last one"},
        {"a,b\n1,2\n3,\"x\n4,y\n", 3, "not closed"},
        {"a,b\n\"Big\" Joe,2\n", 2, "quote: none"},
        {"\"a,b\n1,2\n", 1, "not closed"},
        {"a,b\n1,\"x\ncaf\xe9\"\n", 3, "read_options.encoding"},
        {"\nann\xe9,b\n1,2\n", 2, "0xE9"},
        {"a,b;c\n1,2;3\n", 1, "read_options.delim"},
        {"name\nSmith, Jo\nDoe, Al\n", 1, "read_options.skip"},
        {"Who,,What,\nid,name,kg,cm\n1,x,2,3\n", 1, "read_options.skip"},
        {"Report, May\n\nid,name\n1,x\n", 1, "read_options.skip"},
        {"name,\nann,kg\nbob,5\n", 1, "read_options.skip"},
        {"my tags\na;b;c\nd;e;f\n", 1, "read_options.skip"},
        {"# by Ann, May\nid,name\n1,x\n", 1, "read_options.skip"},
        {"price\n1,5\n2,5\n", 1, "read_options.delim"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_error(&table_config_defaults, cases[i].text, cases[i].line, cases[i].words);
}

static void options_settle_the_dialect(void **state)
{
    (void)state;
    struct table_config table = table_config_defaults;
    table.read.skip = 2;
    table.read.quote = 0;
    table.read.trim = false;
    expect_rows(&table, "x,y\n\"\na,b\n\"1, 2\n", "a|b\n[\"1][ 2]\n", "");

    table = table_config_defaults;
    table.read.header = false;
    expect_rows(&table, "1|x\n2|\n", "column_1|column_2\n[1][x]\n[2]-\n", "");
    table.declared = (struct schema){(struct field[]){{.name = "p"}, {.name = "q"}}, 2};
    expect_rows(&table, "1,5;2,5\n", "p|q\n[1,5][2,5]\n", "");
    expect_rows(&table, "1|x|\n2|y|\n", "p|q\n[1][x]\n[2][y]\n", "");
    expect_error(&table, "1,2,3\n", 1, "3 fields");

    table = table_config_defaults;
    table.read.encoding = "windows-1252";
    expect_rows(&table, "\xe9,b\n\"\x80\"\"\",x\n", "é|b\n[€\"][x]\n", "");
    expect_error(&table, "a,b\n1,\x81\n", 2, "windows-1252");
    table.read.encoding = "shift_jis";
    expect_rows(&table, "a|b\n\x83\x7c|1\n", "a|b\n[ポ][1]\n", "");
    expect_error(&table, "a|b\n1|2\n\x83", 3, "shift_jis");
}

static void quarantine_keeps_the_good_rows(void **state)
{
    (void)state;
    struct table_config table = table_config_defaults;
    table.read.quarantine = true;
    expect_rows(&table, "a,b\n1\n2,\"open\n3,x\n4,\"y\"\n5,\xff\n6,\"open\n7,z",
                "a|b\n[3][x]\n[4][y]\n[7][z]\n", "2 3 6 7 ");
}

static void expect_refusal(struct buffer *text, uint64_t line, const char *words)
{
    struct transcript got;
    transcribe(&table_config_defaults, buffer_bytes(text), 0, &got);
    assert_int_equal(got.error.kind, ERROR_DATA);
    assert_non_null(strstr(got.error.message, words));
    assert_int_equal(got.error_line, line);
    transcript_release(&got);
    buffer_release(text);
}

static void limits_are_refused(void **state)
{
    (void)state;
    struct buffer text = {0};
    for (int i = 0; i <= MAX_COLUMNS; i++)
        buffer_format(&text, "c%d%c", i, i < MAX_COLUMNS ? ',' : '\n');
    expect_refusal(&text, 1, "limit is 20000");

    buffer_format(&text, "a,b\n1,2\n3,\"x\n");
    memset(buffer_reserve(&text, MAX_RECORD_BYTES + 9), 'x', MAX_RECORD_BYTES + 9);
    text.size += MAX_RECORD_BYTES + 9;
    expect_refusal(&text, 3, "64");
}

static void fixed_width_cuts_by_bytes(void **state)
{
    (void)state;
    static const struct fixed_column columns[] = {
        {.name = "n", .start = 1, .length = 3, .trim = true},
        {.name = "wide", .start = 4, .length = 18, .trim = true},
        {.name = "raw", .start = 22, .length = 2},
    };
    struct table_config table = table_config_defaults;
    table.format = INPUT_FIXED_WIDTH;
    table.fixed = (struct fixed_spec){columns, 3, 0, 1, "P", 4};
    expect_rows(&table, "P  7         a, \"b     x\r\nH other\nEOF\n\nP   é               z   more",
                "n|wide|raw\n[7][a, \"b][ x]\n-[é               z]-\n", "");
    expect_error(&table, "H other\nP 12 short\n", 2, "needs 24");
    expect_error(&table, "P12é                     \n", 1, "inside a character");
    table.read.encoding = "latin1";
    expect_rows(&table, "P12\xe9\xe8                 xy\n", "n|wide|raw\n[12é][è][xy]\n", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_forms_give_the_same_table),
        cmocka_unit_test(cells_keep_their_values),
        cmocka_unit_test(malformed_text_names_its_line),
        cmocka_unit_test(options_settle_the_dialect),
        cmocka_unit_test(quarantine_keeps_the_good_rows),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(fixed_width_cuts_by_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
