// quiet audit: which library lines are new, which rules are unused, and the exit status.
#include <signal.h>

#include "tests/support/e2e.h"

#define QUIET(...) LIST((QUIET_COMMAND), __VA_ARGS__)
#define PYTHON "/usr/bin/python3"
#define NOTHING_NEW "quiet: no new output from libraries\n"

static const char *ask(void) {
    return build_host("suggest/ask.c", "-ldl");
}

static const char *library(const char *name) {
    return build_library("suggest/say.c", name, NULL);
}

static const char *solver_app(void) {
    return build_host("suggest/app.c", build_library("suggest/solver.c", "libsolver.so.1", NULL));
}

static Result audit(const char *const *argv) {
    make_folder("tmp");
    const Result result = run((Command){.argv = argv, .env = LIST("TMPDIR=tmp")});
    assert_output(run((Command){.argv = LIST("ls", "-A", "tmp")}), "", "");
    return result;
}

static void report_lists_the_noisiest_library_first(void **state) {
    (void)state;
    const char *foo = library("libfoo.so.2");
    const char *noise = "Warning: cache 4 is cold\nWarning: cache 5 is cold\n";
    const Result result =
        audit(QUIET("audit", "--json", "report.json", "--", ask(), library("libbar.so"),
                    "ERROR: \"x\"\n  is gone\n", "-", "own line\n", foo, "hello\n", foo, noise));
    assert_exited(result, 1);
    assert_text(result.err, formatted("ERROR: \"x\"\n  is gone\nown line\nhello\n%s%s", noise,
                                      "\nquiet: new output from libraries, which no rule took:\n"
                                      "\n"
                                      "  libfoo.so.2: 3 lines\n"
                                      "        2  warn   Warning: cache 4 is cold\n"
                                      "        1  info   hello\n"
                                      "    To hide: --mute 'libfoo*'\n"
                                      "\n"
                                      "  libbar.so: 2 lines\n"
                                      "        1  error  ERROR: \"x\"\n"
                                      "                    is gone\n"
                                      "    A mute leaves errors. For a rule that hides one: "
                                      "quiet suggest --only TEXT -- CMD\n"));
    const char *script = "import json; report = json.load(open('report.json')); "
                         "print(report['status'], report['unused'], len(report['new']), "
                         "report['new'][0], report['new'][2]['example'])";
    assert_output(
        run((Command){.argv = LIST(PYTHON, "-c", script)}),
        "0 [] 3 {'library': 'libfoo.so.2', 'mute': 'libfoo*', 'level': 'warn', 'count': 2, "
        "'example': 'Warning: cache 4 is cold'} ERROR: \"x\"\n  is gone\n",
        "");
}

static void rules_apply_as_under_run_and_make_lines_known(void **state) {
    (void)state;
    write_file("my.conf",
               "mute = [ \"via:libsolver*\" ];\n"
               "rules = ({ contains = \"free for\"; action = \"drop\"; },"
               "{ contains = \"cache miss\"; action = \"route\"; to = \"file:misses\"; },"
               "{ match = \"residual|converge\"; action = \"keep\"; });");
    const Result result =
        audit(QUIET("audit", "-c", "my.conf", "--fail-on", "new,unused", solver_app()));
    assert_output(result, repeated("step done\nresidual = 0.5\n", 3),
                  "solver: cannot converge\n" NOTHING_NEW);
    assert_int_equal(count_text(read_file("misses"), "\n"), 3);
}

static void callback_is_reported_with_via(void **state) {
    (void)state;
    const Result result = audit(QUIET("audit", solver_app()));
    assert_has(result.err,
               "libsolver.so.1: 1 line, through the application's callback\n"
               "        1  info   [app] using 4 threads\n    To hide: --mute 'via:libsolver*'\n");
    assert_lacks(result.err, "step done");
}

static void line_of_blanks_is_not_new(void **state) {
    (void)state;
    assert_output(audit(QUIET("audit", ask(), library("libfoo.so.2"), " \t \n")), "",
                  " \t \n" NOTHING_NEW);
}

