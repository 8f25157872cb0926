// quiet run: becoming the command under a preload, or relaying its output through pipes.
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "tests/support/e2e.h"

#define RUN(...) LIST((QUIET_COMMAND), "run", __VA_ARGS__)
#define RELAY(script) RUN("--relay", "-d", "NOISE", "--", "sh", "-c", script)
#define QUIET_IN_SHELL "'" QUIET_COMMAND "'"
#define DROP(text) "rules = ({ contains = \"" text "\"; action = \"drop\"; });"
#define LIBPNG_NOISE "libpng warning: iCCP: known incorrect sRGB profile\n"

static const char *write_script(const char *name, const char *text) {
    const char *path = write_file(name, text);
    assert_return_code(chmod(path, 0755), errno);
    return path;
}

static void shell(const char *text) {
    assert_output(run((Command){.shell = text}), "", "");
}

static void becomes_the_command(void **state) {
    (void)state;
    Result result = run((Command){
        .argv = RUN("-d", "NOISE", "sh", "-c", "echo NOISE; test -t 1 && echo $$; exit 42"),
        .out = TO_TERMINAL});
    assert_exited(result, 42);
    assert_text(result.out, formatted("%d\n", result.pid));
    assert_text(result.err, "");
}

static void keeps_an_existing_preload(void **state) {
    (void)state;
    const char *other = build_library("cli/vendor.c", "libvendor.so", NULL);
    Result result = run((Command){.argv = RUN("printenv", "LD_PRELOAD"),
                                  .env = LIST(formatted("LD_PRELOAD=%s", other))});
    assert_output(result, formatted("%s:" LIBQUIET "\n", other), "");
}

static void without_options_the_default_rules_apply(void **state) {
    (void)state;
    Command command = {.argv = RUN("cat"), .input = "Skipped 4 configs for gpu::mlir_op\nkept\n"};
    assert_output(run(command), "kept\n", "");
}

static void options_add_up_and_replace_the_environment(void **state) {
    (void)state;
    write_file("one.conf", DROP("one"));
    write_file("@two.conf", DROP("two"));
    Command command = {.argv = RUN("-c", "one.conf", "-c", "@two.conf", "-p", "libpng", "-d",
                                   "three", "--", "sh", "-c", "cd / && exec cat"),
                       .rules = DROP("four"),
                       .env = LIST("QUIET_DROP=five"),
                       .input = "one\ntwo\n" LIBPNG_NOISE "three\nfour\nfive\n"};
    assert_output(run(command), "four\nfive\n", "");

    command.argv = RUN("-p", "libpng", "cat");
    assert_output(run(command), "one\ntwo\nthree\nfour\n", "");
}

static void error_starts_nothing(void **state) {
    (void)state;
    Command command = {.argv = RUN("touch", "started"), .rules = "scope = \"al\";"};
    Result result = run(command);
    assert_exited(result, 125);
    assert_has(result.err, "rules.conf:1: error: ");
    assert_false(file_exists("started"));

    command.env = LIST("QUIET_OFF=1");
    assert_output(run(command), "", "");
    assert_true(file_exists("started"));
}

static void command_that_cannot_run_gives_the_shells_status(void **state) {
    (void)state;
    write_file("plain", "");
    const char *const ways[] = {"--", "--relay"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Result missing = run((Command){.argv = RUN(ways[i], "./gone")});
        assert_exited(missing, 127);
        assert_text(missing.err, "quiet: error: cannot run ./gone: No such file or directory\n");
        Result refused = run((Command){.argv = RUN(ways[i], "./plain")});
        assert_exited(refused, 126);
        assert_text(refused.err, "quiet: error: cannot run ./plain: Permission denied\n");
    }
}

static void relay_cannot_hide_why_the_command_did_not_run(void **state) {
    (void)state;
    Result result = run((Command){.argv = RUN("--relay", "-d", "No such file", "./gone")});
    assert_exited(result, 127);
    assert_has(result.err, "cannot run ./gone");
}

