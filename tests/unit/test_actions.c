// Which rule decides a line, and what its action, level and limit do.
#include "fixture.h"
#include "unit.h"

static const char *const VENDOR_OBJECTS[] = {"libavutil.so.57", "libavcodec.so.59"};
static const struct caller VENDOR = {.count = 2, .objects = VENDOR_OBJECTS};

static void the_first_rule_that_applies_decides(void **state) {
    (void)state;
    assert_filtered(
        "{ contains = \"a.b\"; action = \"keep\"; }, { contains = \"a\"; action = \"drop\"; }",
        "a.b\naxb\nc\n", "a.b\nc\n");
}

static void rules_select_by_stream(void **state) {
    (void)state;
    struct recorder *recorder =
        fixture_start("{ contains = \"a\"; stream = \"stdout\"; action = \"drop\"; },"
                      "{ contains = \"b\"; stream = \"stderr\"; action = \"drop\"; }");
    fixture_print("a1\nb1\n");
    recorder->linebuf.stream = STREAM_STDERR;
    fixture_print("a2\nb2\n");
    assert_holds(&recorder->stream, "b1\na2\n");
}

static void rules_select_by_program(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start("{ program = \"a?p*\"; action = \"drop\"; }");
    fixture_print("from app\n");
    ruleset_select_program(recorder->engine.rules, "snapp");
    fixture_print("from snapp\n");
    ruleset_select_program(recorder->engine.rules, NULL);
    fixture_print("from nobody\n");
    assert_holds(&recorder->stream, "from snapp\nfrom nobody\n");
}

static void rules_select_by_any_library_on_the_way_to_the_lines_start(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start("{ library = \"libavcodec*\"; action = \"drop\"; }");
    fixture_print("unknown\nbegun by the application, ");
    recorder->caller = &VENDOR;
    fixture_print("ended by the vendor\nthe vendor's\nbegun by the vendor, ");
    recorder->caller = NULL;
    fixture_print("ended by the application\n");
    assert_holds(&recorder->stream, "unknown\nbegun by the application, ended by the vendor\n");
}

static void a_routed_message_has_its_bytes_and_says_where_it_is_from(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start(
        "{ name = \"codec\"; action = \"route\"; to = \"journal\"; level = \"trace\"; }");
    recorder->caller = &VENDOR;
    recorder->linebuf.stream = STREAM_STDERR;
    fixture_print_last("\033[1mbold\r\nunfinished");
    assert_holds(&recorder->stream, "");
    assert_holds(&recorder->routed, "\033[1mbold\r\nunfinished\n");
    assert_string_equal(recorder->last_message.rule, "codec");
    assert_string_equal(recorder->last_message.library, "libavutil.so.57");
    assert_int_equal(recorder->last_message.level, LEVEL_TRACE);
    assert_int_equal(recorder->last_message.stream, STREAM_STDERR);
}

static void a_failed_destination_leaves_the_line_on_its_stream(void **state) {
    (void)state;
    struct recorder *recorder =
        fixture_start_with("dropped = \"syslog\";",
                           "{ name = \"r\"; contains = \"routed\"; action = \"route\"; to = "
                           "\"stderr\"; format = \"json\"; },"
                           "{ name = \"d\"; contains = \"dropped\"; action = \"drop\"; }",
                           (struct load_request){0});
    recorder->destinations_fail = true;
    fixture_print_last("a\nrouted\r\nb\ndropped\nrouted");
    assert_holds(&recorder->stream, "a\nrouted\r\nb\ndropped\nrouted");
    assert_holds(fixture_summary(), "quiet: r: 2 matched, 0 dropped\n"
                                    "quiet: d: 1 matched, 0 dropped\n");
}

static void rules_of_one_name_share_a_limit_and_a_count(void **state) {
    (void)state;
    const struct recorder *recorder =
        fixture_start_with("dropped = \"stderr\";",
                           "{ name = \"unused\"; contains = \"z\"; action = \"drop\"; },"
                           "{ name = \"both\"; contains = \"a\"; action = \"keep\"; first = 2; },"
                           "{ name = \"both\"; contains = \"b\"; action = \"keep\"; first = 2; }",
                           (struct load_request){0});
    fixture_print_last("a1\nb2\na3\r\nb4");
    assert_holds(&recorder->stream, "a1\nb2\n");
    assert_holds(&recorder->dropped, "a3\r\nb4\n");
    assert_holds(fixture_summary(), "quiet: both: 4 matched, 2 dropped\n");
}

