// Mute and json-wrap in real processes.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

// Unoptimised, because a tail call would hide the caller.
static const char *library(const char *source, const char *name) {
    return build_library(formatted("rules/%s", source), name, "-O0");
}

static Result play(const char *variable, const char *rules, const char *const *steps) {
    const char *load = formatted("load:%s", library("printer.c", "libprinter.so.1"));
    return run_with_shim(
        (Command){.argv = joined(LIST(build_host("rules/script.c", "-O0"), load), steps),
                  .rules = rules,
                  .env = LIST(variable)});
}

static void variable_and_setting_hide_all_but_errors(void **state) {
    (void)state;
    const char *const *steps =
        LIST("print_by_stdio:chatter", "print_by_write:Error: no disk", "print_by_stdio:  on /data",
             "print:own", "print_by_stdio:  chatter", "print_in_child:child's");
    const char *expected = "Error: no disk\n  on /data\nown\nchild's\n";
    assert_output(play("QUIET_MUTE=libnone*,libprinter*", NULL, steps), expected, "");
    assert_output(play("QUIET_MUTE=*", NULL, steps), expected, "");
    assert_output(play(NULL, "mute = [ \"libprinter*\" ];", steps), expected, "");
}

static void only_via_takes_a_callbacks_lines(void **state) {
    (void)state;
    const char *const *steps = LIST("print_from_callback:logged", "print:own");
    assert_output(play("QUIET_MUTE=libprinter*,*", NULL, steps), "logged\nown\n", "");
    assert_output(play("QUIET_MUTE=via:libprinter*", NULL, steps), "own\n", "");
    assert_output(play("QUIET_MUTE=via:*", NULL, steps), "own\n", "");
}

static void muting_switches_the_default_rules_off(void **state) {
    (void)state;
    const char *const *steps = LIST("print:Skipped 3 configs for x");
    assert_output(play(NULL, NULL, steps), "", "");
    assert_output(play("QUIET_MUTE=libprinter*", NULL, steps), "Skipped 3 configs for x\n", "");
}

static void unfinished_chatter_does_not_take_the_applications_line(void **state) {
    (void)state;
    const char *const *steps = LIST("begin_line:loading", "print:own");
    assert_output(play("QUIET_MUTE=libprinter*", NULL, steps), "own\n", "");
    assert_output(play("QUIET_DROP_LIBRARY=libprinter*", NULL, steps), "own\n", "");
}

static void slow_error_keeps_its_details(void **state) {
    (void)state;
    const char *const *steps =
        LIST("begin_line:Error: no disk", "sleep_ms:300",
             "print_by_stdio:for:", "print_by_stdio:/data", "print_by_stdio:chatter");
    assert_output(play("QUIET_MUTE=libprinter*", NULL, joined(LIST("unbuffer"), steps)),
                  "Error: no disk for:\n/data\n", "");
}

static void failed_assertion_is_an_error(void **state) {
    (void)state;
    const Result result = play("QUIET_REPLAY=0", "mute = \"libnone*, libprinter*\";",
                               LIST("print_by_write:chatter", "fail_assertion"));
    assert_text(result.out, "");
    assert_matches(result.err, "^script: .*Assertion .* failed.\n$");
}

static void assert_star_spares(const char *const *argv) {
    const char *preload =
        formatted("LD_PRELOAD=%s:%s", LIBQUIET, library("banner.c", "libbanner.so"));
    const Result result = run((Command){.argv = argv, .env = LIST(preload, "QUIET_MUTE=*")});
    assert_exited(result, 0);
    assert_text(result.out, "out\n");
    assert_text(lines_without(result.err, "ERROR: no licence"), "err\n");
    assert_has(result.err, "ERROR: no licence");
}