static void presets_that_take_every_line_make_none_known(void **state) {
    (void)state;
    const char *const presets[] = {"floods", "json-wrap"};
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        assert_exited(
            audit(QUIET("audit", "-p", presets[i], ask(), library("libfoo.so.2"), "hello\n")), 1);
    }
}

static void unused_rules_are_the_users_own(void **state) {
    (void)state;
    write_file("my.conf", "presets = [ \"alsa\" ];\nrules = (\n"
                          "{ name = \"old\"; contains = \"a1\"; action = \"drop\"; },\n"
                          "{ name = \"old\"; contains = \"a2\"; action = \"drop\"; },\n"
                          "{ name = \"two-forms\"; contains = \"a3\"; action = \"drop\"; },\n"
                          "{ name = \"two-forms\"; contains = \"own\"; action = \"keep\"; },\n"
                          "{ contains = \"a4\"; action = \"drop\"; });");
    const char *const choices[] = {"new", "unused"};
    for (int status = 0; status <= 1; status++) {
        const Result result =
            audit(QUIET("audit", "-c", "my.conf", "-d", "^a5", "--mute", "libfoo*,via:libgone*",
                        "--drop-library", "libold*", "--fail-on", choices[status], "--json",
                        "report.json", ask(), "-", "own\n", library("libfoo.so.2"), "hello\n"));
        assert_exited(result, status);
        assert_has(result.err,
                   "matched nothing:\n  ^a5\n  libold*\n  old\n  my.conf:7\n  via:libgone*\n");
        assert_text(read_file("report.json"),
                    "{\"status\": 0, \"unused\": [\"^a5\", \"libold*\", \"old\", \"my.conf:7\", "
                    "\"via:libgone*\"],\n \"new\": []}\n");
    }
    assert_output(audit(QUIET("audit", "--fail-on", "unused", "true")), "", NOTHING_NEW);
}

static void comma_in_brackets_gets_a_warning(void **state) {
    (void)state;
    assert_has(audit(QUIET("audit", "--mute", "lib[a,b]*", "true")).err, "a comma separates globs");
    assert_lacks(audit(QUIET("audit", "--mute", "lib[ab]*,libc*", "true")).err, "warning");
}

static void commands_own_failure_comes_first(void **state) {
    (void)state;
    const char *noisy = formatted("%s %s 'hello\n'", ask(), library("libfoo.so.2"));
    assert_exited(audit(QUIET("audit", "--fail-on", "none", "sh", "-c", noisy)), 0);
    assert_exited(
        audit(QUIET("audit", "--json", "report.json", "sh", "-c", formatted("%s; exit 3", noisy))),
        3);
    assert_matches(read_file("report.json"), "^\\{\"status\": 3, .*\"hello\"");
    assert_exited(audit(QUIET("audit", "./gone")), 127);
    assert_exited(audit(QUIET("audit", "-d", "(", "true")), 125);
    assert_exited(audit(QUIET("audit", "--fail-on", "old", "true")), 2);
    const Result unsaved = audit(QUIET("audit", "--json", "gone/report.json", "true"));
    assert_exited(unsaved, 1);
    assert_has(unsaved.err, "cannot write gone/report.json");
}

static void ctrl_c_still_gives_the_report(void **state) {
    (void)state;
    make_folder("tmp");
    const char *script =
        formatted("%s %s 'hello\n'; exec sleep 600", ask(), library("libfoo.so.2"));
    Process *process =
        start((Command){.argv = QUIET("audit", "sh", "-c", script), .env = LIST("TMPDIR=tmp")});
    await_err(process, "hello\n");
    kill(-pid_of(process), SIGINT);
    const Result result = finish(process);
    assert_killed(result, SIGINT);
    assert_has(result.err, "--mute 'libfoo*'");
    assert_output(run((Command){.argv = LIST("ls", "-A", "tmp")}), "", "");
}

