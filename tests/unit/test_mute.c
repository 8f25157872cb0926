// Mute, a message's own level, and lines that come slowly.
#include "engine/runtimes.h"
#include "fixture.h"
#include "unit.h"

static struct recorder *start_muting(const char *values) {
    return fixture_start_with("", "", (struct load_request){.mute = values, .program = "app"});
}

static void only_the_named_librarys_errors_stay(void **state) {
    (void)state;
    const struct recorder *recorder = start_muting("libnone*, /usr/lib/libvendor*");
    fixture_print_as(&FROM_VENDOR, "loading\nWARNING: cold\n0 errors\n");
    fixture_print_as(&FROM_VENDOR, "\033[31mERROR\033[0m: no disk\n");
    fixture_print_as(&FROM_OTHER, "other\n");
    fixture_print_as(&FROM_CALLBACK, "logged\n");
    assert_holds(&recorder->stream, "\033[31mERROR\033[0m: no disk\nother\nlogged\n");
    assert_holds(fixture_summary(), "quiet: mute: 3 matched, 3 dropped\n");
}

static void via_takes_what_a_callback_prints(void **state) {
    (void)state;
    const char *const values[] = {"via:libvendor*", "via:*"};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        const struct recorder *recorder = start_muting(values[i]);
        fixture_print_as(&FROM_CALLBACK, "logged\n");
        fixture_print_as(&FROM_PROGRAM, "own\n");
        fixture_print_as(&FROM_PYTHON, "print\n");
        assert_holds(&recorder->stream, "own\nprint\n");
    }
}

static void a_star_spares_the_program_its_language_and_launchers(void **state) {
    (void)state;
    struct recorder *recorder = start_muting("*");
    fixture_print_as(&FROM_OTHER, "chatter\n");
    fixture_print_as(&FROM_PROGRAM, "own\n");
    fixture_print_as(&FROM_PYTHON, "print\n");
    fixture_print_as(NULL, "unknown\n");
    ruleset_select_program(recorder->engine.rules, "mpirun");
    fixture_print_as(&FROM_OTHER, "a rank's result\n");
    assert_holds(&recorder->stream, "own\nprint\nunknown\na rank's result\n");
}

static void runtimes_are_told_from_libraries_with_like_names(void **state) {
    (void)state;
    assert_int_equal(object_kind_of("/lib/libstdc++.so.6"), OBJECT_RUNTIME);
    assert_int_equal(object_kind_of("/usr/lib/R/lib/libR.so"), OBJECT_LANGUAGE);
    assert_int_equal(object_kind_of("/usr/lib/python3.11/lib-dynload/readline.so"),
                     OBJECT_LANGUAGE);
    assert_int_equal(object_kind_of("/lib/libRDKitGraphMol.so.1"), OBJECT_LIBRARY);
    assert_int_equal(object_kind_of("/lib/libuvc.so.0"), OBJECT_LIBRARY);
    assert_int_equal(object_kind_of("/venv/lib/python3.11/site-packages/_x.so"), OBJECT_LIBRARY);
    assert_int_equal(object_kind_of(""), OBJECT_PROGRAM);
}

static void a_keep_rule_overrules_mute_which_comes_before_floods(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start_with(
        "mute = [ \"libvendor*\" ]; presets = [ \"floods\" ];",
        "{ contains = \"wanted\"; action = \"keep\"; }", (struct load_request){0});
    recorder->linebuf.stream = STREAM_STDERR;
    fixture_print_as(&FROM_VENDOR, "chatter\nwanted\n");
    assert_holds(&recorder->stream, "wanted\n");
}

static void a_line_that_plainly_continues_an_error_stays(void **state) {
    (void)state;
    const struct recorder *recorder = start_muting("*");
    fixture_print_as(&FROM_VENDOR, "ERROR: a\nsame call\nbegun in");
    fixture_print_as(&FROM_VENDOR, " that call\n");
    fixture_print_as(&FROM_VENDOR, "\tindented, and then:\n");
    fixture_print_as(&FROM_VENDOR, "after ");
    fixture_print_as(&FROM_VENDOR, "a colon\n");
    fixture_print_as(&FROM_VENDOR, "chatter\n");
    fixture_print_as(&FROM_VENDOR, "  indented chatter\n");
    assert_holds(&recorder->stream, "ERROR: a\nsame call\nbegun in that call\n"
                                    "\tindented, and then:\nafter a colon\n");
}

static void a_marker_or_another_printer_ends_an_error(void **state) {
    (void)state;
    const struct recorder *recorder = start_muting("*");
    fixture_print_as(&FROM_VENDOR, "ERROR: a\nINFO: b\n  c\nERROR: d:\n");
    fixture_print_as(&FROM_OTHER, "  e\n");
    fixture_print_as(&FROM_VENDOR, "ERROR: f:\n");
    fixture_print_as(&FROM_PROGRAM, "own\n");
    fixture_print_as(&FROM_VENDOR, "  g\n");
    assert_holds(&recorder->stream, "ERROR: a\nERROR: d:\nERROR: f:\nown\n");
}

