// The log is filtered, whoever writes to it and through whichever descriptor. Data never is.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define RULES DROP_NOISE_ANYWHERE

typedef struct {
    const char *name;
    const char *script;
} Script;

// Data reaches the log only as a checksum, which differs if any of it was dropped. A line of noise
// that a script prints to the log itself must go.
static const Script scripts[] = {
    {"command_substitution", "x=$(cat data); y=$(echo NOISE); echo \"$x$y\" | cksum"},
    {"redirection", "sed '' data > copy; echo NOISE >> copy; cksum copy"},
    {"redirection_of_the_shell", "exec 3>&1 > copy; echo NOISE; exec >&3; echo NOISE; cksum copy"},
    {"pipeline", "sed '' data | grep . | sort | cksum"},
    {"here_document", "cksum <<END\nNOISE\nEND"},
    {"named_pipe", "rm -f fifo; mkfifo fifo; sed '' data > fifo & cksum < fifo; wait"},
    {"tee", "tee copy < data; cksum copy"},
    {"grandchild", "sh -c 'sh -c \"sed p data\"' | cksum"},
    {"child_in_another_folder", "cd /; env echo NOISE; env echo NOISE | cksum"},
    {"child_that_writes_to_the_log", "sed '' data; sed '' data >&2; (sh -c 'sed p data')"},
    {"stderr_of_a_captured_child", "x=$(sh -c 'echo NOISE >&2; echo NOISE'); echo $x | cksum"},
    {"end_of_a_pipeline", "sed '' data | sort"},
    {"log_by_its_path", "echo NOISE > /dev/stdout; sed '' data > /dev/stderr"},
    {"log_on_another_number", "exec 7>&1; x=$(sed '' data >&7; echo NOISE); echo $x | cksum"},
    {"python_subprocess",
     "python3 -c 'import subprocess as s; print(len(s.check_output([\"sed\", \"\", \"data\"])),"
     " flush=True); s.run([\"sed\", \"\", \"data\"])'"},
    {"perl_backticks", "perl -e 'print length(`sed p data`), \"\\nNOISE\\n\"'"},
    {"node_subprocess",
     "node -e 'console.log(child_process.execSync(\"sed p data\").length + \"\\nNOISE\")'"},
    {"gawk_pipes", "gawk 'BEGIN { while (\"sed p data\" | getline) print | \"cksum\" }'"},
    {"archive_in_a_pipeline", "tar cf - data | gzip | gzip -d | tar xOf - | cksum"},
};

static void write_data(void) {
    write_file("data", "first\nNOISE in the data\nlast\n");
}

static void only_the_log_is_filtered(void **state) {
    const Script *script = *state;
    const char *const shells[] = {"dash", "bash"};
    write_data();
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        const char *text = formatted("echo NOISE; %s", script->script);
        Observation seen =
            assert_only_noise_is_lost((Command){.argv = LIST(shells[i], "-c", text)});
        assert_exited(seen.result, 0);
    }
}

static void binary_stdout_of_the_first_process_is_left_alone(void **state) {
    (void)state;
    write_data();
    write_file("names/first\nNOISE\n", "");
    const char *const *const programs[] = {
        LIST("tar", "cf", "-", "data"),
        LIST("gzip", "-c", "data"),
        LIST("find", "names", "-print0"),
        LIST("printf", "a\\0b\\nNOISE\\n"),
    };
    // Whatever the bytes are, this would drop them if they were filtered.
    const char *rules = "rules = ({ match = \".\"; action = \"drop\"; });";
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        Command command = {.argv = programs[i], .rules = rules};
        Result baseline = run_without_shim(command);
        assert_exited(baseline, 0);
        assert_same_result(run_with_shim(command), baseline);
    }
}

static void padding_and_late_nuls_do_not_make_text_binary(void **state) {
    (void)state;
    assert_only_noise_is_lost((Command){.argv = LIST("printf", "padded\\0\\0\\nNOISE\\n")});
    assert_only_noise_is_lost((Command){.argv = LIST("printf", "%600s\\na\\0b\\nNOISE\\n", "")});
}

static void redirected_stderr_is_still_a_log(void **state) {
    (void)state;
    write_data();
    const char *script = "sh -c 'sed \"\" data >&2' 2> alone; sed '' data > both 2>&1";
    assert_output(run_with_shim((Command){.shell = script, .rules = RULES}), "", "");
    assert_text(read_file("alone"), "first\nlast\n");
    assert_text(read_file("both"), "first\nlast\n");
}

static void scope_all_filters_every_stdout(void **state) {
    (void)state;
    write_data();
    Command command = {.shell = "sed '' data > copy; sed '' data | wc -l; sed -n 'w written' data",
                       .rules = "scope = \"all\";" RULES};
    assert_output(run_with_shim(command), "2\n", "");
    assert_text(read_file("copy"), "first\nlast\n");
    assert_bytes(read_file("written"), read_file("data"));
}

static void one_file_is_stderr_only_through_descriptor_two(void **state) {
    (void)state;
    Command command = {
        .argv = LIST(build_host("safety/descriptors.c", "-O2"), "write:NOISE on 1\n", "copy_by:dup",
                     "write:NOISE on a copy of 1\n", "stream:stderr", "write:NOISE on 2\n",
                     "copy_by:dup", "write:NOISE on a copy of 2\n"),
        .rules = "rules = ({ contains = \"NOISE\"; stream = \"stderr\"; action = \"drop\"; });",
        .merged = true};
    assert_output(run_with_shim(command), "NOISE on 1\nNOISE on a copy of 1\n", "");
}

