// Templates, JSON records and remembered values.
#include "fixture.h"
#include "json_record.h"
#include "unit.h"

#define REPLACEMENT "\xEF\xBF\xBD"

static const char *const OBJECTS[] = {"libinner.so", "libouter.so"};
static const struct caller VENDOR = {.count = 2, .objects = OBJECTS};

static const char REMEMBERING[] =
    "{ match = \"^load(?: (?<model>\\w+))?\"; action = \"remember\"; },"
    "{ match = \"^run(?: (?<model>\\w+))?\"; action = \"keep\"; format = \"[{model}]\"; }";

static void every_built_in_field_is_filled_in(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start(
        "{ name = \"n\"; action = \"keep\"; level = \"warn\"; format = \"{time} {level} "
        "{rule} {stream} {program} {pid} {tid} {library} {{{message}}}\"; }");
    recorder->caller = &VENDOR;
    recorder->linebuf.stream = STREAM_STDERR;
    recorder->stamp.wall_ms = 1709168523004;
    fixture_print("\033[1mtext\r\n");
    assert_holds(&recorder->stream,
                 "2024-02-29T01:02:03.004Z warn n stderr app 41 42 libinner.so {text}\n");
}

static void groups_are_filled_in_by_number_and_by_name(void **state) {
    (void)state;
    assert_filtered(
        "{ match = \"(a)?(?<rest>b+)\"; action = \"keep\"; format = \"{2}/{1}/{rest}\"; }",
        "abb\nb", "bb/a/bb\nb//b\n");
}

static void a_template_that_ends_in_a_newline_gets_no_second_one(void **state) {
    (void)state;
    assert_filtered("{ action = \"keep\"; format = \"{level}\\n{message}\\n\"; }", "a\n",
                    "info\na\n");
}

static void text_that_is_filled_in_is_never_expanded_again(void **state) {
    (void)state;
    assert_filtered("{ match = \"(.+)\"; action = \"keep\"; format = \"{message} {1}\"; }",
                    "{pid}{{%s\n", "{pid}{{%s {pid}{{%s\n");
}

static void a_blocks_message_joins_its_lines_and_its_groups_are_the_first_lines(void **state) {
    (void)state;
    assert_filtered("{ match = \"^begin (.)\"; block = { until = \"^(end)\"; }; action = \"keep\"; "
                    "format = \"{1}<{message}>\"; }",
                    "\033[1mbegin x\r\n\033[2ma\rend\r\n", "x<begin x\na\nend>\n");
}

static void a_value_is_empty_until_set_and_a_rules_own_group_wins(void **state) {
    (void)state;
    assert_filtered(REMEMBERING, "run\nload a\nrun\nload\nrun\nrun b\nrun\n",
                    "[]\nload a\n[a]\nload\n[a]\n[b]\n[a]\n");
}

static void a_thread_recalls_its_own_value_or_else_the_latest(void **state) {
    (void)state;
    const struct recorder *first = fixture_start(REMEMBERING);
    struct recorder second;
    recorder_start(&second, first->engine.rules);
    fixture_print("load a\n");
    recorder_feed(&second, text_of("run\nload b\nrun\n"));
    fixture_print("run\n");
    assert_holds(&first->stream, "load a\n[a]\n");
    assert_holds(&second.stream, "[a]\nload b\n[b]\n");
    recorder_free(&second);
}

static void a_line_is_remembered_once_however_often_it_is_split(void **state) {
    (void)state;
    const struct recorder *recorder =
        fixture_start("{ name = \"r\"; match = \"(?<digit>[0-9])\"; action = \"remember\"; },"
                      "{ name = \"s\"; match = \"[0-9]\"; split = true; action = \"keep\"; "
                      "format = \"{message}:{digit}\"; }");
    fixture_print("1a2\n");
    fixture_print("3b");
    fixture_print("4\n");
    assert_holds(&recorder->stream, "1:1\n2:1\na\n3:3\n4:3\nb\n");
    assert_mentions(fixture_summary(), "r: 2 matched");
}

static void released_text_is_not_remembered(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start(REMEMBERING);
    fixture_print("load whole\nload ha");
    engine_release(&recorder->engine);
    fixture_print("lf\nrun\n");
    assert_holds(&recorder->stream, "load whole\nload half\n[whole]\n");
}

static void a_record_has_the_fields_then_the_groups_and_values_that_are_set(void **state) {
    (void)state;
    struct recorder *recorder =
        fixture_start("{ match = \"^load (?<model>.+)|(?<never>^$)\"; action = \"remember\"; },"
                      "{ name = \"n\"; match = \"^(?<count>[0-9]+)(?<unit>s)?\"; "
                      "action = \"route\"; to = \"stderr\"; format = \"json\"; }");
    recorder->caller = &VENDOR;
    fixture_print("load a\n4 configs\n");
    assert_holds(
        &recorder->routed,
        "{\"time\":\"1970-01-01T00:00:00.000Z\",\"level\":\"info\",\"rule\":\"n\","
        "\"stream\":\"stdout\",\"program\":\"app\",\"pid\":41,\"tid\":42,"
        "\"library\":\"libinner.so\",\"message\":\"4 configs\",\"count\":\"4\",\"model\":\"a\"}\n");
}

static void a_record_is_valid_whatever_the_bytes(void **state) {
    (void)state;
    const struct {
        struct text printed;
        struct text recorded;
    } cases[] = {
        {BYTES("\"\\\t\b\0\x7F"), BYTES("\"\\\t\b\0\x7F")},
        {BYTES("\xC3\xA9\xE2\x82\xAC\xF4\x8F\xBF\xBF"),
         BYTES("\xC3\xA9\xE2\x82\xAC\xF4\x8F\xBF\xBF")},
        {BYTES("\x80x\xFF"), BYTES(REPLACEMENT "x" REPLACEMENT)},
        // Broken off, overlong, a surrogate, and beyond U+10FFFF.
        {BYTES("\xE2\x82\"\xF0\x9F\x98"), BYTES(REPLACEMENT "\"" REPLACEMENT)},
        {BYTES("\xC0\xAF\xE0\x9F"), BYTES(REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT)},
        {BYTES("\xED\xA0\x80"), BYTES(REPLACEMENT REPLACEMENT REPLACEMENT)},
        {BYTES("\xF4\x90"), BYTES(REPLACEMENT REPLACEMENT)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct recorder *recorder =
            fixture_start("{ name = \"\\\"\xFF\"; action = \"keep\"; format = \"json\"; }");
        struct buffer message = {0};
        recorder_feed(recorder, cases[i].printed);
        fixture_print("\n");
        assert_true(json_record_read(buffer_text(&recorder->stream), "message", &message));
        assert_texts_equal(buffer_text(&message), cases[i].recorded);
        buffer_free(&message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_field_is_filled_in),
        cmocka_unit_test(groups_are_filled_in_by_number_and_by_name),
        cmocka_unit_test(a_template_that_ends_in_a_newline_gets_no_second_one),
        cmocka_unit_test(text_that_is_filled_in_is_never_expanded_again),
        cmocka_unit_test(a_blocks_message_joins_its_lines_and_its_groups_are_the_first_lines),
        cmocka_unit_test(a_value_is_empty_until_set_and_a_rules_own_group_wins),
        cmocka_unit_test(a_thread_recalls_its_own_value_or_else_the_latest),
        cmocka_unit_test(a_line_is_remembered_once_however_often_it_is_split),
        cmocka_unit_test(released_text_is_not_remembered),
        cmocka_unit_test(a_record_has_the_fields_then_the_groups_and_values_that_are_set),
        cmocka_unit_test(a_record_is_valid_whatever_the_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