static void a_window_opens_at_a_message_and_restarts_after_it_closes(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start("{ action = \"keep\"; first = 2; per = 1.5; }");
    static const int TIMES[] = {1000, 1001, 1002, 2499, 2500, 9000, 10000, 10499, 10500};
    for (size_t i = 0; i < sizeof TIMES / sizeof *TIMES; i++) {
        struct buffer line = {0};
        buffer_printf(&line, "%d\n", TIMES[i]);
        recorder->monotonic_ms = TIMES[i];
        fixture_print(buffer_string(&line));
        buffer_free(&line);
    }
    assert_holds(&recorder->stream, "1000\n1001\n2500\n9000\n10000\n10500\n");
}

static void a_first_message_survives_a_stream_that_is_full(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start("{ action = \"keep\"; first = 1; }");
    const struct text line = text_of("only once\n");
    recorder->room = 0;
    const size_t taken = recorder_feed(recorder, line);
    recorder->room = SIZE_MAX;
    recorder_feed(recorder, text_from(line, taken));
    assert_holds(&recorder->stream, "only once\n");
}

static void a_forked_child_counts_afresh(void **state) {
    (void)state;
    const struct recorder *recorder = fixture_start("{ action = \"keep\"; first = 1; }");
    fixture_print("parent 1\nparent 2\n");
    ruleset_after_fork(recorder->engine.rules);
    fixture_print("child 1\n");
    assert_holds(&recorder->stream, "parent 1\nchild 1\n");
    assert_holds(fixture_summary(), "quiet: text:1: 1 matched, 0 dropped\n");
}