static void nested_run_has_its_own_rules_and_log(void **state) {
    (void)state;
    const char *script = "echo outer; echo inner; " QUIET_IN_SHELL " run -d inner -- "
                         "sh -c 'echo outer; echo inner; echo $LD_PRELOAD' >nested.log";
    assert_output(run((Command){.argv = RUN("-d", "outer", "sh", "-c", script)}), "inner\n", "");
    assert_text(read_file("nested.log"), "outer\n" LIBQUIET "\n");
}

static void finds_the_library_in_a_folder_with_a_space(void **state) {
    (void)state;
    make_folder("my tools/bin");
    make_folder("my tools/lib");
    shell("cp " QUIET_IN_SHELL " 'my tools/bin' && ln -s 'my tools/bin/quiet' link");
    Command command = {.argv = LIST("./link", "run", "-d", "NOISE", "sh", "-c", "cd / && cat"),
                       .input = "NOISE\nkept\n"};
    Result without_library = run(command);
    assert_exited(without_library, 125);
    assert_has(without_library.err, "libquiet.so is neither in");

    shell("cp \"$LIBQUIET\" 'my tools/lib'");
    assert_output(run(command), "kept\n", "");
}

static void finds_the_library_where_pip_and_uv_put_it(void **state) {
    (void)state;
    const char *const layouts[][2] = {{"target/bin", "target/libquiet"},
                                      {"cache/scripts", "cache/data/lib"}};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        shell(formatted("mkdir -p %1$s %2$s; cp " QUIET_IN_SHELL " %1$s; cp \"$LIBQUIET\" %2$s;"
                        "ln -sf %1$s/quiet link",
                        layouts[i][0], layouts[i][1]));
        Command command = {.argv = LIST("./link", "run", "-d", "NOISE", "cat"),
                           .input = "NOISE\nkept\n"};
        assert_output(run(command), "kept\n", "");
    }
}

static void mute_and_replay_reach_the_commands_children(void **state) {
    (void)state;
    const char *library = build_library("cli/vendor.c", "libvendor.so", NULL);
    write_file("child.py", formatted("import ctypes\nctypes.CDLL('%s').vendor_say(b'chatter')\n"
                                     "raise SystemExit(1)\n",
                                     library));
    const char *script = "/usr/bin/python3 child.py; true";
    assert_matches(run((Command){.argv = RUN("--mute", "libvendor*", "sh", "-c", script)}).err,
                   "^quiet: python3 exited with status 1; [^\n]*\nchatter\n$");
    assert_output(
        run((Command){.argv = RUN("--mute", "libvendor*", "--no-replay", "sh", "-c", script)}), "",
        "");
}

static void sanitized_program_with_its_own_options_starts(void **state) {
    (void)state;
    const char *host = build_host("cli/own_sanitizer_options.c", "-fsanitize=address");
    // The sanitizer's fixed address ranges can clash with a randomised layout.
    assert_output(run((Command){.argv = RUN("-d", "NOISE", "setarch", "-R", host)}), "kept\n", "");
}

static void relay_takes_the_dynamic_loaders_warnings(void **state) {
    (void)state;
    Command command = {.argv = LIST("env", "LD_PRELOAD=libgone.so", "true")};
    assert_has(run(command).err, "cannot be preloaded");
    command.argv =
        RUN("--relay", "-d", "cannot be preloaded", "env", "LD_PRELOAD=libgone.so", "true");
    assert_output(run(command), "", "");
}

static void assert_relayed(const char *program, const char *reason) {
    Result result = run((Command){.argv = RUN("-d", "NOISE", program)});
    assert_exited(result, 7);
    assert_text(result.out, "out\n");
    assert_matches(result.err, formatted("^quiet: [^\n]*%s[^\n]*through pipes\nerr\n$", reason));

    Result asked = run((Command){.argv = RUN("--relay", "-d", "NOISE", program)});
    assert_exited(asked, 7);
    assert_text(asked.out, "out\n");
    assert_text(asked.err, "err\n");
}

static void static_program_is_relayed(void **state) {
    (void)state;
    assert_relayed(build_host("cli/greeter.c", "-static"), "statically linked");
    assert_relayed(build_host("cli/greeter.c", "-static-pie"), "statically linked");
}