static void star_spares_what_python_perl_and_node_print(void **state) {
    (void)state;
    assert_star_spares(
        LIST("python3", "-c", "import sys; print('out'); print('err', file=sys.stderr)"));
    assert_star_spares(LIST("perl", "-MIO::Handle", "-MPOSIX", "-e",
                            "print qq(out\\n); STDOUT->flush; POSIX::write(2, qq(err\\n), 4)"));
    assert_star_spares(
        LIST("node", "-e", "console.log('out'); require('fs').write(2, 'err\\n', () => {})"));
}

static void star_spares_what_java_prints(void **state) {
    (void)state;
    if (run((Command){.shell = "command -v javac"}).status != 0) {
        skip_because("there is no JDK");
    }
    assert_star_spares(LIST(
        "java", write_file("Main.java",
                           "class Main { public static void main(String[] a) throws Exception {"
                           "  System.out.println(\"out\");"
                           "  new java.io.FileOutputStream(java.io.FileDescriptor.err).getChannel()"
                           "    .write(java.nio.ByteBuffer.wrap(\"err\\n\".getBytes())); } }")));
}

// The state is the command, which not every machine has.
static void star_spares_what_an_interpreter_prints(void **state) {
    const char *const *argv = *state;
    if (run((Command){.shell = formatted("command -v %s", argv[0])}).status != 0) {
        skip_because("the interpreter is not installed");
    }
    assert_star_spares(argv);
}

// How often each record comes, as "COUNT level library message" with N for any number.
static Bytes serve_under(const char *const *env) {
    const char *server =
        build_host("rules/json_server.c", library("optimizer.cpp", "liboptimizer.so"));
    const Result result =
        run_with_shim((Command){.argv = LIST(server), .env = env, .merged = true});
    assert_exited(result, 0);
    const Result counts = run((Command){
        .shell = "jq -Rr 'fromjson | [.level, .library, .message // .msg] | join(\" \")' | "
                 "sed 's/[0-9][0-9]*/N/g' | sort | uniq -c | sed 's/^ *//'",
        .input = result.out.data});
    assert_text(counts.err, "");
    return counts.out;
}

#define OWN_RECORDS "1   healthy\n800   served\n"
#define ERROR_RECORDS                                                                              \
    "8 error liboptimizer.so   falling back\n8 error liboptimizer.so [error] no kernel for N\n"

static void json_wrap_gives_a_threaded_server_only_records(void **state) {
    (void)state;
    assert_text(serve_under(LIST("QUIET_CONFIG=@json-wrap")),
                OWN_RECORDS ERROR_RECORDS "1 info liboptimizer.so Compiling... done\n"
                                          "800 info liboptimizer.so pass N: \"fuse\" took N ms\n");
}

static void json_wrap_takes_the_errors_that_mute_leaves(void **state) {
    (void)state;
    assert_text(serve_under(LIST("QUIET_CONFIG=@json-wrap:@floods", "QUIET_MUTE=*")),
                OWN_RECORDS ERROR_RECORDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(variable_and_setting_hide_all_but_errors),
        E2E_TEST(only_via_takes_a_callbacks_lines),
        E2E_TEST(muting_switches_the_default_rules_off),
        E2E_TEST(unfinished_chatter_does_not_take_the_applications_line),
        E2E_TEST(slow_error_keeps_its_details),
        E2E_TEST(failed_assertion_is_an_error),
        E2E_TEST(star_spares_what_python_perl_and_node_print),
        E2E_TEST(star_spares_what_java_prints),
        row_test("star_spares_ruby", star_spares_what_an_interpreter_prints,
                 LIST("ruby", "--disable-gems", "-e", "puts 'out'; warn 'err'")),
        row_test("star_spares_php", star_spares_what_an_interpreter_prints,
                 LIST("php", "-n", "-r", "echo \"out\\n\"; error_log('err');")),
        row_test(
            "star_spares_r", star_spares_what_an_interpreter_prints,
            LIST("Rscript", "--default-packages=base", "-e", "writeLines('out'); message('err')")),
        E2E_TEST(json_wrap_gives_a_threaded_server_only_records),
        E2E_TEST(json_wrap_takes_the_errors_that_mute_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
