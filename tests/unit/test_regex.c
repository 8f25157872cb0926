// A regex gives one answer, whenever it is compiled and whichever way it is run.
#include "base/memory.h"
#include "match/literals.h"
#include "match/regex.h"
#include "plain_regex.h"
#include "random_pattern.h"
#include "tests/support/skip.h"
#include "unit.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RUNS = 300, // well past the point at which a regex gets machine code
    OUTLINES = 60000,
    SMALL_STACK = 12 * 1024,
    STACK_AREA = 256 * 1024,
};

static void assert_steady(const char *pattern, struct text line) {
    struct regex_error error;
    struct regex *regex = regex_compile(pattern, false, &error);
    assert_non_null(regex);
    pcre2_code *reference = plain_regex_compile(pattern, false);
    const enum regex_result expected = plain_regex_match(reference, line);
    struct regex_scratch scratch = {0};
    for (int run = 0; run < RUNS; run++) {
        regex_begin_line(&scratch);
        if (regex_match(regex, line, &scratch) != expected) {
            fail_msg("run %d of %s, on %zu bytes, is not PCRE2's", run, pattern, line.length);
        }
    }
    regex_scratch_free(&scratch);
    pcre2_code_free(reference);
    regex_free(regex);
}

static void a_verdict_does_not_depend_on_how_often_the_rule_has_run(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {
        "(*NOTEMPTY)z*",
        "(*NOTEMPTY_ATSTART)^z*",
        "(*NO_JIT)(*NOTEMPTY)z*",
        "(*NO_START_OPT)(*COMMIT)b",
        "(*LIMIT_MATCH=1)(a|b)+-",
        "(*LIMIT_DEPTH=1)(a|b)+-",
        "(*NUL)a.",
        "a(*SKIP)c|b",
        "z*",
        "^a\\w-",
        NULL,
    };
    struct buffer long_line = {0};
    buffer_append_string(&long_line, "ab");
    buffer_repeat(&long_line, "-", 400);
    for (const char *const *pattern = PATTERNS; *pattern != NULL; pattern++) {
        assert_steady(*pattern, text_of("ab-"));
        assert_steady(*pattern, text_of("az"));
        assert_steady(*pattern, buffer_text(&long_line));
    }
    buffer_free(&long_line);
}

// Mostly broken, unlike random_pattern's.
static void scramble(struct random *random, struct buffer *pattern) {
    static const char *const PIECES[] = {
        "a", "z",   "0",   " ",   "^",   "$",     ".",     "|",  "(",  ")",    "(?:",   "(?i)",
        "[", "]",   "[^",  "-",   "\\",  "\\d",   "\\b",   "*",  "+",  "?",    "{",     "}",
        ",", "{2}", "{0}", "{,}", "{1,", "{3,2}", "{999}", ":",  "=",  "(?=",  "(?!",   "(?<=",
        "!", "<",   ">",   "\\.", "\\]", "[a-z]", "(a|b)", "\\", "\n", "\xFF", "(?<n>", NULL,
    };
    for (size_t count = 1 + random_below(random, 7); count > 0; count--) {
        buffer_append_string(pattern, random_choice(random, PIECES));
    }
}

static uint32_t number_about(const pcre2_code *code, uint32_t what) {
    uint32_t number = 0;
    pcre2_pattern_info(code, what, &number);
    return number;
}

