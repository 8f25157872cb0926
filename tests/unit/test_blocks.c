// Messages of several lines: where they end, their conditions and their limits.
#include "fixture.h"
#include "unit.h"

#include <stdio.h>

static const char *dropping_block(const char *keys) {
    static char rule[256];
    snprintf(rule, sizeof rule, "{ match = \"^begin\"; action = \"drop\"; block = { %s }; }", keys);
    return rule;
}

static const char UNTIL[] = "until = \"^end\";";
static const char NESTED[] = "until = \"^end\"; open = \"^begin\";";
static const char WHILE[] = "while = \"^ \";";

static void each_kind_of_block_ends_where_it_says(void **state) {
    (void)state;
    assert_filtered(dropping_block("lines = 1;"), "a\nbegin\nb\n", "a\nb\n");
    assert_filtered(dropping_block("lines = 3;"), "a\nbegin\nbegin\nb\nc\n", "a\nc\n");
    assert_filtered(dropping_block(UNTIL), "a\nbegin\nb\nend\nend\n", "a\nend\n");
    assert_filtered(dropping_block("until = \"end\";"), "begin end\nb\nend\nc\n", "c\n");
    assert_filtered(dropping_block(WHILE), "begin\n a\n b\nbegin\nc\n d\n", "c\n d\n");
    assert_filtered(dropping_block(NESTED), "begin\nbegin\nend\na\nend\nb\n", "b\n");
}

static void a_line_that_closes_and_opens_keeps_the_depth(void **state) {
    (void)state;
    assert_filtered(dropping_block("until = \"[}]\"; open = \"[{]\";"),
                    "begin {\n} else {\na\n}\nb\n", "b\n");
}

static void a_block_is_counted_once_and_sent_in_one_piece(void **state) {
    (void)state;
    const struct recorder *recorder = fixture_start_with(
        "dropped = \"stderr\";", dropping_block(UNTIL), (struct load_request){0});
    fixture_print("begin\r\n");
    fixture_print("\033[1ma\nend\n");
    assert_int_equal(recorder->dropped_messages, 1);
    assert_holds(&recorder->dropped, "begin\r\n\033[1ma\nend\n");
    assert_holds(fixture_summary(), "quiet: text:1: 1 matched, 1 dropped\n");
}

static void conditions_decide_whether_the_rule_applies(void **state) {
    (void)state;
    const char *rule = dropping_block("until = \"^end\"; having = \"fail\";");
    assert_filtered(rule, "begin\nfail\nend\nbegin fail\nend\nbegin\nend\n", "begin\nend\n");
    rule = dropping_block("while = \"^ \"; ending = \"fail\";");
    assert_filtered(rule, "begin\n ok\n fail\nbegin\n fail\n ok\n", "begin\n fail\n ok\n");
}

static void a_nested_block_can_match_inside_one_that_fails(void **state) {
    (void)state;
    assert_filtered(dropping_block("until = \"^end\"; open = \"^begin\"; ending = \"fail\";"),
                    "begin 1\nbegin 2\na\nend fail\nb\nend ok\n", "begin 1\nb\nend ok\n");
}

static void a_failed_blocks_first_line_goes_on_and_the_others_start_afresh(void **state) {
    (void)state;
    assert_filtered(
        "{ contains = \"noise\"; action = \"drop\"; },"
        "{ match = \"^begin\"; action = \"drop\"; block = { lines = 3; having = \"z\"; }; },"
        "{ match = \"^begin\"; action = \"keep\"; format = \"later: {message}\"; }",
        "begin\nnoise\na\n", "later: begin\na\n");
}

