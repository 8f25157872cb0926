// Speed must not change a verdict: the prefilter and the bounded matcher against plain PCRE2.
#include "match/line.h"
#include "match/prefilter.h"
#include "plain_regex.h"
#include "random_pattern.h"
#include "unit.h"

#include <ctype.h>

enum {
    SEEDS = 150,
    RULES = 16,
    LINES_PER_RULE = 8
};

struct rule_set {
    struct random_pattern patterns[RULES];
    struct regex *regexes[RULES];
    pcre2_code *references[RULES];
    struct prefilter *filter;
    struct regex_scratch scratch;
};

struct totals {
    size_t lines;
    size_t matches;
    size_t ruled_out;
};

static void create_rule(struct random *random, struct rule_set *set, size_t rule) {
    struct random_pattern *pattern = &set->patterns[rule];
    const bool literal = random_one_in(random, 10);
    struct regex_error error;
    do {
        random_pattern_free(pattern);
        random_pattern_create(random, pattern);
        set->regexes[rule] = regex_compile(buffer_string(&pattern->regex), literal, &error);
    } while (set->regexes[rule] == NULL);
    set->references[rule] = plain_regex_compile(regex_pattern(set->regexes[rule]), literal);
    if (literal) {
        buffer_clear(&pattern->example);
        buffer_append(&pattern->example, buffer_text(&pattern->regex));
    }
}

static void rule_set_free(struct rule_set *set) {
    for (size_t rule = 0; rule < RULES; rule++) {
        regex_free(set->regexes[rule]);
        pcre2_code_free(set->references[rule]);
        random_pattern_free(&set->patterns[rule]);
    }
    prefilter_free(set->filter);
    regex_scratch_free(&set->scratch);
}

// Shifts the example, as the prefilter samples fixed positions, and sometimes damages it.
static void vary(struct random *random, struct text example, struct buffer *line) {
    buffer_clear(line);
    buffer_repeat(line, "-", random_one_in(random, 2) ? random_below(random, 9) : 0);
    buffer_append(line, example);
    buffer_repeat(line, "-", random_one_in(random, 2) ? random_below(random, 9) : 0);
    if (line->length > 0 && random_one_in(random, 3)) {
        char *byte = &line->bytes[random_below(random, line->length)];
        *byte = (char)(random_one_in(random, 2) ? toupper((unsigned char)*byte) : '_');
    }
    if (random_one_in(random, 100)) {
        // A long line takes the metered matcher.
        buffer_repeat(line, "-", 300);
    }
}

static void assert_for(bool holds, const char *claim, const struct regex *regex, struct text line) {
    if (!holds) {
        text_show("Line", line);
        fail_msg("%s, for the regex %s", claim, regex_pattern(regex));
    }
}

// An unfinished line is released as soon as its start rules out every rule.
static void check_start(struct rule_set *set, size_t rule, struct text start) {
    struct regex *regex = set->regexes[rule];
    assert_for(prefilter_allows_start(set->filter, rule, start), "the prefix refuses a good start",
               regex, start);
    assert_for(regex_could_match(regex, start, &set->scratch),
               "the partial match refuses a good start", regex, start);
}

static void check_line(struct random *random, struct rule_set *set, struct text line,
                       struct totals *totals) {
    bool is_candidate[RULES] = {0};
    struct candidates candidates;
    size_t least_next = 0;
    prefilter_search(set->filter, line, &candidates);
    for (size_t rule = 0; prefilter_next(set->filter, &candidates, &rule); least_next = rule + 1) {
        assert_in_range(rule, least_next, RULES - 1);
        is_candidate[rule] = true;
    }
    totals->lines++;
    for (size_t rule = 0; rule < RULES; rule++) {
        const enum regex_result expected = plain_regex_match(set->references[rule], line);
        if (expected == REGEX_GAVE_UP) {
            continue;
        }
        regex_begin_line(&set->scratch);
        const enum regex_result actual = is_candidate[rule]
                                             ? regex_match(set->regexes[rule], line, &set->scratch)
                                             : REGEX_NO_MATCH;
        assert_for(actual == expected, "the verdict is not PCRE2's", set->regexes[rule], line);
        if (expected == REGEX_MATCH) {
            check_start(set, rule, text_slice(line, 0, random_below(random, line.length + 1)));
        }
        totals->matches += expected == REGEX_MATCH;
        totals->ruled_out += !is_candidate[rule];
    }
}

static void verdicts_are_those_of_plain_pcre2(void **state) {
    (void)state;
    struct totals totals = {0};
    struct buffer line = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        struct rule_set set = {0};
        for (size_t rule = 0; rule < RULES; rule++) {
            create_rule(&random, &set, rule);
        }
        set.filter = prefilter_create(set.regexes, RULES);
        for (size_t i = 0; i < RULES * LINES_PER_RULE; i++) {
            vary(&random, buffer_text(&set.patterns[i % RULES].example), &line);
            check_line(&random, &set, buffer_text(&line), &totals);
        }
        rule_set_free(&set);
    }
    buffer_free(&line);
    // Agreement would mean little if nothing matched, or nothing were filtered.
    assert_true(totals.matches > totals.lines / 2);
    assert_true(totals.ruled_out > totals.lines * RULES / 4);
}