static void go_program_is_relayed(void **state) {
    (void)state;
    const char *compiler = "GOCACHE='" BUILD_DIR "/go-cache' go build";
    assert_relayed(build((Host){.source = "cli/greeter.go", .compiler = compiler}), "a Go program");
}

static void musl_program_is_relayed(void **state) {
    (void)state;
    assert_relayed(build((Host){.source = "cli/greeter.c", .compiler = "musl-gcc"}), "musl");
}

static void kubernetes_recipe_filters_glibc_and_lets_musl_start(void **state) {
    (void)state;
    const char *recipe =
        "export LD_PRELOAD=$(sed -n 's|.*LD_PRELOAD, value: \"\\(.*\\)/quiet/.*|\\1|p' "
        "'" SOURCE_DIR "/docs/deploying.md')$LIBQUIET QUIET_DROP=NOISE; exec ";
    const char *glibc = build_host("cli/greeter.c", NULL);
    const char *musl = build((Host){.source = "cli/greeter.c", .compiler = "musl-gcc"});
    assert_text(run((Command){.shell = formatted("%s '%s'", recipe, glibc)}).out, "out\n");
    assert_text(run((Command){.shell = formatted("%s '%s'", recipe, musl)}).out, "NOISE\nout\n");
}

static void script_is_relayed_for_its_interpreter(void **state) {
    (void)state;
    shell(formatted("cp '%s' greeter", build_host("cli/greeter.c", "-static")));
    const char *const first_lines[] = {"#! ./greeter -x\n", "#!/usr/bin/env ./greeter\n",
                                       "#!/usr/bin/env -S A=b ./greeter -x\n"};
    for (size_t i = 0; i < COUNT_OF(first_lines); i++) {
        assert_relayed(write_script("script", first_lines[i]),
                       "script is run by ./greeter, which is statically linked");
    }
    write_script("ordinary", "#!/usr/bin/env sh\necho NOISE; echo $$\n");
    Result result = run((Command){.argv = RUN("-d", "NOISE", "./ordinary")});
    assert_output(result, formatted("%d\n", result.pid), "");
}

static void script_is_relayed_if_env_itself_is_linked_with_musl(void **state) {
    (void)state;
    shell(
        formatted("cp '%s' env", build((Host){.source = "cli/greeter.c", .compiler = "musl-gcc"})));
    assert_relayed(write_script("script", "#!./env sh\n"),
                   "run by ./env, which is linked with musl");
}

static void relay_passes_on_signals(void **state) {
    (void)state;
    const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGRTMIN + 1};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const char *script = formatted("trap 'echo NOISE; echo caught; exit 3' %d; echo ready; "
                                       "while :; do sleep 0.02; done",
                                       signals[i]);
        Process *relay = start((Command){.argv = RELAY(script)});
        await_out(relay, "ready\n");
        assert_return_code(kill(pid_of(relay), signals[i]), errno);
        Result result = finish(relay);
        assert_exited(result, 3);
        assert_text(result.out, "ready\ncaught\n");
    }
}

static void relay_dies_as_the_command_did(void **state) {
    (void)state;
    const int signals[] = {SIGTERM, SIGSEGV, SIGKILL, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const char *script = formatted("printf 'last words'; kill -%d $$", signals[i]);
        Result result = run((Command){.argv = RELAY(script)});
        assert_killed(result, signals[i]);
        assert_text(result.out, "last words");
    }
}

static void relay_shows_a_prompt_and_passes_on_stdin(void **state) {
    (void)state;
    Process *relay = start(
        (Command){.argv = RELAY("echo NOISE; printf 'Name? '; read name; echo \"hello $name\""),
                  .interactive = true});
    await_out(relay, "Name? ");
    send_input(relay, "Ada\n");
    assert_output(finish(relay), "Name? hello Ada\n", "");
}

static void relay_keeps_the_order_of_merged_streams(void **state) {
    (void)state;
    Command command = {.argv = RELAY("echo 1; echo 2 >&2; echo NOISE; echo 3; echo 4 >&2"),
                       .merged = true};
    assert_text(run(command).out, "1\n2\n3\n4\n");
}