static void command_keeps_its_terminal_and_its_data(void **state) {
    (void)state;
    const char *script = "test -t 2 && /bin/echo data | cat >seen";
    const Result result = run(
        (Command){.argv = QUIET("audit", "-d", "data", "sh", "-c", script), .err = TO_TERMINAL});
    assert_exited(result, 0);
    assert_text(read_file("seen"), "data\n");
}

static void flags_in_the_report_silence_real_libraries(void **state) {
    (void)state;
    const char *app =
        build_host("suggest/three_libraries.c", "-I/usr/include/libxml2 -lasound -lxml2 -ltiff");
    const Result first = audit(QUIET("audit", app));
    assert_exited(first, 1);
    assert_matches(
        first.err,
        "libtiff[.so0-9]*: 20 lines.*'libtiff\\*'.*libxml2[.so0-9]*: 3 lines.*'libasound\\*'");
    assert_int_equal(count_text(first.err, "app: "), 1);

    const Result rules =
        run((Command){.argv = QUIET("suggest", "--only", "parser error", "--", app)});
    const Result second = audit(QUIET("audit", "-c", write_file_bytes("my.conf", rules.out),
                                      "--mute", "libtiff*,libasound*", app));
    assert_output(second, "app: after\n", "app: before\n" NOTHING_NEW);
}

static void logging_library_is_blamed_only_for_its_own_messages(void **state) {
    (void)state;
    const char *app = build_host("suggest/glib_app.c", "$(pkg-config --cflags --libs glib-2.0)");
    const Result first = audit(QUIET("audit", app));
    assert_exited(first, 1);
    assert_matches(first.err, "took:\n\n  libglib-2.0.so.0: 1 line\n[^\n]*warn [^\n]*GLib-WARNING"
                              "[^\n]*\n    To hide: --mute 'libglib\\*' \\(this[^\n]*\n$");
    const Result rules = run((Command){.argv = QUIET("suggest", "--only", "GLib-W", "--", app)});
    const Result second = audit(QUIET("audit", "-c", write_file_bytes("my.conf", rules.out), app));
    assert_matches(second.err, "^[^\n]*own message\n" NOTHING_NEW "$");
}

static void callback_that_uses_a_logging_library_needs_via(void **state) {
    (void)state;
    const char *app = build_host("suggest/glib_app.c", "$(pkg-config --cflags --libs glib-2.0)");
    const char *foo = library("libfoo.so.2");
    assert_has(audit(QUIET("audit", app, foo)).err, "--mute 'via:libfoo*'");
    assert_output(audit(QUIET("audit", "--mute", "via:libfoo*", app, foo)), "", NOTHING_NEW);
}

static void plugin_is_a_library_whatever_its_name(void **state) {
    (void)state;
    const char *plugin = library("solve.mexa64");
    assert_has(audit(QUIET("audit", ask(), plugin, "hello\n")).err, "--mute 'solve.*'");
    assert_output(audit(QUIET("audit", "--mute", "solve.*", ask(), plugin, "hello\n")), "",
                  NOTHING_NEW);
}

static void static_program_gets_no_all_clear(void **state) {
    (void)state;
    const Result result = audit(QUIET("audit", build_host("cli/greeter.c", "-static")));
    assert_has(result.err, "neither filtered nor audited");
    assert_lacks(result.err, NOTHING_NEW);
}

static void text_that_pytest_captured_is_new(void **state) {
    (void)state;
    write_file("test_it.py",
               formatted("import ctypes\n"
                         "def test_it(capfd):\n"
                         "    library = ctypes.CDLL('%s')\n"
                         "    library.say(b'to stderr\\n')\n"
                         "    library.say_on_stdout(b'to stdout\\n')\n"
                         "    print('own line')\n"
                         "    assert capfd.readouterr().out == 'to stdout\\nown line\\n'\n",
                         library("libfoo.so.2")));
    const Result first = audit(QUIET("audit", PYTHON, "-m", "pytest", "-q"));
    assert_has(first.out, "1 passed");
    assert_exited(first, 1);
    assert_matches(
        first.err,
        "^\n[^\n]*\n\n  libfoo.so.2: 2 lines\n[^\n]*to std[^\n]*\n[^\n]*to std[^\n]*\n[^\n]*\n$");
    const Result muted = audit(QUIET("audit", "--mute", "libfoo*", PYTHON, "-m", "pytest", "-q"));
    assert_exited(muted, 0);
    assert_text(muted.err, NOTHING_NEW);
}

