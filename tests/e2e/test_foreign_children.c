// Children that cannot load the library must start, and print nothing extra.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define LIBC_32_BIT "/lib32/libc.so.6"

static const char *const WAYS[] = {"execve",  "execv",  "execvp", "execvpe",     "execl",
                                   "execle",  "execlp", "vfork",  "posix_spawn", "posix_spawnp",
                                   "fexecve", "system", "popen",  "execveat"};

static const char *for_musl(const char *source) {
    return build((Host){.source = source, .compiler = "musl-gcc"});
}

static const char *show_preload_in_32_bits(void) {
    if (!file_exists(LIBC_32_BIT)) {
        skip_because("it needs a 32-bit libc");
    }
    return build((Host){.source = "cli/show_preload.c",
                        .compiler = "cc -m32 -nostdlib -fno-pie -no-pie -e show_preload",
                        .flags = LIBC_32_BIT});
}

static const char *launcher(void) {
    return build_host("cli/launcher.c", "-ldl");
}

static const char *go_launcher(void) {
    return build((Host){.source = "cli/launcher.go",
                        .compiler = "GOCACHE='" BUILD_DIR "/go-cache' go build"});
}

static const char *library_folder(void) {
    return formatted("%.*s", (int)(strrchr(LIBQUIET, '/') - LIBQUIET), LIBQUIET);
}

static Result run_filtered(const char *const *argv, const char *const *env) {
    return run((Command){.argv = argv, .shim = true, .rules = DROP_NOISE_ANYWHERE, .env = env});
}

static void assert_ran_in_silence(Result result, const char *out, const char *way) {
    if (result.status != 7 << 8 || result.err.size != 0 || !has_text(result.out, out)) {
        fail_test("by %s: %s", way, describe_result(result));
    }
}

static void assert_starts_in_every_way(const char *program, const char *out) {
    make_folder("bin");
    assert_return_code(symlink(program, "bin/program"), errno);
    assert_return_code(chmod(write_file("bin/script", "#! bin/program -x\n"), 0755), errno);
    assert_return_code(chmod(write_file("bin/nested", "#!bin/script"), 0755), errno);
    // A file that cannot be run comes first in the search.
    write_file("early/program", "");
    const char *const *env = LIST("PATH=absent:early:bin");
    for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
        assert_ran_in_silence(run_filtered(LIST(launcher(), WAYS[i], "bin/program"), env), out,
                              WAYS[i]);
        assert_ran_in_silence(run_filtered(LIST(launcher(), WAYS[i], "bin/nested"), env), out,
                              WAYS[i]);
    }
}

static void musl_child_starts_in_every_way(void **state) {
    (void)state;
    assert_starts_in_every_way(for_musl("cli/show_preload.c"), "\n");
}

static void child_of_32_bits_is_silent_in_every_way(void **state) {
    (void)state;
    assert_starts_in_every_way(show_preload_in_32_bits(), "unset\n");
}

static void library_may_be_named_in_any_way(void **state) {
    (void)state;
    make_folder("my tools");
    assert_return_code(symlink(LIBQUIET, "my tools/libquiet.so"), errno);
    assert_return_code(symlink(LIBQUIET, "renamed.so"), errno);
    const char *const *const environments[] = {
        LIST("LD_PRELOAD=libquiet.so", formatted("LD_LIBRARY_PATH=%s", library_folder())),
        LIST("LD_PRELOAD=libquiet.so", formatted("LD_LIBRARY_PATH=%s", scratch_path("my tools"))),
        LIST("LD_PRELOAD=./renamed.so"),
        LIST("LD_PRELOAD=:" LIBQUIET " " LIBQUIET ":"),
        LIST("QUIET_OFF=1"),
    };
    const char *const *argv = LIST("env", for_musl("cli/show_preload.c"));
    for (size_t i = 0; i < COUNT_OF(environments); i++) {
        assert_ran_in_silence(run_filtered(argv, environments[i]), "\n", environments[i][0]);
    }
}