static void relay_applies_streams_programs_and_the_summary(void **state) {
    (void)state;
    Command command = {.argv = RUN("--relay", "/bin/sh", "-c", "echo out; echo err >&2"),
                       .merged = true,
                       .rules = "summary = \"file:summary\"; rules = ({ name = \"r\"; "
                                "stream = \"stderr\"; program = \"sh\"; action = \"drop\"; });"};
    assert_text(run(command).out, "out\n");
    assert_text(read_file("summary"), "quiet: r: 1 matched, 1 dropped\n");
}

static void relay_lets_the_command_see_that_its_reader_has_gone(void **state) {
    (void)state;
    const char *script = "{ " QUIET_IN_SHELL " run --relay yes; echo $? >&2; } | head -n 1";
    assert_output(run((Command){.shell = script}), "y\n", formatted("%d\n", 128 + SIGPIPE));
}

static void relay_does_not_lose_output_in_silence(void **state) {
    (void)state;
    Result result = run((Command){.shell = QUIET_IN_SHELL " run --relay echo lost >/dev/full"});
    assert_exited(result, 1);
    assert_text(result.err, "quiet: error: cannot write to stdout: No space left on device\n");
}

// The background process goes on only after the relay has returned.
static void relay_does_not_wait_for_a_background_process(void **state) {
    (void)state;
    write_file("daemon.sh", "{ read word <gate; echo NOISE; echo $word; } &\nexit 5\n");
    const char *script = "mkfifo gate; " QUIET_IN_SHELL " run --relay -d NOISE sh daemon.sh; "
                         "echo status $?; echo late >gate";
    assert_output(run((Command){.shell = script}), "status 5\nlate\n", "");
}

static void relay_filters_each_line_once_under_a_preload(void **state) {
    (void)state;
    const char *other = build_library("cli/vendor.c", "libvendor.so", NULL);
    Command command = {.argv = RUN("--relay", "sh", "-c", "echo $LD_PRELOAD; echo err >&2"),
                       .env = LIST(formatted("LD_PRELOAD=" LIBQUIET " %s", other)),
                       .rules = "rules = ({ action = \"keep\"; format = \"> {message}\"; });"};
    assert_output(run(command), formatted("> %s\n", other), "> err\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(becomes_the_command),
        E2E_TEST(keeps_an_existing_preload),
        E2E_TEST(without_options_the_default_rules_apply),
        E2E_TEST(options_add_up_and_replace_the_environment),
        E2E_TEST(error_starts_nothing),
        E2E_TEST(command_that_cannot_run_gives_the_shells_status),
        E2E_TEST(relay_cannot_hide_why_the_command_did_not_run),
        E2E_TEST(nested_run_has_its_own_rules_and_log),
        E2E_TEST(finds_the_library_in_a_folder_with_a_space),
        E2E_TEST(finds_the_library_where_pip_and_uv_put_it),
        E2E_TEST(mute_and_replay_reach_the_commands_children),
        E2E_TEST(sanitized_program_with_its_own_options_starts),
        E2E_TEST(relay_takes_the_dynamic_loaders_warnings),
        E2E_TEST(static_program_is_relayed),
        E2E_TEST(go_program_is_relayed),
        E2E_TEST(musl_program_is_relayed),
        E2E_TEST(kubernetes_recipe_filters_glibc_and_lets_musl_start),
        E2E_TEST(script_is_relayed_for_its_interpreter),
        E2E_TEST(script_is_relayed_if_env_itself_is_linked_with_musl),
        E2E_TEST(relay_passes_on_signals),
        E2E_TEST(relay_dies_as_the_command_did),
        E2E_TEST(relay_shows_a_prompt_and_passes_on_stdin),
        E2E_TEST(relay_keeps_the_order_of_merged_streams),
        E2E_TEST(relay_applies_streams_programs_and_the_summary),
        E2E_TEST(relay_lets_the_command_see_that_its_reader_has_gone),
        E2E_TEST(relay_does_not_lose_output_in_silence),
        E2E_TEST(relay_does_not_wait_for_a_background_process),
        E2E_TEST(relay_filters_each_line_once_under_a_preload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