static void assert_only_the_solver_is_new(Result result, int ranks) {
    assert_exited(result, 1);
    assert_int_equal(count_text(result.out, "step done\n"), 3 * ranks);
    assert_has(result.err, formatted("libsolver.so.1: %d lines\n", 8 * ranks));
    assert_int_equal(count_text(result.err, "To hide: "), 2);
}

static void launcher_is_not_blamed_for_its_children(void **state) {
    (void)state;
    const char *forward = build_library("suggest/forward.c", "libforward.so", NULL);
    const char *launcher = build_host("suggest/launcher.c", forward);
    assert_only_the_solver_is_new(
        audit(QUIET("audit", launcher, "1: ", formatted("%s 2>&1", solver_app()))), 1);
}

static void mpirun_is_not_blamed_for_its_ranks(void **state) {
    (void)state;
    const Result result = run((Command){.argv = QUIET("audit", "mpirun", "--allow-run-as-root",
                                                      "--oversubscribe", "-n", "2", solver_app())});
    assert_only_the_solver_is_new(result, 2);
    assert_has(result.err, "must also set scope = \"all\"");
}

static void library_that_quotes_a_script_is_no_launcher(void **state) {
    (void)state;
    const char *script = formatted("echo /data/input.txt; %s %s 'reading: /data/input.txt\n'",
                                   ask(), library("libfoo.so.2"));
    assert_has(audit(QUIET("audit", "sh", "-c", script)).err, "libfoo.so.2: 1 line\n");
}

static long peak_kilobytes_for(int lines) {
    const char *line = formatted("%s\n", repeated("noise ", 160));
    const char *script =
        formatted("TIMES=%d %s %s '%s' 2>/dev/null", lines, ask(), library("libfoo.so.2"), line);
    const Result result = audit(QUIET("audit", "sh", "-c", script));
    assert_has(result.err, formatted("libfoo.so.2: %d lines\n", lines));
    return result.peak_kilobytes;
}

static void memory_does_not_grow_with_the_output(void **state) {
    (void)state;
    const long for_little = peak_kilobytes_for(1000);
    assert_in_range(peak_kilobytes_for(30000), 1, for_little + 4096);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(memory_does_not_grow_with_the_output),
        E2E_TEST(report_lists_the_noisiest_library_first),
        E2E_TEST(rules_apply_as_under_run_and_make_lines_known),
        E2E_TEST(callback_is_reported_with_via),
        E2E_TEST(line_of_blanks_is_not_new),
        E2E_TEST(presets_that_take_every_line_make_none_known),
        E2E_TEST(unused_rules_are_the_users_own),
        E2E_TEST(comma_in_brackets_gets_a_warning),
        E2E_TEST(commands_own_failure_comes_first),
        E2E_TEST(ctrl_c_still_gives_the_report),
        E2E_TEST(command_keeps_its_terminal_and_its_data),
        E2E_TEST(flags_in_the_report_silence_real_libraries),
        E2E_TEST(logging_library_is_blamed_only_for_its_own_messages),
        E2E_TEST(callback_that_uses_a_logging_library_needs_via),
        E2E_TEST(plugin_is_a_library_whatever_its_name),
        E2E_TEST(static_program_gets_no_all_clear),
        E2E_TEST(text_that_pytest_captured_is_new),
        E2E_TEST(launcher_is_not_blamed_for_its_children),
        E2E_TEST(mpirun_is_not_blamed_for_its_ranks),
        E2E_TEST(library_that_quotes_a_script_is_no_launcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
