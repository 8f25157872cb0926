// Which dropped messages are remembered, and how they are reported.
#include "engine/replay.h"
#include "fixture.h"
#include "random.h"
#include "unit.h"

static struct buffer report;

static void append_text(void *context, struct text text) {
    buffer_append(context, text);
}

static const struct buffer *report_under(struct ruleset *rules) {
    buffer_free(&report);
    replay_report(rules, text_of("app failed"), (struct stamp){0}, append_text, &report);
    return &report;
}

static void the_last_200_are_reported_once(void **state) {
    (void)state;
    fixture_start("{ action = \"drop\"; replay = true; }");
    struct buffer expected = {0};
    buffer_printf(&expected, "quiet: app failed; the last 200 of 4,012 hidden messages:\n");
    for (int i = 0; i < 4011; i++) {
        fixture_print(i < 3812 ? "early\n" : "late\n");
    }
    fixture_print_last("unfinished");
    buffer_repeat(&expected, "late\n", 199);
    buffer_append_string(&expected, "unfinished\n");
    assert_holds(report_under(NULL), buffer_string(&expected));
    assert_holds(report_under(NULL), "");
    buffer_free(&expected);
}

static void the_variable_the_setting_and_the_key_switch_it(void **state) {
    (void)state;
    const struct {
        const char *variable;
        const char *settings;
        const char *key;
        const char *replayed;
    } rows[] = {
        {NULL, "", "", "muted\n"},
        {NULL, "", "replay = true;", "dropped\nmuted\n"},
        {NULL, "replay = true;", "", "dropped\nmuted\n"},
        {NULL, "replay = true;", "replay = false;", "muted\n"},
        {NULL, "replay = false;", "", ""},
        {"1", "replay = false;", "", "dropped\nmuted\n"},
        {"0", "replay = true;", "replay = true;", ""},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct buffer rule = {0};
        buffer_printf(&rule, "{ match = \"^dropped\"; action = \"drop\"; %s }", rows[i].key);
        fixture_start_with(rows[i].settings, buffer_string(&rule),
                           (struct load_request){.mute = "*", .replay = rows[i].variable});
        fixture_print_as(&FROM_VENDOR, "dropped\nmuted\n");
        const struct text text = buffer_text(report_under(NULL));
        assert_texts_equal(text_from(text, line_first(text).bytes.length),
                           text_of(rows[i].replayed));
        buffer_free(&rule);
    }
}

static void under_json_wrap_the_report_is_records(void **state) {
    (void)state;
    const struct recorder *recorder =
        fixture_start_with("", "", (struct load_request){.mute = "*", .config = "@json-wrap"});
    fixture_print_as(&FROM_VENDOR, "WARNING: \"cold\"\n");
    assert_holds(report_under(recorder->engine.rules),
                 "{\"time\":\"1970-01-01T00:00:00.000Z\",\"level\":\"error\",\"rule\":\"replay\","
                 "\"stream\":\"stderr\",\"program\":\"\",\"pid\":0,\"tid\":0,\"library\":\"\","
                 "\"message\":\"quiet: app failed; the last 1 of 1 hidden messages:\"}\n"
                 "{\"time\":\"1970-01-01T00:00:00.000Z\",\"level\":\"warn\",\"rule\":\"replay\","
                 "\"stream\":\"stdout\",\"program\":\"\",\"pid\":0,\"tid\":0,"
                 "\"library\":\"libvendor.so.1\",\"message\":\"WARNING: \\\"cold\\\"\"}\n");
}

static void every_live_replay_is_reported_but_none_after_a_fork(void **state) {
    (void)state;
    const struct replayed message = {text_of("a\n"), STREAM_STDOUT, ""};
    struct replay *freed = replay_create();
    struct replay *live = replay_create();
    replay_add(freed, &message);
    replay_add(live, &message);
    replay_free(freed);
    assert_holds(report_under(NULL), "quiet: app failed; the last 1 of 1 hidden messages:\na\n");
    replay_add(live, &message);
    replay_add(NULL, &message);
    replay_after_fork();
    assert_holds(report_under(NULL), "");
    replay_free(live);
}

// The report of the replay, without its heading. It is then freed.
static struct text messages_of(struct replay *replay) {
    buffer_free(&report);
    replay_write(replay, text_of(""), append_text, &report);
    replay_free(replay);
    return text_from(buffer_text(&report), line_first(buffer_text(&report)).bytes.length);
}

// The messages that fit are the longest run of latest ones within both limits.
static void check_seed(uint64_t seed) {
    enum {
        COUNT = 300
    };
    struct random random = {seed};
    struct replay *replay = replay_create();
    struct buffer all = {0};
    size_t starts[COUNT];
    const size_t longest = 1 + random_below(&random, (size_t)1 << (seed % 17));
    for (size_t i = 0; i < COUNT; i++) {
        const size_t length = 1 + random_below(&random, random_one_in(&random, 9) ? longest : 300);
        starts[i] = all.length;
        assert_true(buffer_reserve(&all, length));
        memset(all.bytes + all.length, 'a' + (int)(i % 26), length);
        all.length += length;
        all.bytes[all.length - 1] = '\n';
        replay_add(replay, &(struct replayed){.bytes = text_from(buffer_text(&all), starts[i])});
    }
    size_t first = COUNT - REPLAY_MAX_MESSAGES;
    while (all.length - starts[first] > REPLAY_MAX_BYTES) {
        first++;
    }
    assert_texts_equal(messages_of(replay), text_from(buffer_text(&all), starts[first]));
    assert_mentions(&report, "quiet: the last ");
    assert_mentions(&report, " of 300 hidden messages:\n");
    buffer_free(&all);
}

static void the_latest_messages_that_fit_are_kept_whole(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 500; seed++) {
        check_seed(seed);
    }
}

static void of_a_huge_message_the_start_is_kept(void **state) {
    (void)state;
    struct buffer huge = {0};
    struct replay *replay = replay_create();
    buffer_repeat(&huge, "0123456789", REPLAY_MAX_BYTES);
    replay_add(replay, &(struct replayed){.bytes = buffer_text(&huge)});
    huge.bytes[REPLAY_MAX_BYTES] = '\n';
    assert_texts_equal(messages_of(replay),
                       text_slice(buffer_text(&huge), 0, REPLAY_MAX_BYTES + 1));
    buffer_free(&huge);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_200_are_reported_once),
        cmocka_unit_test(the_variable_the_setting_and_the_key_switch_it),
        cmocka_unit_test(under_json_wrap_the_report_is_records),
        cmocka_unit_test(every_live_replay_is_reported_but_none_after_a_fork),
        cmocka_unit_test(the_latest_messages_that_fit_are_kept_whole),
        cmocka_unit_test(of_a_huge_message_the_start_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