// The host's data file is its notes, which must be those of the baseline.
static Bytes notes_of_descriptor_steps(const char *stream, const char *const *steps) {
    const char *host = build_host("safety/descriptors.c", "-O2");
    Command command = {.argv = joined(LIST(host, stream, "flushed:NOISE\nlog\n"), steps)};
    return assert_only_noise_is_lost(command).notes;
}

static const char *const streams[] = {"stream:stdout", "stream:stderr"};

static void file_that_reuses_a_standard_number_is_data(void **state) {
    (void)state;
    const char *const closings[] = {"close_by:close", "close_by:fclose", "close_by:close_range",
                                    "close_by:syscall"};
    for (size_t stream = 0; stream < COUNT_OF(streams); stream++) {
        for (size_t i = 0; i < COUNT_OF(closings); i++) {
            const char *const *raw = LIST(closings[i], "reuse_number_by:open", "write:NOISE\n");
            const char *const *stdio = LIST(closings[i], "reuse_number_by:fopen", "fputs:NOISE\n");
            assert_text(notes_of_descriptor_steps(streams[stream], raw), "NOISE\n");
            assert_text(notes_of_descriptor_steps(streams[stream], stdio), "NOISE\n");
        }
    }
}

// The shim has not seen the close, and must not hold this text for the file that is gone.
static void unfinished_data_reaches_a_file_that_reuses_a_standard_number(void **state) {
    (void)state;
    const char *const ways[] = {"write:data", "flushed:data", "fputs:data"};
    for (size_t stream = 0; stream < COUNT_OF(streams); stream++) {
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            const char *const *steps = LIST("close_by:syscall", "reuse_number_by:open", ways[way]);
            assert_text(notes_of_descriptor_steps(streams[stream], steps), "data");
        }
    }
}

static void unfinished_data_is_not_routed_when_it_is_released(void **state) {
    (void)state;
    const char *host = build_host("safety/descriptors.c", "-O2");
    const char *const ways[] = {"write:data", "flushed:data"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        Observation seen = observe((Command){
            .argv = LIST(host, "stream:stdout", "flushed:log\n", "close_by:syscall",
                         "reuse_number_by:open", ways[way]),
            .shim = true,
            .rules = "hold_ms = 0;"
                     "rules = ({ contains = \"data\"; action = \"route\"; to = \"stderr\"; });"});
        assert_output(seen.result, "log\n", "");
        assert_text(seen.notes, "data");
    }
}

static void copy_of_the_log_is_filtered_until_its_number_is_reused(void **state) {
    (void)state;
    const char *const copyings[] = {"copy_by:dup", "copy_by:fcntl", "copy_by:/dev/stdout"};
    const char *const closings[] = {"close_by:close", "close_by:syscall"};
    for (size_t copying = 0; copying < COUNT_OF(copyings); copying++) {
        for (size_t closing = 0; closing < COUNT_OF(closings); closing++) {
            const char *const *steps =
                LIST("use_next_number_for_data:NOISE 1\n", copyings[copying], "write:NOISE\ncopy\n",
                     closings[closing], "reuse_number_by:open", "write:NOISE 2\n");
            assert_text(notes_of_descriptor_steps("stream:stdout", steps), "NOISE 1\nNOISE 2\n");
        }
    }
}

static void copy_with_a_high_number_is_filtered(void **state) {
    (void)state;
    for (size_t stream = 0; stream < COUNT_OF(streams); stream++) {
        notes_of_descriptor_steps(streams[stream], LIST("copy_by:dup2", "write:NOISE\ncopy\n"));
    }
}

static const char *const redirections[] = {"redirect_by:dup2", "redirect_by:freopen"};

static void stdout_is_data_while_it_is_redirected(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(redirections); i++) {
        const char *const *steps =
            LIST("save", redirections[i], "flushed:NOISE\n", "restore", "flushed:NOISE\nlog\n");
        assert_text(notes_of_descriptor_steps("stream:stdout", steps), "NOISE\n");
    }
}

static void stderr_is_a_log_wherever_the_host_points_it(void **state) {
    (void)state;
    const char *host = build_host("safety/descriptors.c", "-O2");
    for (size_t i = 0; i < COUNT_OF(redirections); i++) {
        Observation seen = observe(
            (Command){.argv = LIST(host, "stream:stderr", redirections[i], "fputs:NOISE\nlog\n"),
                      .shim = true,
                      .rules = RULES});
        assert_output(seen.result, "", "");
        assert_text(seen.notes, "log\n");
    }
}

int main(void) {
    struct CMUnitTest rows[COUNT_OF(scripts)];
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        rows[i] = row_test(scripts[i].name, only_the_log_is_filtered, &scripts[i]);
    }
    const struct CMUnitTest tests[] = {
        E2E_TEST(binary_stdout_of_the_first_process_is_left_alone),
        E2E_TEST(padding_and_late_nuls_do_not_make_text_binary),
        E2E_TEST(redirected_stderr_is_still_a_log),
        E2E_TEST(scope_all_filters_every_stdout),
        E2E_TEST(one_file_is_stderr_only_through_descriptor_two),
        E2E_TEST(file_that_reuses_a_standard_number_is_data),
        E2E_TEST(unfinished_data_reaches_a_file_that_reuses_a_standard_number),
        E2E_TEST(unfinished_data_is_not_routed_when_it_is_released),
        E2E_TEST(copy_of_the_log_is_filtered_until_its_number_is_reused),
        E2E_TEST(copy_with_a_high_number_is_filtered),
        E2E_TEST(stdout_is_data_while_it_is_redirected),
        E2E_TEST(stderr_is_a_log_wherever_the_host_points_it),
    };
    int failures = cmocka_run_group_tests(rows, NULL, NULL);
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