static void a_line_that_no_rule_matches_still_gives_its_level(void **state) {
    (void)state;
    assert_filtered("{ contains = \"detail\"; except_level = \"warn\"; action = \"drop\"; }",
                    "WARNING: a\n  detail 1\nINFO: b\n  detail 2\nERROR: c:\ndetail 3\ndetail 4\n",
                    "WARNING: a\n  detail 1\nINFO: b\nERROR: c:\ndetail 3\n");
}

static void lines_of_a_failed_block_keep_their_levels(void **state) {
    (void)state;
    assert_filtered("{ match = \"^begin\"; block = { until = \"^end\"; }; action = \"drop\"; },"
                    "{ except_level = \"error\"; action = \"drop\"; }",
                    "begin\nERROR: a\n  b\nc\n  d\n", "ERROR: a\n  b\n");
}

static void auto_is_the_own_level_or_info(void **state) {
    (void)state;
    assert_filtered("{ action = \"keep\"; level = \"auto\"; format = \"{level}|{message}\"; }",
                    "plain\nWARNING: a\n  b\n[debug] too verbose\n",
                    "info|plain\nwarn|WARNING: a\nwarn|  b\n");
    const struct recorder *recorder =
        fixture_start("{ action = \"route\"; to = \"syslog\"; level = \"auto\"; }");
    fixture_print("ERROR: a\n");
    assert_int_equal(recorder->last_message.level, LEVEL_ERROR);
}

static void a_slow_line_of_a_muted_library_stays_hidden(void **state) {
    (void)state;
    struct recorder *recorder = start_muting("libvendor*");
    fixture_print_as(&FROM_VENDOR, "loading\r50%");
    assert_true(engine_hides_unfinished(&recorder->engine));
    engine_release(&recorder->engine);
    fixture_print_as(&FROM_PROGRAM, "own");
    assert_false(engine_hides_unfinished(&recorder->engine));
    fixture_print_as(&FROM_PROGRAM, "\n");
    assert_holds(&recorder->stream, "own\n");
}

static void an_earlier_rule_that_drops_by_text_does_not_let_a_slow_line_out(void **state) {
    (void)state;
    struct recorder *recorder =
        fixture_start_with("", "", (struct load_request){.mute = "*", .drop = "load"});
    fixture_print_as(&FROM_VENDOR, "loading");
    assert_true(engine_hides_unfinished(&recorder->engine));
    engine_release(&recorder->engine);
    assert_holds(&recorder->stream, "");
}

static void a_prompt_and_a_slow_error_are_shown(void **state) {
    (void)state;
    struct recorder *recorder = start_muting("libvendor*");
    fixture_print_as(&FROM_VENDOR, "Password? ");
    engine_release_prompt(&recorder->engine);
    fixture_print_as(&FROM_VENDOR, "\nERROR: slow");
    assert_false(engine_hides_unfinished(&recorder->engine));
    engine_release(&recorder->engine);
    assert_holds(&recorder->stream, "Password? \nERROR: slow");
}

static void a_rule_that_needs_text_or_only_counts_holds_no_slow_line(void **state) {
    (void)state;
    const char *const rules[] = {"{ library = \"lib*\"; match = \"load\"; action = \"drop\"; }",
                                 "{ library = \"lib*\"; action = \"keep\"; first = 1; }"};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        struct recorder *recorder = fixture_start(rules[i]);
        fixture_print_as(&FROM_VENDOR, "loading");
        assert_false(engine_hides_unfinished(&recorder->engine));
        engine_release(&recorder->engine);
        assert_holds(&recorder->stream, "loading");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_named_librarys_errors_stay),
        cmocka_unit_test(via_takes_what_a_callback_prints),
        cmocka_unit_test(a_star_spares_the_program_its_language_and_launchers),
        cmocka_unit_test(runtimes_are_told_from_libraries_with_like_names),
        cmocka_unit_test(a_keep_rule_overrules_mute_which_comes_before_floods),
        cmocka_unit_test(a_line_that_plainly_continues_an_error_stays),
        cmocka_unit_test(a_marker_or_another_printer_ends_an_error),
        cmocka_unit_test(a_line_that_no_rule_matches_still_gives_its_level),
        cmocka_unit_test(lines_of_a_failed_block_keep_their_levels),
        cmocka_unit_test(auto_is_the_own_level_or_info),
        cmocka_unit_test(a_slow_line_of_a_muted_library_stays_hidden),
        cmocka_unit_test(an_earlier_rule_that_drops_by_text_does_not_let_a_slow_line_out),
        cmocka_unit_test(a_prompt_and_a_slow_error_are_shown),
        cmocka_unit_test(a_rule_that_needs_text_or_only_counts_holds_no_slow_line),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
