// The preset json-wrap, and what counts as a JSON object.
#include "engine/json.h"
#include "fixture.h"
#include "json_record.h"
#include "unit.h"

static struct recorder *start_with_presets(const char *presets) {
    return fixture_start_with("", "", (struct load_request){.config = presets});
}

// The value of this key in each line, which must be a record, with '|' after it.
static void assert_members(const struct buffer *output, const char *key, const char *expected) {
    struct buffer values = {0};
    for (struct text rest = buffer_text(output); rest.length > 0;) {
        const struct text line = line_first(rest).bytes;
        assert_true(json_record_read(line, key, &values));
        buffer_append_byte(&values, '|');
        rest = text_from(rest, line.length);
    }
    assert_holds(&values, expected);
    buffer_free(&values);
}

static void only_valid_objects_count(void **state) {
    (void)state;
    const char *const valid[] = {
        "{}",
        " { \"a\" : [ ] , \"b\" : { } }\r\n",
        "{\"\\u00e9\\n\\/\":\"\xC3\xA9\"}",
        "{\"a\":[0,-1,2.50,1e9,-0.1E-2,true,false,null,[[{\"b\":\"}\"}]]]}",
    };
    const char *const invalid[] = {
        "",
        "{",
        "[1]",
        "\"a\"",
        "{}x",
        "{}{}",
        "{a:1}",
        "{'a':1}",
        "{\"a\"}",
        "{\"a\":}",
        "{,}",
        "{\"a\":1,}",
        "{\"a\":[1,]}",
        "{\"a\":[,1]}",
        "{\"a\":[1 2]}",
        "{\"a\":[}}",
        "{\"a\":01}",
        "{\"a\":1.}",
        "{\"a\":-}",
        "{\"a\":1e}",
        "{\"a\":NaN}",
        "{\"a\":\"\t\"}",
        "{\"a\":\"\\x\"}",
        "{\"a\":\"\\u12\"}",
        "{\"a\":\"\xFF\"}",
        "\033[1m{}",
    };
    for (size_t i = 0; i < sizeof valid / sizeof *valid; i++) {
        const struct text text = text_of(valid[i]);
        assert_true(json_is_object(text));
        for (size_t cut = 0; text.bytes + cut <= strrchr(valid[i], '}'); cut++) {
            assert_false(json_is_object(text_slice(text, 0, cut)));
        }
    }
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++) {
        if (json_is_object(text_of(invalid[i]))) {
            fail_msg("taken for an object: %s", invalid[i]);
        }
    }
}

static void an_object_that_nests_too_deeply_does_not_count(void **state) {
    (void)state;
    for (size_t depth = 255; depth <= 256; depth++) {
        struct buffer text = {0};
        buffer_append_string(&text, "{\"a\":");
        buffer_repeat(&text, "[", depth);
        buffer_repeat(&text, "]", depth);
        buffer_append_string(&text, "}");
        assert_int_equal(json_is_object(buffer_text(&text)), depth == 255);
        buffer_free(&text);
    }
}

static void stray_lines_of_every_level_become_records(void **state) {
    (void)state;
    const struct recorder *recorder = start_with_presets("@json-wrap");
    fixture_print_as(&FROM_VENDOR, "{cut\n\n \n[debug] a\nERROR: b\n");
    fixture_print_as(&FROM_PROGRAM, "{\"message\":\"own\"}\n");
    assert_members(&recorder->stream, "message", "{cut|[debug] a|ERROR: b|own|");
    assert_members(&recorder->stream, "level", "info|debug|error||");
    assert_members(&recorder->stream, "library", "libvendor.so.1|libvendor.so.1|libvendor.so.1||");
}

static void unfinished_text_that_is_let_out_is_a_record(void **state) {
    (void)state;
    struct recorder *recorder = fixture_start_with(
        "", "",
        (struct load_request){.config = "@json-wrap", .drop = "noise", .mute = "libother*"});
    fixture_print_as(&FROM_PROGRAM, "Working");
    assert_false(engine_hides_unfinished(&recorder->engine));
    engine_release(&recorder->engine);
    fixture_print_as(&FROM_PROGRAM, "\n{\"message\":");
    assert_true(engine_hides_unfinished(&recorder->engine));
    fixture_print_as(&FROM_PROGRAM, "\"slow\"}\nmaybe noise");
    engine_release(&recorder->engine);
    fixture_print_as(&FROM_OTHER, "Password?");
    engine_release_prompt(&recorder->engine);
    assert_members(&recorder->stream, "message", "Working|slow|maybe noise|Password?|");
}

static void no_record_is_glued_to_an_object_that_lacks_its_newline(void **state) {
    (void)state;
    struct recorder *recorder = start_with_presets("@json-wrap");
    fixture_print("{\"message\":\"own\"}");
    assert_true(engine_hides_unfinished(&recorder->engine));
    engine_release(&recorder->engine);
    fixture_print("\n{}\rstray\n");
    assert_members(&recorder->stream, "message", "own|{}|stray|");
}

static void a_line_over_the_limit_becomes_several_records(void **state) {
    (void)state;
    const struct recorder *recorder = start_with_presets("@json-wrap");
    struct buffer text = {0};
    buffer_repeat(&text, "x", LINE_LIMIT - 1);
    fixture_print(buffer_string(&text));
    fixture_print("\xC3\xA9\n");
    buffer_append_string(&text, "|\xC3\xA9|");
    assert_members(&recorder->stream, "message", buffer_string(&text));
    buffer_free(&text);
}

static void with_floods_lines_are_wrapped_and_capped_in_either_order(void **state) {
    (void)state;
    const char *const orders[] = {"@floods:@json-wrap", "@json-wrap:@floods"};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        struct recorder *recorder = start_with_presets(orders[i]);
        struct buffer expected = {0};
        fixture_print("out\n");
        recorder->linebuf.stream = STREAM_STDERR;
        for (int line = 0; line < 2005; line++) {
            fixture_print("flood\n\n");
        }
        fixture_print("{\"message\":\"own\"}\n");
        engine_send_notices(&recorder->engine);
        buffer_append_string(&expected, "out|");
        buffer_repeat(&expected, "flood|", 2000);
        buffer_append_string(&expected, "own|");
        assert_members(&recorder->stream, "message", buffer_string(&expected));
        assert_members(&recorder->routed, "message", "quiet: floods: 5 more like: flood|");
        buffer_free(&expected);
    }
}

static void what_another_preset_shows_once_is_a_record_too(void **state) {
    (void)state;
    static const char LINE[] =
        "Warning: Xing stream size off by more than 1%, fuzzy seeking may be "
        "even more fuzzy than by design!\n";
    const struct recorder *recorder = start_with_presets("@json-wrap:@mpg123");
    fixture_print(LINE);
    fixture_print(LINE);
    assert_members(&recorder->stream, "rule", "mpg123-stream-size|");
    assert_members(&recorder->stream, "level", "warn|");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_another_preset_shows_once_is_a_record_too),
        cmocka_unit_test(only_valid_objects_count),
        cmocka_unit_test(an_object_that_nests_too_deeply_does_not_count),
        cmocka_unit_test(stray_lines_of_every_level_become_records),
        cmocka_unit_test(unfinished_text_that_is_let_out_is_a_record),
        cmocka_unit_test(no_record_is_glued_to_an_object_that_lacks_its_newline),
        cmocka_unit_test(a_line_over_the_limit_becomes_several_records),
        cmocka_unit_test(with_floods_lines_are_wrapped_and_capped_in_either_order),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
