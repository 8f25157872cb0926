// Everything that an end-to-end test needs:
//
//     static void drops_noise(void **state) {
//         (void)state;
//         Result result = run((Command){
//             .argv = LIST("cat"), .input = "noise\nkept\n", .shim = true,
//             .rules = "rules = ({ match = \"^noise\"; action = \"drop\"; });"});
//         assert_exited(result, 0);
//         assert_text(result.out, "kept\n");
//     }
//
//     int main(void) {
//         const struct CMUnitTest tests[] = {E2E_TEST(drops_noise)};
//         return cmocka_run_group_tests(tests, NULL, NULL);
//     }
//
// What the harness returns lives until the test ends, so tests free nothing. Any error in the
// harness fails the test. Set ONLY to a glob over test names to run a part of a program. Set
// TEST_PRELOAD to a library that `.shim` then preloads instead, such as one that opens $LIBQUIET.
// TEST_SKIPS names a list of tests to skip: see skip_list.c.
#pragma once

#include "tests/support/assertions.h"
#include "tests/support/bytes.h"
#include "tests/support/files.h"
#include "tests/support/fixture.h"
#include "tests/support/hosts.h"
#include "tests/support/process.h"
#include "tests/support/skip.h"
