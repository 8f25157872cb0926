// The input is a line that seeds random rules, and then a log. However the log is cut into calls,
// the result is the same, and nothing is lost or doubled.
#include "fuzz.h"
#include "tests/unit/playback.h"
#include "tests/unit/random_rules.h"

static uint64_t seed_from(struct text text) {
    uint64_t seed = 0;
    for (size_t i = 0; i < text.length; i++) {
        seed = seed * 257 + (unsigned char)text.bytes[i];
    }
    return seed;
}

static void require_no_fault(const char *fault, const struct buffer *rule_file) {
    if (fault != NULL) {
        text_show(fault, buffer_text(rule_file));
    }
    require(fault == NULL, "the engine's result is sound under these rules");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct text log = {(const char *)data, size};
    struct random random = {seed_from(take_line(&log))};
    struct buffer rule_file = {0};
    random_rule_file(&random, &rule_file);
    struct ruleset *rules = rules_from_text(buffer_string(&rule_file));

    struct playback whole;
    playback_run(&whole, rules, log, (struct delivery){0});
    require_no_fault(playback_imbalance(&whole, log), &rule_file);

    struct delivery delivery = {.seed = size};
    delivery.longest_call = 1 + random_below(&random, 20);
    delivery.release_early = random_one_in(&random, 2);
    delivery.short_writes = random_one_in(&random, 4) && playback_allows_short_writes(rules);
    struct playback cut;
    playback_run(&cut, rules, log, delivery);
    require_no_fault(playback_difference(&whole, &cut), &rule_file);

    playback_free(&cut);
    playback_free(&whole);
    ruleset_free(rules);
    buffer_free(&rule_file);
    return 0;
}
