// A line is filtered once, also when a parent under the shim reads it from a child and prints it.
#include "tests/support/baseline.h"
#include "tests/support/service.h"

#define CHILD "sh -c 'echo NOISE >&2; echo banner >&2; echo plain >&2'"
#define RULES(banner_keys)                                                                         \
    "rules = (" NOISE_RULE ", { contains = \"banner\"; action = \"keep\"; " banner_keys " });"

// Each passes the child's stderr on to its own stdout.
#define BY_PIPELINE CHILD " 2>&1 | cat"
#define BY_SUBSTITUTION "text=$(" CHILD " 2>&1); echo \"$text\""
#define BY_LAUNCHER                                                                                \
    "python3 -c 'import subprocess, sys\n"                                                         \
    "for line in subprocess.Popen(sys.argv[1:], stderr=subprocess.PIPE).stderr:\n"                 \
    "    sys.stdout.buffer.write(line)' " CHILD

static void format_is_applied_once(void **state) {
    Command command = {.shell = *state, .rules = RULES("format = \"[vendor] {message}\";")};
    assert_output(run_without_shim(command), "NOISE\nbanner\nplain\n", "");
    assert_output(run_with_shim(command), "[vendor] banner\nplain\n", "");
}

static void first_counts_the_line_once(void **state) {
    Command command = {.shell = formatted("for rank in 1 2; do %s; done", (const char *)*state),
                       .rules = RULES("first = 1;"),
                       .env = LIST(formatted("QUIET_SERVICE=%s", service_name()))};
    assert_output(run_with_shim(command), "banner\nplain\nplain\n", "");
}

static void record_is_not_wrapped_again(void **state) {
    (void)state;
    Result result =
        run_with_shim((Command){.shell = BY_PIPELINE, .rules = RULES("format = \"json\";")});
    assert_matches(result.out, "^\\{[^{\n]*\"message\":\"banner\"\\}\nplain\n$");
}

static void parents_own_lines_are_still_filtered(void **state) {
    (void)state;
    Command command = {.shell = BY_SUBSTITUTION "; echo NOISE; echo banner",
                       .rules = RULES("format = \"[vendor] {message}\";")};
    assert_output(run_with_shim(command), "[vendor] banner\nplain\n[vendor] banner\n", "");
}

static void line_of_a_child_without_the_shim_is_filtered_by_the_parent(void **state) {
    (void)state;
    Command command = {.shell = "env -u LD_PRELOAD " BY_PIPELINE,
                       .rules = RULES("format = \"[vendor] {message}\";")};
    assert_output(run_with_shim(command), "[vendor] banner\nplain\n", "");
}

// bash has read /etc/passwd through the descriptor number that its pipe then gets.
static void pipe_is_not_taken_for_a_file_that_libc_has_closed(void **state) {
    (void)state;
    const char *script = "text=$(sh -c 'echo banner >&2' 2>&1); echo \"$text\"";
    const Command command = {.argv = LIST("bash", "-c", script),
                             .rules = RULES("format = \"[vendor] {message}\";")};
    assert_output(run_with_shim(command), "[vendor] banner\n", "");
}

// Like mpirun, this launcher reads its child's stdout and prints it again.
static void library_is_muted_on_the_stdout_of_a_launchers_child(void **state) {
    (void)state;
    const char *load =
        formatted("load:%s", build_library("rules/printer.c", "libprinter.so", "-O0"));
    const char *launcher = "exec -a mpirun bash -c 'text=$(\"$@\"); echo \"$text\"' - \"$@\"";
    const Command command = {
        .argv = LIST("bash", "-c", launcher, "-", build_host("rules/script.c", "-O0"), load,
                     "print_by_stdio:chatter", "print_by_stdio:banner", "print:own"),
        .rules = "mute = [ \"*\" ];" RULES("format = \"[vendor] {message}\";")};
    assert_output(run_with_shim(command), "[vendor] banner\nown\n", "");
}

static struct CMUnitTest service_row(const char *name, const char *script) {
    struct CMUnitTest test = row_test(name, first_counts_the_line_once, script);
    test.teardown_func = end_service;
    return test;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        row_test("format_through_a_pipeline", format_is_applied_once, BY_PIPELINE),
        row_test("format_through_a_substitution", format_is_applied_once, BY_SUBSTITUTION),
        row_test("format_through_a_launcher", format_is_applied_once, BY_LAUNCHER),
        service_row("first_through_a_pipeline", BY_PIPELINE),
        service_row("first_through_a_launcher", BY_LAUNCHER),
        E2E_TEST(pipe_is_not_taken_for_a_file_that_libc_has_closed),
        E2E_TEST(library_is_muted_on_the_stdout_of_a_launchers_child),
        E2E_TEST(record_is_not_wrapped_again),
        E2E_TEST(parents_own_lines_are_still_filtered),
        E2E_TEST(line_of_a_child_without_the_shim_is_filtered_by_the_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
