#include "fixture.h"

#include "unit.h"

static struct recorder recorder;
static struct buffer summary;

struct recorder *fixture_start_with(const char *settings, const char *rules,
                                    struct load_request variables) {
    struct buffer file = {0};
    buffer_printf(&file, "%s rules = ( %s );", settings, rules);
    variables.text = buffer_text(&file);
    fixture_end(NULL);
    recorder_start(&recorder, rules_from_request(variables));
    buffer_free(&file);
    return &recorder;
}

struct recorder *fixture_start(const char *rules) {
    return fixture_start_with("", rules, (struct load_request){.program = "app"});
}

int fixture_end(void **state) {
    (void)state;
    recorder_free(&recorder);
    ruleset_free(recorder.engine.rules);
    recorder.engine.rules = NULL;
    buffer_free(&summary);
    return 0;
}

void fixture_print(const char *input) {
    assert_int_equal(recorder_feed(&recorder, text_of(input)), strlen(input));
}

void fixture_print_as(const struct caller *caller, const char *input) {
    recorder.caller = caller;
    recorder.workspace.output_call++;
    fixture_print(input);
}

void fixture_print_last(const char *input) {
    fixture_print(input);
    engine_finish(&recorder.engine);
}

const struct buffer *fixture_summary(void) {
    buffer_clear(&summary);
    engine_summarize(recorder.engine.rules, &summary);
    return &summary;
}

void assert_bytes_filtered(const char *rules, struct text input, struct text expected) {
    const size_t call_lengths[] = {input.length, 1};
    for (size_t i = 0; i < sizeof call_lengths / sizeof *call_lengths; i++) {
        fixture_start(rules);
        for (size_t at = 0; at < input.length; at += call_lengths[i]) {
            recorder_feed(&recorder, text_slice(input, at, at + call_lengths[i]));
        }
        engine_finish(&recorder.engine);
        assert_texts_equal(buffer_text(&recorder.stream), expected);
    }
}

void assert_filtered(const char *rules, const char *input, const char *expected) {
    assert_bytes_filtered(rules, text_of(input), text_of(expected));
}
