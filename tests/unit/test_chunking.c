// Properties of the engine over random rules and logs.
#include "playback.h"
#include "random_rules.h"
#include "unit.h"

#include <stdio.h>

enum {
    SEEDS = 1000
};

struct sample {
    uint64_t seed;
    struct buffer rule_file;
    struct buffer log;
    size_t marked_lines;
    struct ruleset *rules;
    struct playback whole; // the log in one call
};

static void sample_create(struct sample *sample, uint64_t seed) {
    struct random random = {seed};
    *sample = (struct sample){.seed = seed};
    random_rule_file(&random, &sample->rule_file);
    sample->marked_lines = random_log(&random, &sample->log);
    sample->rules = rules_from_text(buffer_string(&sample->rule_file));
    playback_run(&sample->whole, sample->rules, buffer_text(&sample->log), (struct delivery){0});
}

static void sample_free(struct sample *sample) {
    playback_free(&sample->whole);
    ruleset_free(sample->rules);
    buffer_free(&sample->rule_file);
    buffer_free(&sample->log);
}

static void assert_no_fault(const struct sample *sample, const char *fault) {
    if (fault != NULL) {
        text_show("Rules", buffer_text(&sample->rule_file));
        text_show("Log", buffer_text(&sample->log));
        fail_msg("seed %zu: %s", (size_t)sample->seed, fault);
    }
}

static void assert_same_as_in_one_call(struct delivery delivery) {
    const bool short_writes = delivery.short_writes;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct sample sample;
        struct playback cut;
        sample_create(&sample, seed);
        delivery.seed = seed;
        delivery.short_writes = short_writes && playback_allows_short_writes(sample.rules);
        playback_run(&cut, sample.rules, buffer_text(&sample.log), delivery);
        assert_no_fault(&sample, playback_difference(&sample.whole, &cut));
        playback_free(&cut);
        sample_free(&sample);
    }
}

static void byte_by_byte_changes_nothing(void **state) {
    (void)state;
    assert_same_as_in_one_call((struct delivery){.longest_call = 1});
}

static void random_cuts_change_nothing(void **state) {
    (void)state;
    assert_same_as_in_one_call((struct delivery){.longest_call = 40});
}

static void releasing_early_changes_nothing(void **state) {
    (void)state;
    assert_same_as_in_one_call((struct delivery){.longest_call = 7, .release_early = true});
}

static void short_writes_change_no_output(void **state) {
    (void)state;
    assert_same_as_in_one_call((struct delivery){.longest_call = 80, .short_writes = true});
}

static const char *misplaced_line(const struct sample *sample) {
    const struct recorder *recorder = &sample->whole.recorder;
    const struct text stream = buffer_text(&recorder->stream);
    const char *previous = stream.bytes;
    for (size_t number = 0; number < sample->marked_lines; number++) {
        char mark[32];
        snprintf(mark, sizeof mark, "#%zu;", number);
        const size_t copies = text_count(stream, mark) +
                              text_count(buffer_text(&recorder->routed), mark) +
                              text_count(buffer_text(&recorder->dropped), mark);
        if (copies != 1) {
            return copies == 0 ? "a line is lost" : "a line is written twice";
        }
        const char *place = memmem(stream.bytes, stream.length, mark, strlen(mark));
        if (place != NULL && place < previous) {
            return "lines have changed places";
        }
        previous = place != NULL ? place : previous;
    }
    return NULL;
}

static void every_line_is_written_once_or_counted_as_dropped(void **state) {
    (void)state;
    size_t samples_that_drop = 0;
    size_t samples_that_route = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct sample sample;
        sample_create(&sample, seed);
        assert_no_fault(&sample, misplaced_line(&sample));
        assert_no_fault(&sample, playback_imbalance(&sample.whole, buffer_text(&sample.log)));
        samples_that_drop += sample.whole.recorder.dropped.length > 0;
        samples_that_route += sample.whole.recorder.routed.length > 0;
        sample_free(&sample);
    }
    // Rules that never applied would prove nothing.
    assert_in_range(samples_that_drop, SEEDS / 4, SEEDS);
    assert_in_range(samples_that_route, SEEDS / 4, SEEDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(byte_by_byte_changes_nothing),
        cmocka_unit_test(random_cuts_change_nothing),
        cmocka_unit_test(releasing_early_changes_nothing),
        cmocka_unit_test(short_writes_change_no_output),
        cmocka_unit_test(every_line_is_written_once_or_counted_as_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