static void kept_messages_above_the_level_are_dropped(void **state) {
    (void)state;
    static const struct {
        const char *settings;
        const char *variable;
        const char *expected;
    } CASES[] = {
        {"", NULL, "error\ninfo\nplain\n"},
        {"max_level = \"error\";", NULL, "error\nplain\n"},
        {"max_level = \"none\";", NULL, "plain\n"},
        {"max_level = \"none\";", "DEBUG", "error\ninfo\ndebug\nplain\n"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        const struct recorder *recorder =
            fixture_start_with(CASES[i].settings,
                               "{ contains = \"error\"; action = \"keep\"; level = \"error\"; },"
                               "{ contains = \"info\"; action = \"keep\"; level = \"info\"; },"
                               "{ contains = \"debug\"; action = \"keep\"; level = \"debug\"; },"
                               "{ action = \"keep\"; }",
                               (struct load_request){.level = CASES[i].variable});
        fixture_print("error\ninfo\ndebug\nplain\n");
        assert_holds(&recorder->stream, CASES[i].expected);
    }
}

static void a_message_above_the_level_does_not_use_up_the_limit(void **state) {
    (void)state;
    assert_filtered(
        "{ name = \"n\"; contains = \"a\"; action = \"keep\"; first = 1; level = \"debug\"; },"
        "{ name = \"n\"; contains = \"b\"; action = \"keep\"; first = 1; }",
        "a\nb1\nb2\n", "b1\n");
}

static void shown_rules_change_nothing_and_still_count(void **state) {
    (void)state;
    const struct recorder *recorder = fixture_start_with(
        "",
        "{ name = \"gpu-split\"; contains = \"a\"; split = true; action = \"drop\"; },"
        "{ name = \"gpu-block\"; contains = \"b\"; block = { lines = 2; }; action = \"drop\"; },"
        "{ name = \"json\"; contains = \"c\"; action = \"route\"; to = \"stderr\"; format = "
        "\"json\"; },"
        "{ name = \"hidden\"; action = \"drop\"; }",
        (struct load_request){.show = "gpu-*,json"});
    fixture_print("xay\nb\nd\nc\nd\n");
    assert_holds(&recorder->stream, "xay\nb\nd\nc\n");
    assert_holds(&recorder->routed, "");
    assert_holds(fixture_summary(), "quiet: gpu-split: 1 matched, 0 dropped\n"
                                    "quiet: gpu-block: 1 matched, 0 dropped\n"
                                    "quiet: json: 1 matched, 0 dropped\n"
                                    "quiet: hidden: 1 matched, 1 dropped\n");
}

static void a_regex_that_gives_up_lets_the_line_pass_and_warns_once(void **state) {
    (void)state;
    const struct recorder *recorder =
        fixture_start("{ name = \"slow\"; match = \"^(a+)+$\"; action = \"drop\"; },"
                      "{ contains = \"!\"; action = \"drop\"; }");
    struct buffer lines = {0};
    for (int i = 0; i < 2; i++) {
        buffer_repeat(&lines, "a", 100);
        buffer_append_string(&lines, "!\n");
    }
    fixture_print(buffer_string(&lines));
    fixture_print("aaa\n");
    assert_holds(&recorder->stream, buffer_string(&lines));
    assert_mentions(&recorder->warnings, "quiet: rule slow: ");
    assert_int_equal(text_count(buffer_text(&recorder->warnings), "\n"), 1);
    buffer_free(&lines);
}

static void a_regex_of_many_kilobytes_still_filters_long_lines(void **state) {
    (void)state;
    struct buffer rule = {0};
    buffer_append_string(&rule, "{ action = \"drop\"; match = \"^(a+)+$");
    for (int i = 0; i < 500; i++) {
        buffer_printf(&rule, "|known message number %d;", i);
    }
    buffer_append_string(&rule, "\"; }");
    const struct recorder *recorder = fixture_start(buffer_string(&rule));
    struct buffer padding = {0};
    buffer_repeat(&padding, "a", 300);

    fixture_print("known message number 499;");
    fixture_print(buffer_string(&padding));
    fixture_print("\n");
    assert_holds(&recorder->warnings, "");
    assert_holds(&recorder->stream, "");

    fixture_print(buffer_string(&padding));
    fixture_print("!\n");
    assert_mentions(&recorder->warnings, "gave up");
    assert_mentions(&recorder->stream, "a!\n");
    buffer_free(&padding);
    buffer_free(&rule);
}

static void a_line_that_was_filtered_before_can_only_be_dropped(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start(
        "{ name = \"a\"; match = \"^a\"; action = \"keep\"; first = 1; format = \"<{message}>\"; },"
        "{ name = \"b\"; action = \"drop\"; }");
    recorder->filtered_before = "a1\n";
    fixture_print("a1\na2\n");
    recorder->filtered_before = "b\n";
    fixture_print("b\n");
    assert_holds(&recorder->stream, "a1\n<a2>\n");
    assert_holds(fixture_summary(),
                 "quiet: a: 1 matched, 0 dropped\nquiet: b: 1 matched, 1 dropped\n");
}

static void a_recording_says_which_rule_took_each_message(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start_with("", "{ match = \"^a\"; action = \"drop\"; }",
                                                   (struct load_request){.record = "/record"});
    fixture_print_as(&FROM_CALLBACK, "a\nb\nslow");
    engine_release(&recorder->engine);
    assert_holds(&recorder->stream, "b\nslow");
    assert_holds(&recorder->routed, "41 stdout 1,0,0,1,1,0 app/libvendor.so.1//a\r\n"
                                    "41 stdout 0,0,0,1,1,0 app/libvendor.so.1//b\r\n"
                                    "41 stdout 0,0,1,1,1,0 app/libvendor.so.1//slow\r\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_that_was_filtered_before_can_only_be_dropped),
        cmocka_unit_test(a_recording_says_which_rule_took_each_message),
        cmocka_unit_test(the_first_rule_that_applies_decides),
        cmocka_unit_test(rules_select_by_stream),
        cmocka_unit_test(rules_select_by_program),
        cmocka_unit_test(rules_select_by_any_library_on_the_way_to_the_lines_start),
        cmocka_unit_test(a_routed_message_has_its_bytes_and_says_where_it_is_from),
        cmocka_unit_test(a_failed_destination_leaves_the_line_on_its_stream),
        cmocka_unit_test(rules_of_one_name_share_a_limit_and_a_count),
        cmocka_unit_test(a_window_opens_at_a_message_and_restarts_after_it_closes),
        cmocka_unit_test(a_first_message_survives_a_stream_that_is_full),
        cmocka_unit_test(a_forked_child_counts_afresh),
        cmocka_unit_test(kept_messages_above_the_level_are_dropped),
        cmocka_unit_test(a_message_above_the_level_does_not_use_up_the_limit),
        cmocka_unit_test(shown_rules_change_nothing_and_still_count),
        cmocka_unit_test(a_regex_that_gives_up_lets_the_line_pass_and_warns_once),
        cmocka_unit_test(a_regex_of_many_kilobytes_still_filters_long_lines),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