static void other_entries_are_kept(void **state) {
    (void)state;
    const char *const *env = LIST("LD_PRELOAD=libm.so.6 " LIBQUIET ":libdl.so.2");
    assert_matches(run_filtered(LIST("env", for_musl("cli/show_preload.c")), env).out,
                   "^libm.so.6 [^ :]+:libdl.so.2\n$");
    Result result = run_filtered(LIST("env", show_preload_in_32_bits()), env);
    assert_text(result.out, "libm.so.6:libdl.so.2\n");
    assert_text(result.err, "");
}

static void glibc_child_gets_its_environment_unchanged(void **state) {
    (void)state;
    Result result = run_filtered(LIST("env", "cat", "/proc/self/environ"), NULL);
    assert_has(result.out, formatted("LD_PRELOAD=%s", preloaded_library()));
}

static void assert_descendants_are_served(const char *parent) {
    const char *script = "echo NOISE; echo $LD_PRELOAD; echo $(echo NOISE | wc -c)";
    assert_output(run_filtered(LIST("env", parent, "sh", "-c", script), NULL),
                  formatted("%s\n6\n", preloaded_library()), "");
    assert_ran_in_silence(run_filtered(LIST("env", parent, for_musl("cli/show_preload.c")), NULL),
                          "\n", parent);
}

static void musl_program_may_start_either_kind(void **state) {
    (void)state;
    assert_descendants_are_served(for_musl("cli/wrapper.c"));
}

static void static_program_may_start_either_kind(void **state) {
    (void)state;
    assert_descendants_are_served(build_host("cli/wrapper.c", "-static"));
}

static void go_program_may_start_either_kind(void **state) {
    (void)state;
    assert_descendants_are_served(go_launcher());
    assert_ran_in_silence(run_filtered(LIST(go_launcher(), for_musl("cli/show_preload.c")), NULL),
                          "\n", "the first process");
}

static void quiet_run_serves_the_children_of_any_parent(void **state) {
    (void)state;
    const char *const parents[] = {"env", build_host("cli/wrapper.c", "-static"), go_launcher()};
    const char *const children[] = {for_musl("cli/show_preload.c"), show_preload_in_32_bits()};
    const char *rules = "rules = ({ library = \"libvendor*\"; action = \"drop\"; });";
    for (size_t i = 0; i < COUNT_OF(parents) * COUNT_OF(children); i++) {
        const char *const *argv = LIST((QUIET_COMMAND), "run", parents[i / 2], children[i % 2]);
        Result result = run((Command){.argv = argv, .rules = rules});
        assert_exited(result, 7);
        assert_text(lines_without(result.err, "through pipes"), "");
    }
}

static void large_environment_arrives_whole_and_leaks_nothing(void **state) {
    (void)state;
    const char *wrapper = for_musl("cli/wrapper.c");
    const char *fill = "env $(seq -f V%.0f=x 5000)";
    Command command = {.shell = formatted("%s '%s' env | grep -c ^V", fill, wrapper), .shim = true};
    assert_output(run(command), "5000\n", "");
    command.shell = formatted("%s '%s' many_vforks '%s'", fill, launcher(), wrapper);
    assert_output(run(command), "grew by 0 pages\n", "");
}

static void failure_to_start_is_reported_as_without_the_shim(void **state) {
    (void)state;
    assert_return_code(mkfifo("fifo", 0755), errno);
    assert_return_code(chmod(write_file("loop", "#!./loop\n"), 0755), errno);
    assert_return_code(chmod(write_file("cut", "\177ELF\2\1\1"), 0755), errno);
    const char *const programs[] = {"./absent", "absent", "./fifo", "./loop", "./cut", ".", ""};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        Command command = {.argv = LIST("env", programs[i])};
        assert_same_result(run_with_shim(command), run_without_shim(command));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(musl_child_starts_in_every_way),
        E2E_TEST(child_of_32_bits_is_silent_in_every_way),
        E2E_TEST(library_may_be_named_in_any_way),
        E2E_TEST(other_entries_are_kept),
        E2E_TEST(glibc_child_gets_its_environment_unchanged),
        E2E_TEST(musl_program_may_start_either_kind),
        E2E_TEST(static_program_may_start_either_kind),
        E2E_TEST(go_program_may_start_either_kind),
        E2E_TEST(quiet_run_serves_the_children_of_any_parent),
        E2E_TEST(large_environment_arrives_whole_and_leaks_nothing),
        E2E_TEST(failure_to_start_is_reported_as_without_the_shim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
