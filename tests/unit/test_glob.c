// Globs mean what they mean to libc.
#include "base/glob.h"
#include "random.h"
#include "unit.h"

#include <fnmatch.h>

enum {
    ROUNDS = 100000
};

static const char *compose(struct random *random, const char *const *pieces, struct buffer *out) {
    buffer_clear(out);
    for (size_t count = random_below(random, 6); count > 0; count--) {
        buffer_append_string(out, random_choice(random, pieces));
    }
    return buffer_string(out);
}

static void random_globs_agree_with_fnmatch(void **state) {
    (void)state;
    static const char *const GLOB_PIECES[] = {"a", "b",    "ab", "*",   "*", "*",
                                              "?", "[ab]", "[",  "\\*", ".", NULL};
    static const char *const NAME_PIECES[] = {"a", "a", "b", "ab", "*", "[", ".", "/", NULL};
    struct random random = {1};
    struct buffer globs = {0};
    struct buffer names = {0};
    size_t matches = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        const char *glob = compose(&random, GLOB_PIECES, &globs);
        const char *name = compose(&random, NAME_PIECES, &names);
        const bool expected = fnmatch(glob, name, 0) == 0;
        if (glob_matches(glob, name) != expected) {
            fail_msg("\"%s\" and \"%s\" should give %d", glob, name, expected);
        }
        matches += expected;
    }
    assert_in_range(matches, ROUNDS / 20, ROUNDS / 2);
    buffer_free(&globs);
    buffer_free(&names);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_globs_agree_with_fnmatch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
