// What differs between kernels, and between versions of glibc and PCRE2.
// scripts/platforms runs this on each version.
#include <errno.h>
#include <sys/stat.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static Command playing(const char *scenario) {
    const char *host = build_host("platforms/differences.c", "-O2 -ldl");
    return (Command){.argv = joined(LIST(host), LIST(scenario)), .rules = DROP_NOISE_ANYWHERE};
}

// A leg that ran its hosts on the machine's own glibc by accident would pass, and prove nothing.
static void hosts_run_on_the_platform_that_was_asked_for(void **state) {
    (void)state;
    Result result = run((Command){.argv = LIST(build_host("platforms/glibc_version.c", NULL))});
    print_message("%s", result.out.data);
    assert_has(result.out, getenv("TEST_PLATFORM") ?: "glibc 2.");
}

static void flushing_all_streams_treats_input_as_libc_does(void **state) {
    (void)state;
    Command command = playing("flush_all");
    command.input = "one\ntwo\n";
    assert_matches(assert_only_noise_is_lost(command).result.out, "^offset [48]\n$");
}

static void posix_spawn_refuses_a_file_that_is_no_program(void **state) {
    (void)state;
    assert_return_code(chmod(write_file("plain", "echo ran\n"), 0755), errno);
    assert_lacks(assert_only_noise_is_lost(playing("spawn_plain_file")).result.out, "ran");
}

static void default_rules_match_on_the_smallest_stack(void **state) {
    (void)state;
    Command command = playing("small_stack");
    command.rules = NULL;
    assert_output(run_with_shim(command), "NOISE\nthread ended\n", "");
}

static void write_stays_a_cancellation_point(void **state) {
    (void)state;
    assert_output(assert_only_noise_is_lost(playing("cancel_in_write")).result,
                  "thread cancelled\n", "");
}

static void printer_is_found_without_the_loaders_lock(void **state) {
    (void)state;
    Command command = playing("hold_loader_lock");
    command.rules = "rules = ({ contains = \"NOISE\"; library = \"*\"; action = \"drop\"; });";
    command.timeout_seconds = 30;
    assert_output(assert_only_noise_is_lost(command).result,
                  "thread ended\nunder the loader's lock\n", "");
}

static void hooks_work_where_glibc_lacks_their_function(void **state) {
    (void)state;
    assert_output(run_with_shim(playing("look_up_new_functions")),
                  "close_range closed\nclosefrom closed\nexecveat ran\n", "");
}

// gVisor links its vDSO at a negative address, and has its own version of every system call.
static void filtering_and_attaching_work_under_gvisor(void **state) {
    (void)state;
    const char *in_gvisor = "runsc --root=\"$PWD/state\" --network=none --ignore-cgroups do";
    if (run((Command){.shell = formatted("%s true", in_gvisor)}).status != 0) {
        skip_because("runsc is not installed, or may not make a sandbox here");
    }
    const char *attacher = build_library("api/attacher.c", "attacher.so", "-ldl");
    const char *const preloads[] = {LIBQUIET, attacher};
    for (size_t i = 0; i < COUNT_OF(preloads); i++) {
        const char *script = formatted("%s env LD_PRELOAD=%s LIBQUIET=$LIBQUIET QUIET_DROP=NOISE "
                                       "printf 'NOISE\\nkept\\n'",
                                       in_gvisor, preloads[i]);
        assert_output(run((Command){.shell = script}), "kept\n", "");
    }
}

static void download_works_wherever_it_is_unpacked(void **state) {
    (void)state;
#ifdef TESTED_PREFIX
    const char *script =
        "set -e; cp -r '" TESTED_PREFIX "' 'my tools'; cd 'my tools'\n"
        "find . ! -perm -o=r; ls include/quiet.h share/man/man1/quiet.1 share/man/man5/quiet.conf.5"
        "  share/libquiet/presets/floods.conf share/doc/libquiet/*.copyright >/dev/null\n"
        "bin/quiet run -d NOISE printf 'NOISE\\nrun\\n'\n"
        "LD_PRELOAD=lib/libquiet.so QUIET_DROP=NOISE env printf 'NOISE\\npreload\\n'";
    assert_output(run((Command){.shell = script}), "run\npreload\n", "");
#else
    skip_because("it tests a download, which scripts/platforms builds");
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(hosts_run_on_the_platform_that_was_asked_for),
        E2E_TEST(flushing_all_streams_treats_input_as_libc_does),
        E2E_TEST(posix_spawn_refuses_a_file_that_is_no_program),
        E2E_TEST(default_rules_match_on_the_smallest_stack),
        E2E_TEST(write_stays_a_cancellation_point),
        E2E_TEST(printer_is_found_without_the_loaders_lock),
        E2E_TEST(hooks_work_where_glibc_lacks_their_function),
        E2E_TEST(filtering_and_attaching_work_under_gvisor),
        E2E_TEST(download_works_wherever_it_is_unpacked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
