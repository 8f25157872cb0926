// Skips the tests that the file in TEST_SKIPS names. Each of its lines is a glob over
// PROGRAM/TEST, a space, and the reason. A line that starts with # matches nothing.
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/skip.h"

// The Makefile has the linker put the second in place of cmocka's own, which is the first.
int __real__cmocka_run_group_tests(const char *group, const struct CMUnitTest *tests, size_t count,
                                   CMFixtureFunction setup, CMFixtureFunction teardown);
int __wrap__cmocka_run_group_tests(const char *group, const struct CMUnitTest *tests, size_t count,
                                   CMFixtureFunction setup, CMFixtureFunction teardown);

static void skip_test(void **reason) {
    skip_because(*reason);
}

static void apply_line(char *line, struct CMUnitTest *tests, size_t count) {
    const char *glob = strsep(&line, " ");
    for (size_t i = 0; line != NULL && i < count; i++) {
        char name[256];
        snprintf(name, sizeof name, "%s/%s", program_invocation_short_name, tests[i].name);
        if (fnmatch(glob, name, 0) == 0) {
            tests[i] = (struct CMUnitTest){.name = tests[i].name,
                                           .test_func = skip_test,
                                           .initial_state = line + strspn(line, " ")};
        }
    }
}

int __wrap__cmocka_run_group_tests(const char *group, const struct CMUnitTest *tests, size_t count,
                                   CMFixtureFunction setup, CMFixtureFunction teardown) {
    const char *path = getenv("TEST_SKIPS") ?: "/dev/null";
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        perror(path);
        return 1;
    }
    static char list[64 * 1024];
    list[fread(list, 1, sizeof list - 1, file)] = '\0';
    fclose(file);

    struct CMUnitTest chosen[count];
    memcpy(chosen, tests, sizeof chosen);
    for (char *rest = list; rest != NULL;) {
        apply_line(strsep(&rest, "\n"), chosen, count);
    }
    return __real__cmocka_run_group_tests(group, chosen, count, setup, teardown);
}