static void only_a_while_block_is_complete_when_cut_short(void **state) {
    (void)state;
    const struct {
        const char *keys;
        const char *expected;
    } cases[] = {
        {WHILE, ""},
        {UNTIL, "begin\n a\n"},
        {NESTED, "begin\n a\n"},
        {"lines = 3;", "begin\n a\n"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct recorder *recorder = fixture_start(dropping_block(cases[i].keys));
        fixture_print("begin\n a\nunfinished");
        assert_true(linebuf_has_block(&recorder->linebuf));
        assert_holds(&recorder->stream, "");
        engine_cut_block(&recorder->engine);
        assert_holds(&recorder->stream, cases[i].expected);
        assert_texts_equal(linebuf_held(&recorder->linebuf), text_of("unfinished"));
    }
}

static void a_second_first_line_shows_that_the_end_went_missing(void **state) {
    (void)state;
    assert_filtered(dropping_block(UNTIL), "begin 1\na\nbegin 2\nb\nend\nc\n", "begin 1\na\nc\n");
}

static const struct buffer *print_nested(size_t depth) {
    const struct recorder *recorder = fixture_start(dropping_block(NESTED));
    struct buffer log = {0};
    buffer_repeat(&log, "begin\n", depth);
    buffer_repeat(&log, "end\n", depth);
    fixture_print_last(buffer_string(&log));
    buffer_free(&log);
    return &recorder->stream;
}

static void a_depth_of_64_cuts_a_block_short(void **state) {
    (void)state;
    assert_holds(print_nested(63), "");
    assert_holds(print_nested(64), "begin\nend\n");
}

enum {
    MEBIBYTE = 1024 * 1024,
    FILLER_LENGTH = 128
};

// Prints a block's first line and indented lines, that many bytes in all.
static const struct buffer *print_open_block(const char *keys, size_t length) {
    const struct recorder *recorder = fixture_start(dropping_block(keys));
    char line[FILLER_LENGTH + 1];
    snprintf(line, sizeof line, "%-*s\n", FILLER_LENGTH - 1, "begin");
    fixture_print(line);
    memset(line, ' ', FILLER_LENGTH - 1);
    for (size_t printed = FILLER_LENGTH; printed < length; printed += FILLER_LENGTH) {
        fixture_print(line);
    }
    return &recorder->stream;
}

static void sixteen_mebibytes_cut_a_block_short(void **state) {
    (void)state;
    const struct buffer *stream = print_open_block(UNTIL, 16 * MEBIBYTE);
    assert_int_equal(stream->length, 0);
    fixture_print("\n");
    assert_int_equal(stream->length, 16 * MEBIBYTE + 1);

    stream = print_open_block(WHILE, 16 * MEBIBYTE);
    fixture_print(" beyond\n");
    assert_holds(stream, " beyond\n");
}

static void many_nested_blocks_that_fail_all_pass(void **state) {
    (void)state;
    const struct recorder *recorder =
        fixture_start(dropping_block("until = \"^end\"; open = \"^begin\"; having = \"never\";"));
    struct buffer log = {0};
    buffer_repeat(&log, "begin\n", 2000);
    buffer_repeat(&log, "end\n", 2000);
    fixture_print_last(buffer_string(&log));
    assert_holds(&recorder->stream, buffer_string(&log));
    buffer_free(&log);
}

static void lines_that_are_filtered_afresh_keep_their_own_caller(void **state) {
    (void)state;
    static const char *const OBJECTS[] = {"libvendor.so"};
    static const struct caller VENDOR = {.count = 1, .objects = OBJECTS};
    struct recorder *recorder =
        fixture_start("{ match = \"^begin\"; action = \"drop\"; block = { until = \"^end\"; }; },"
                      "{ library = \"libvendor*\"; action = \"drop\"; }");
    fixture_print("begin\n");
    recorder->caller = &VENDOR;
    fixture_print("the vendor's\n");
    recorder->caller = NULL;
    fixture_print_last("the application's\n");
    assert_holds(&recorder->stream, "begin\nthe application's\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_block_ends_where_it_says),
        cmocka_unit_test(a_line_that_closes_and_opens_keeps_the_depth),
        cmocka_unit_test(a_block_is_counted_once_and_sent_in_one_piece),
        cmocka_unit_test(conditions_decide_whether_the_rule_applies),
        cmocka_unit_test(a_nested_block_can_match_inside_one_that_fails),
        cmocka_unit_test(a_failed_blocks_first_line_goes_on_and_the_others_start_afresh),
        cmocka_unit_test(only_a_while_block_is_complete_when_cut_short),
        cmocka_unit_test(a_second_first_line_shows_that_the_end_went_missing),
        cmocka_unit_test(a_depth_of_64_cuts_a_block_short),
        cmocka_unit_test(sixteen_mebibytes_cut_a_block_short),
        cmocka_unit_test(many_nested_blocks_that_fail_all_pass),
        cmocka_unit_test(lines_that_are_filtered_afresh_keep_their_own_caller),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