static void add_log_line(struct random *random, const struct rule_set *set, struct buffer *log) {
    static const char *const ENDINGS[] = {"\n", "\n", "\n", "\r\n", "\r", NULL};
    struct buffer line = {0};
    const struct text example = buffer_text(&set->patterns[random_below(random, RULES)].example);
    vary(random, random_one_in(random, 4) ? example : text_of("an unrelated line"), &line);
    const size_t cut = random_below(random, line.length + 1);
    buffer_append(log, text_slice(buffer_text(&line), 0, cut));
    buffer_append_string(log, random_one_in(random, 6) ? "\033[1m" : "");
    buffer_append(log, text_from(buffer_text(&line), cut));
    buffer_append_string(log, random_choice(random, ENDINGS));
    buffer_free(&line);
}

static void check_skipped(struct rule_set *set, struct text skipped) {
    struct buffer scratch = {0};
    assert_true(skipped.length == 0 || text_ends_with(skipped, '\n'));
    while (skipped.length > 0) {
        const struct line line = line_first(skipped);
        struct candidates candidates;
        prefilter_search(set->filter, line_text(line, &scratch), &candidates);
        assert_int_equal(candidates.count, 0);
        skipped = text_from(skipped, line.bytes.length);
    }
    buffer_free(&scratch);
}

static void skimming_skips_no_line_that_holds_a_literal(void **state) {
    (void)state;
    size_t skipped = 0;
    size_t total = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        struct rule_set set = {0};
        struct buffer log = {0};
        for (size_t rule = 0; rule < RULES; rule++) {
            create_rule(&random, &set, rule);
        }
        for (size_t i = 0; i < RULES * LINES_PER_RULE; i++) {
            add_log_line(&random, &set, &log);
        }
        set.filter = prefilter_create(set.regexes, RULES);
        prefilter_prepare(set.filter);
        const struct text input = text_slice(buffer_text(&log), 0, log.length - seed % 3);
        struct skim skim = {0};
        for (size_t at = 0; at < input.length;) {
            const size_t end = prefilter_skim(set.filter, input, at, &skim);
            check_skipped(&set, text_slice(input, at, end));
            skipped += end - at;
            at = end + line_first(text_from(input, end)).bytes.length;
        }
        total += input.length;
        buffer_free(&log);
        rule_set_free(&set);
    }
    assert_in_range(skipped, total / 4, total - total / 8);
}

// With that many rules of the one pattern.
static size_t count_candidates(const char *pattern, size_t copies, const char *line) {
    struct regex_error error;
    struct regex *regex = regex_compile(pattern, false, &error);
    assert_non_null(regex);
    struct regex *regexes[2 * MAX_CANDIDATES];
    for (size_t i = 0; i < copies; i++) {
        regexes[i] = regex;
    }
    struct prefilter *filter = prefilter_create(regexes, copies);
    struct candidates candidates;
    size_t count = 0;
    size_t rule = 0;
    prefilter_search(filter, text_of(line), &candidates);
    while (prefilter_next(filter, &candidates, &rule)) {
        count++;
    }
    prefilter_free(filter);
    regex_free(regex);
    return count;
}

static void assert_candidates_for_unrelated_line(const char *const *patterns, size_t expected) {
    for (; *patterns != NULL; patterns++) {
        if (count_candidates(*patterns, 1, "an unrelated line") != expected) {
            fail_msg("expected %zu candidates for %s", expected, *patterns);
        }
    }
}

static void common_syntax_is_filtered(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {
        "Skipped",
        "^ok",
        "(?i)warning",
        "warning|error",
        "(?<what>warning): \\d+",
        "[a-z]+\\.conf$",
        "(?:deprecated){1,2}",
        "x(?=y)warning",
        NULL,
    };
    assert_candidates_for_unrelated_line(PATTERNS, 0);
}

static void unknown_syntax_is_always_a_candidate(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {
        "(?x)warning",      "\\Qwarning\\E",
        "(warning)\\1",     "warning(*ACCEPT)",
        "warning\\K",       "warning\\pL",
        "warning(?#note)",  "(?|warning)",
        "(warning)(?1)",    "warning{,2}",
        "^warning\\cA",     "[[:<:]]warning",
        "(w)?(?(1)arning)", NULL,
    };
    assert_candidates_for_unrelated_line(PATTERNS, 1);
}

static void no_candidate_is_lost_when_there_are_too_many_to_list(void **state) {
    (void)state;
    for (size_t copies = MAX_CANDIDATES - 1; copies <= MAX_CANDIDATES + 2; copies++) {
        assert_int_equal(count_candidates("warning", copies, "a warning, a warning"), copies);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_are_those_of_plain_pcre2),
        cmocka_unit_test(skimming_skips_no_line_that_holds_a_literal),
        cmocka_unit_test(common_syntax_is_filtered),
        cmocka_unit_test(unknown_syntax_is_always_a_candidate),
        cmocka_unit_test(no_candidate_is_lost_when_there_are_too_many_to_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