static bool check_outline(const char *pattern) {
    struct literals unused;
    const struct regex_outline outline = literals_extract(pattern, false, &unused);
    if (!outline.is_certain) {
        return false;
    }
    pcre2_code *code = plain_regex_compile(pattern, false);
    if (code == NULL) {
        fail_msg("the outline is certain of %s, which PCRE2 refuses", pattern);
    }
    const bool is_anchored = (number_about(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED) != 0;
    if (outline.is_anchored != is_anchored ||
        outline.needs_text != (number_about(code, PCRE2_INFO_MATCHEMPTY) == 0) ||
        outline.group_count != number_about(code, PCRE2_INFO_CAPTURECOUNT) ||
        number_about(code, PCRE2_INFO_NAMECOUNT) != 0) {
        fail_msg("the outline of %s is not PCRE2's", pattern);
    }
    pcre2_code_free(code);
    return true;
}

static void check_trusted(const char *pattern) {
    pcre2_code *code = plain_regex_compile(pattern, false);
    if (code == NULL) {
        return;
    }
    struct regex_error error;
    struct regex *regex = regex_trust(pattern, false, &error);
    const bool is_anchored = (number_about(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED) != 0;
    if (regex_group_count(regex) < number_about(code, PCRE2_INFO_CAPTURECOUNT) ||
        regex_name_count(regex) != number_about(code, PCRE2_INFO_NAMECOUNT) ||
        (is_anchored && !regex_could_be_anchored(regex))) {
        fail_msg("what is taken on trust of %s is wrong", pattern);
    }
    regex_free(regex);
    pcre2_code_free(code);
}

static void an_outline_says_what_pcre2_would(void **state) {
    (void)state;
    size_t certain = 0;
    for (uint64_t seed = 0; seed < OUTLINES; seed++) {
        struct random random = {seed};
        struct random_pattern pattern = {0};
        if (seed % 8 == 0) {
            random_pattern_create(&random, &pattern);
        } else {
            scramble(&random, &pattern.regex);
        }
        certain += check_outline(buffer_string(&pattern.regex));
        check_trusted(buffer_string(&pattern.regex));
        random_pattern_free(&pattern);
    }
    assert_in_range(certain, OUTLINES / 20, OUTLINES / 2);
}

static bool matches_often(void) {
    struct regex_error error;
    struct regex *regex = regex_compile("^Skipped (\\d+) configs", false, &error);
    struct regex_scratch scratch = {0};
    bool matches = regex != NULL;
    for (int run = 0; matches && run < RUNS; run++) {
        matches = regex_match(regex, text_of("Skipped 3 configs"), &scratch) == REGEX_MATCH &&
                  regex_could_match(regex, text_of("Skip"), &scratch);
    }
    matches = matches && scratch.jit_stack == NULL;
    regex_scratch_free(&scratch);
    regex_free(regex);
    return matches;
}

static void a_regex_works_without_machine_code_once_that_is_forbidden(void **state) {
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        regex_forbid_jit();
        _exit(matches_often() ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static enum regex_result match_without_memory(void) {
    struct regex_error error;
    struct regex *regex = regex_compile("^Skipped (\\d+) configs", false, &error);
    setrlimit(RLIMIT_AS, &(struct rlimit){0});
    for (size_t size = 4096; size > 0; size--) {
        while (memory_allocate(size) != NULL) {
        }
    }
    return regex_match(regex, text_of("Skipped 3 configs"), &(struct regex_scratch){0});
}

static void running_out_of_memory_is_not_blamed_on_the_regex(void **state) {
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip_because("the sanitizer ends a process that runs out of memory");
#endif
    const pid_t child = fork();
    if (child == 0) {
        _exit((int)match_without_memory());
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, W_EXITCODE(REGEX_NO_MEMORY, 0));
}

static void *match_and_note_depth(void *top) {
    *(char **)top = __builtin_frame_address(0);
    matches_often();
    return NULL;
}

static void matching_fits_a_small_stack(void **state) {
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip_because("the sanitizer itself needs a larger stack");
#endif
    static _Alignas(4096) char area[STACK_AREA];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, area, STACK_AREA);
    pthread_t thread;
    char *top = NULL;
    assert_int_equal(pthread_create(&thread, &attributes, match_and_note_depth, &top), 0);
    pthread_join(thread, NULL);
    const char *deepest = area;
    while (*deepest == 0) {
        deepest++;
    }
    assert_in_range(top - deepest, 1, SMALL_STACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_verdict_does_not_depend_on_how_often_the_rule_has_run),
        cmocka_unit_test(an_outline_says_what_pcre2_would),
        cmocka_unit_test(a_regex_works_without_machine_code_once_that_is_forbidden),
        cmocka_unit_test(running_out_of_memory_is_not_blamed_on_the_regex),
        cmocka_unit_test(matching_fits_a_small_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
