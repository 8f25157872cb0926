// Where lines end, what rules see of them, and what becomes of unfinished ones.
#include "fixture.h"
#include "match/line.h"
#include "unit.h"

static const char DROP_NOISE[] = "{ match = \"^noise$\"; action = \"drop\"; }";

static void rules_do_not_see_endings_escapes_or_padding(void **state) {
    (void)state;
    assert_filtered(DROP_NOISE, "a\nnoise\r\nb\r\nnoise", "a\nb\r\n");
    assert_filtered(DROP_NOISE, "\033[1;31mno\033[0mise\033[K\n", "");
    assert_filtered(DROP_NOISE, "\033]0;title\anoise\n\033]8;;link\033\\noise\n", "");
    assert_filtered(DROP_NOISE, "\033Mnoise\033(B\nnoise\033[1\n", "");
    assert_bytes_filtered(DROP_NOISE, BYTES("noise\0\0\r\nnoise\0\033[m\n"), BYTES(""));
}

static void what_passes_keeps_its_bytes(void **state) {
    (void)state;
    const struct text log = BYTES("\033[31mred\033[0m\r\nno\0ise\nnoise \n\n\xFF\0\0\nlast");
    assert_bytes_filtered(DROP_NOISE, log, log);
}

static void a_bare_carriage_return_ends_a_line(void **state) {
    (void)state;
    assert_filtered(DROP_NOISE, "10%\rnoise\r20%\r\rnoise\r\n", "10%\r20%\r\r");
}

static void a_line_over_the_limit_passes_unfiltered(void **state) {
    (void)state;
    const struct recorder *recorder = fixture_start("{ match = \"^x\"; action = \"drop\"; }");
    struct buffer line = {0};
    buffer_repeat(&line, "x", LINE_LIMIT);
    fixture_print(buffer_string(&line));
    fixture_print("\n");
    assert_holds(&recorder->stream, "");

    fixture_print(buffer_string(&line));
    fixture_print("x");
    assert_int_equal(recorder->stream.length, LINE_LIMIT + 1);
    fixture_print("x\nx is filtered again\n");
    assert_int_equal(recorder->stream.length, LINE_LIMIT + 3);
    buffer_free(&line);
}

static void a_released_line_passes_to_its_end(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start("{ contains = \"noise\"; action = \"drop\"; }");
    fixture_print("Continue? ");
    assert_holds(&recorder->stream, "");
    engine_release(&recorder->engine);
    assert_holds(&recorder->stream, "Continue? ");
    fixture_print("noise\nnoise\n");
    assert_holds(&recorder->stream, "Continue? noise\n");
}

static void released_text_that_a_route_applies_to_is_routed(void **state) {
    (void)state;
    struct recorder *recorder =
        fixture_start("{ match = \"^[.]\"; action = \"route\"; to = \"stderr\"; }");
    fixture_print("...");
    engine_release(&recorder->engine);
    fixture_print("{}\n");
    assert_holds(&recorder->routed, "...\n");
    assert_holds(&recorder->stream, "{}\n");
}

static void a_late_newline_shares_the_fate_of_its_carriage_return(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start(DROP_NOISE);
    fixture_print("noise\r");
    engine_release(&recorder->engine);
    fixture_print("\nkept\r");
    engine_release(&recorder->engine);
    fixture_print("\n");
    assert_holds(&recorder->stream, "kept\r\n");
}

static void a_start_that_no_rule_could_match_is_not_held(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start(DROP_NOISE);
    recorder->engine.release_early = true;
    fixture_print("no");
    assert_holds(&recorder->stream, "");
    fixture_print("w");
    assert_holds(&recorder->stream, "now");
    fixture_print("\nCompiling...");
    assert_holds(&recorder->stream, "now\nCompiling...");
}

static void a_short_write_stops_before_anything_is_dropped(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start(DROP_NOISE);
    recorder->room = 3;
    assert_int_equal(recorder_feed(recorder, text_of("no noise\nnoise\n")), 3);
    assert_holds(fixture_summary(), "");
    recorder->room = SIZE_MAX;
    fixture_print("noise\nnoise\n");
    assert_holds(&recorder->stream, "no noise\n");
    assert_holds(fixture_summary(), "quiet: text:1: 1 matched, 1 dropped\n");
}

static void a_split_joins_what_was_around_the_match(void **state) {
    (void)state;
    static const char RULES[] = "{ contains = \"noise\"; split = true; action = \"drop\"; },"
                                "{ match = \"^ab$\"; action = \"drop\"; }";
    assert_filtered(RULES, "noiseresult\n", "result\n");
    assert_filtered(RULES, "xnoiseynoisez\r\n", "xyz\r\n");
    assert_filtered(RULES, "anoiseb\n", "");
    assert_filtered(RULES, "noise\nnoisenoise\033[0m\n\n", "\n");
    assert_filtered(RULES, "\033[1mx\033[2mno\033[3mise\033[4my\n", "\033[1mx\033[2m\033[4my\n");
}

static void a_kept_split_is_a_line_of_its_own(void **state) {
    (void)state;
    static const char RULE[] = "{ match = \"[0-9]*\"; split = true; action = \"keep\"; }";
    assert_filtered(RULE, "a12b3\nno digits\n45", "12\n3\nab\nno digits\n45\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_do_not_see_endings_escapes_or_padding),
        cmocka_unit_test(what_passes_keeps_its_bytes),
        cmocka_unit_test(a_bare_carriage_return_ends_a_line),
        cmocka_unit_test(a_line_over_the_limit_passes_unfiltered),
        cmocka_unit_test(a_released_line_passes_to_its_end),
        cmocka_unit_test(released_text_that_a_route_applies_to_is_routed),
        cmocka_unit_test(a_late_newline_shares_the_fate_of_its_carriage_return),
        cmocka_unit_test(a_start_that_no_rule_could_match_is_not_held),
        cmocka_unit_test(a_short_write_stops_before_anything_is_dropped),
        cmocka_unit_test(a_split_joins_what_was_around_the_match),
        cmocka_unit_test(a_kept_split_is_a_line_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
