// The relay: signals, job control, descriptors, service managers, held text, and Go programs.
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/support/service.h"

#define RELAY(...) LIST((QUIET_COMMAND), "run", "--relay", "--", __VA_ARGS__)
#define RELAY_IN_SHELL "'" QUIET_COMMAND "' run --relay "

static Process *start_signal_log(const char *argument) {
    Process *relay =
        start((Command){.argv = RELAY(build_host("cli/signal_log.c", NULL), argument)});
    await_out(relay, "ready\n");
    return relay;
}

// The relay keeps the order of signals, so any second copy of an earlier one comes first.
static void assert_signals_were(Process *relay, const char *names) {
    assert_return_code(kill(pid_of(relay), SIGRTMIN + 2), errno);
    assert_output(finish(relay), formatted("ready\n%s", names), "");
}

// Shell text that gives their PIDs.
static const char *children_of(const Process *relay) {
    return formatted("$(grep -ls '^PPid:.%d$' /proc/[0-9]*/status | cut -d/ -f3)", pid_of(relay));
}

static void assert_shell_prints(const char *script, const char *out) {
    assert_output(run((Command){.shell = script}), out, "");
}

static void signal_to_the_group_arrives_once(void **state) {
    (void)state;
    Process *relay = start_signal_log(NULL);
    assert_return_code(killpg(pid_of(relay), SIGTERM), errno);
    await_out(relay, "TERM\n");
    assert_return_code(killpg(pid_of(relay), SIGINT), errno);
    await_out(relay, "INT\n");
    assert_signals_were(relay, "TERM\nINT\n");
}

static void queued_signals_to_the_group_arrive_once_each(void **state) {
    (void)state;
    Process *relay = start_signal_log(NULL);
    for (int i = 0; i < 4; i++) {
        assert_return_code(killpg(pid_of(relay), SIGRTMIN), errno);
    }
    assert_signals_were(relay, "RTMIN\nRTMIN\nRTMIN\nRTMIN\n");
}

// As systemd stops a cgroup: the main process first, and then each of the others.
static void signal_to_each_process_arrives_once(void **state) {
    (void)state;
    Process *relay = start_signal_log(NULL);
    assert_shell_prints(formatted("kill %d %s", pid_of(relay), children_of(relay)), "");
    await_out(relay, "TERM\n");
    assert_signals_were(relay, "TERM\n");
}

static void signal_to_the_relay_is_not_taken_for_an_earlier_one(void **state) {
    (void)state;
    Process *relay = start_signal_log(NULL);
    assert_shell_prints(formatted("kill %s", children_of(relay)), "");
    await_out(relay, "TERM\n");
    assert_return_code(kill(pid_of(relay), SIGTERM), errno);
    await_out(relay, "TERM\nTERM\n");
    assert_return_code(killpg(pid_of(relay), SIGINT), errno);
    await_out(relay, "INT\n");
    read_for(relay, 50);
    assert_return_code(kill(pid_of(relay), SIGINT), errno);
    assert_signals_were(relay, "TERM\nTERM\nINT\nINT\n");
}

static void signal_to_the_group_follows_a_command_that_left_it(void **state) {
    (void)state;
    Process *relay = start_signal_log("own_group");
    assert_return_code(killpg(pid_of(relay), SIGTERM), errno);
    assert_signals_were(relay, "TERM\n");
}

static void only_the_relay_answers_to_its_name(void **state) {
    (void)state;
    Process *relay = start_signal_log(NULL);
    assert_shell_prints(
        formatted("for pid in %s; do cat /proc/$pid/comm; done | sort", children_of(relay)),
        "signal-witness\nsignal_log\n");
    assert_signals_were(relay, "");
}

// Given a path, pidof goes by the executable, as some of its versions always do.
static void signal_by_pidof_arrives_once(void **state) {
    (void)state;
    assert_shell_prints("cp '" QUIET_COMMAND "' own-quiet", "");
    Process *relay = start((Command){
        .argv = LIST("./own-quiet", "run", "--relay", build_host("cli/signal_log.c", NULL))});
    await_out(relay, "ready\n");
    assert_shell_prints("kill $(pidof \"$PWD/own-quiet\")", "");
    assert_signals_were(relay, "TERM\n");
}

static void signal_from_the_command_to_its_parent_reaches_the_caller(void **state) {
    (void)state;
    assert_shell_prints("trap 'echo ready' USR1; " RELAY_IN_SHELL
                        "sh -c 'kill -USR1 $PPID'; echo $?",
                        "ready\n0\n");
}

// SIGTSTP stops only a job that a shell could resume.
static Process *start_with_job_control(const char *script) {
    return start((Command){.argv = LIST("bash", "-c", formatted("set -m; %s", script)),
                           .interactive = true,
                           .timeout_seconds = 20});
}

static void relay_stops_and_goes_on_with_the_command(void **state) {
    (void)state;
    const struct {
        int signal;
        const char *resumed;
    } cases[] = {{SIGTSTP, "%1"}, {SIGTSTP, "$(jobs -p)"}, {SIGSTOP, "$(cat pid)"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Process *shell = start_with_job_control(
            formatted(RELAY_IN_SHELL "sh -c 'echo $$ >pid; echo before; kill -%d $$; echo after'\n"
                                     "echo $?; kill -CONT %s; cat",
                      cases[i].signal, cases[i].resumed));
        assert_text(await_out(shell, "after\n"),
                    formatted("before\n%d\nafter\n", 128 + cases[i].signal));
    }
}

static void relay_runs_on_with_a_command_that_catches_ctrl_z(void **state) {
    (void)state;
    Process *shell = start_with_job_control(
        RELAY_IN_SHELL "sh -c 'trap \"echo caught\" TSTP; kill -TSTP 0; exit 3'; echo $?");
    assert_text(finish(shell).out, "caught\n3\n");
}

// The relay's stdout is a FIFO that nobody reads. The script prints more than fits into it.
static Process *start_behind_stalled_reader(const char *script) {
    write_file("command.sh", formatted("seq 20000; echo $$ >started; %s", script));
    Process *relay = start((Command){
        .shell = "rm -f fifo; mkfifo fifo started; exec " RELAY_IN_SHELL "sh command.sh 1<>fifo",
        .timeout_seconds = 20});
    assert_shell_prints("until test -p started; do sleep 0.01; done; read pid <started; rm started",
                        "");
    return relay;
}

static void signal_ends_the_relay_behind_a_stalled_reader(void **state) {
    (void)state;
    Process *relay = start_behind_stalled_reader("exec sleep 60");
    assert_return_code(kill(pid_of(relay), SIGINT), errno);
    assert_killed(finish(relay), SIGINT);

    relay = start_behind_stalled_reader("exit 0");
    assert_return_code(kill(pid_of(relay), SIGTERM), errno);
    assert_killed(finish(relay), SIGTERM);
}

static void command_that_exits_on_ctrl_c_ends_the_relay_behind_a_stalled_reader(void **state) {
    (void)state;
    const char *script =
        "mkfifo fifo; exec " RELAY_IN_SHELL "sh -c 'trap \"exit 130\" INT; seq 20000;"
        "kill -INT $PPID; while sleep 0.1; do :; done' 1<>fifo";
    assert_exited(run((Command){.shell = script}), 130);
}

// The signal comes after the command has ended, while its output waits for the reader.
static void ignored_signal_loses_no_output(void **state) {
    (void)state;
    write_file("reader.sh", "until test -s pids; do sleep 0.01; done; read command relay <pids\n"
                            "while kill -0 $command 2>/dev/null; do sleep 0.01; done\n"
                            "kill -HUP $relay; sleep 2; wc -l\n");
    assert_shell_prints("trap '' HUP; " RELAY_IN_SHELL
                        "sh -c 'seq 20000; echo $$ $PPID >pids' | sh reader.sh",
                        "20000\n");
}

static void relay_stops_behind_a_stalled_reader(void **state) {
    (void)state;
    Process *shell = start_with_job_control("mkfifo fifo; " RELAY_IN_SHELL
                                            "sh -c 'seq 20000; kill -TSTP $$' 1<>fifo\n"
                                            "echo $?; kill -KILL %1");
    assert_text(finish(shell).out, formatted("%d\n", 128 + SIGTSTP));
}

static void slow_reader_gets_everything_after_sigterm(void **state) {
    (void)state;
    write_file("reader.sh", "for i in 1 2 3 4 5 6; do sleep 0.3; head -c 8192; done; cat");
    const char *script = RELAY_IN_SHELL "sh -c 'seq 22000; kill $$' | sh reader.sh | wc -l";
    assert_text(run((Command){.shell = script}).out, "22000\n");
}

// Each script can end only if the relay has let go of the descriptor.
static void descriptors_close_when_the_command_closes_them(void **state) {
    (void)state;
    const char *const closings[][2] = {
        {">", "exec >&-"}, {"2>", "exec 2>&-"}, {"7>", "exec 7>&-"}, {">peer 2>", "exec >&- 2>&-"}};
    assert_shell_prints("mkfifo peer gate", "");
    for (size_t i = 0; i < COUNT_OF(closings); i++) {
        assert_shell_prints(formatted("{ cat peer; echo >gate; } & exec " RELAY_IN_SHELL
                                      "sh -c '%s; read line <gate' %speer",
                                      closings[i][1], closings[i][0]),
                            "");
    }
    assert_shell_prints(
        "{ yes; echo >gate; } | " RELAY_IN_SHELL "sh -c 'exec <&-; read line <gate'", "");
}

static void daemon_leaves_the_callers_pipe_and_lock_free(void **state) {
    (void)state;
    write_file("daemon.sh", "{ read word <gate; echo $word >&2; } >/dev/null 9>&- & echo started");
    const char *script = "mkfifo gate; { flock 9; echo $(" RELAY_IN_SHELL "sh daemon.sh); } 9>lock;"
                         "flock lock echo free; echo late >gate";
    assert_output(run((Command){.shell = script}), "started\nfree\n", "late\n");
}

static void record_lock_is_held_while_the_command_runs(void **state) {
    (void)state;
    write_file("lock.py", "import fcntl, os, sys\n"
                          "fcntl.lockf(7, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
                          "os.execvp(sys.argv[1], sys.argv[1:])\n");
    const char *locked = "exec 7>lock /usr/bin/python3 lock.py";
    Process *relay =
        start((Command){.shell = formatted("%s " RELAY_IN_SHELL "sh -c 'echo ready; cat'", locked),
                        .interactive = true});
    await_out(relay, "ready\n");
    const Command rival = {.shell = formatted("%s true", locked)};
    assert_has(run(rival).err, "BlockingIOError");
    assert_output(finish(relay), "ready\n", "");
    assert_output(run(rival), "", "");
}

static void closed_streams_stay_closed(void **state) {
    (void)state;
    write_file("list.sh", "for fd in 0 1 2; do test -e /proc/$$/fd/$fd && open=$open$fd; done\n"
                          "echo \"[$open]\" >&7\n");
    const char *const cases[][2] = {
        {"<&-", "[12]\n"}, {">&-", "[02]\n"}, {"2>&-", "[01]\n"}, {"<&- >&- 2>&-", "[]\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_shell_prints(formatted(RELAY_IN_SHELL "sh list.sh 7>&1 %s", cases[i][0]),
                            cases[i][1]);
    }
}

static void full_disk_does_not_kill_the_command(void **state) {
    (void)state;
    Result result =
        run((Command){.shell = RELAY_IN_SHELL "sh -c 'seq 100000 && echo alive >&2' >/dev/full"});
    assert_exited(result, 1);
    assert_matches(result.err, "^alive\n[^\n]*No space left on device\n$");
}

static void notice_follows_the_last_text_when_stderr_closes_first(void **state) {
    (void)state;
    Command command = {.argv =
                           RELAY("sh", "-c", "printf 'a 1\\na 2\\nlast'; exec 2>&-; sleep 0.05"),
                       .rules = "hold_ms = 1000; rules = ({ name = \"r\"; action = \"keep\"; by = "
                                "\"shape\"; first = 1; });"};
    assert_output(run(command), "a 1\nlast\nquiet: r: 1 more like: a 2\n", "");
}

static void descriptors_that_the_rules_write_to_stay_open(void **state) {
    (void)state;
    Command command = {
        .shell = RELAY_IN_SHELL "sh -c 'exec >&-; sleep 0.1; echo one >&2; echo two >&2' 7>seven",
        .rules = "rules = ({ contains = \"one\"; action = \"route\"; to = \"stdout\"; },"
                 "{ contains = \"two\"; action = \"route\"; to = \"file:/dev/fd/7\"; });"};
    assert_output(run(command), "one\n", "");
    assert_text(read_file("seven"), "two\n");
}

static void relay_is_one_process_of_its_service(void **state) {
    (void)state;
    Process *relay = start((Command){.argv = RELAY("sh", "-c", "echo ready; cat"),
                                     .env = LIST(formatted("QUIET_SERVICE=%s", service_name())),
                                     .interactive = true});
    await_out(relay, "ready\n");
    assert_processes(1);
    assert_output(finish(relay), "ready\n", "");
}

static void activated_sockets_are_the_commands(void **state) {
    (void)state;
    write_file("socket", "request\n");
    write_file("daemon.sh", "test $LISTEN_PID = $$ && test $WATCHDOG_PID = $$ && cat <&3\n"
                            "echo $LISTEN_FDS ${LISTEN_PIDFDID:-none}\n");
    const char *script = "LISTEN_PID=$$ LISTEN_PIDFDID=7 LISTEN_FDS=1 WATCHDOG_PID=$$ "
                         "exec " RELAY_IN_SHELL "sh daemon.sh 3<socket";
    assert_output(run((Command){.shell = script}), "request\n1 none\n", "");
}

static void variables_for_another_process_are_left_alone(void **state) {
    (void)state;
    Command command = {.argv = RELAY("printenv", "LISTEN_PID", "WATCHDOG_PID"),
                       .env = LIST("LISTEN_PID=1", "LISTEN_FDS=9", "WATCHDOG_PID=1")};
    assert_output(run(command), "1\n1\n", "");
}

// The peer lets the command end only after it has seen the end of the connection.
static void peer_sees_the_command_close_its_socket(void **state) {
    (void)state;
    write_file("daemon.sh", "echo reply >&3; exec 3>&-; cat gate\n");
    const char *script = "mkfifo socket gate; { cat socket; echo closed >gate; } &"
                         "LISTEN_PID=$$ LISTEN_FDS=1 exec " RELAY_IN_SHELL "sh daemon.sh 3>socket";
    assert_output(run((Command){.shell = script}), "reply\nclosed\n", "");
}

static void readiness_reaches_the_managers_socket(void **state) {
    (void)state;
    if (!file_exists("/usr/bin/systemd-notify")) {
        skip_because("systemd-notify is not installed");
    }
    const int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const struct sockaddr_un address = {AF_UNIX, "notify"};
    assert_return_code(bind(manager, (const struct sockaddr *)&address, sizeof address), errno);
    Command command = {.argv = RELAY("systemd-notify", "--no-block", "--ready"),
                       .env = LIST(formatted("NOTIFY_SOCKET=%s", scratch_path("notify")))};
    assert_output(run(command), "", "");
    char message[64] = "";
    recv(manager, message, sizeof message - 1, MSG_DONTWAIT);
    close(manager);
    assert_string_equal(message, "READY=1");

    command.argv = LIST((QUIET_COMMAND), "run", build_host("cli/greeter.c", "-static"));
    assert_has(run(command).err, "NotifyAccess=all");
}

static void dots_appear_while_they_keep_coming(void **state) {
    (void)state;
    const char *script = "until test -e seen; do printf .; sleep 0.01; done; echo";
    Process *relay = start((Command){
        .argv = RELAY("sh", "-c", script), .env = LIST("QUIET_DROP=NOISE"), .timeout_seconds = 20});
    await_out(relay, "..");
    write_file("seen", "");
    assert_matches(finish(relay).out, "^\\.+\n$");
}

// Every write ends in mid-line, for longer than any one line may be held.
static void each_line_is_held_afresh(void **state) {
    (void)state;
    const char *script = "printf NOI; for i in $(seq 40); do sleep 0.04; printf 'SE\\nNOI'; done;"
                         "echo SE; echo kept";
    Command command = {.argv = RELAY("sh", "-c", script),
                       .rules =
                           "hold_ms = 900; rules = ({ match = \"NOISE\"; action = \"drop\"; });"};
    assert_output(run(command), "kept\n", "");
}

static Result run_with_replay(const char *script) {
    return run((Command){.argv = RELAY("sh", "-c", script),
                         .env = LIST("QUIET_DROP=NOISE", "QUIET_REPLAY=1")});
}

static void failure_replays_what_was_hidden(void **state) {
    (void)state;
    Result result =
        run_with_replay("echo NOISE 1; printf kept >&2; exec 2>&-; printf NOISE; exit 3");
    assert_exited(result, 3);
    assert_text(result.err,
                "kept\nquiet: sh exited with status 3; the last 2 of 2 hidden messages:\n"
                "NOISE 1\nNOISE\n");
    result = run_with_replay("echo NOISE; kill -SEGV $$");
    assert_killed(result, SIGSEGV);
    assert_matches(result.err, "^quiet: sh was killed by [^\n]*; the last 1 of 1 [^\n]*\nNOISE\n$");
}

static void success_and_a_requested_end_replay_nothing(void **state) {
    (void)state;
    const char *const endings[] = {"exit 0",       "kill $$",       "kill -INT $$",
                                   "kill -HUP $$", "kill -PIPE $$", "exit 143"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        assert_text(run_with_replay(formatted("echo NOISE; %s", endings[i])).err, "");
    }
}

static void replay_does_not_wait_for_a_stalled_reader(void **state) {
    (void)state;
    const char *script = "mkfifo fifo; exec 2<>fifo; head -c 65536 /dev/zero >&2;" RELAY_IN_SHELL
                         "--replay -d . sh -c 'seq 200; exit 3'";
    assert_exited(run((Command){.shell = script, .timeout_seconds = 20}), 3);
}

static void slow_line_is_taken_whole_by_a_rule_that_needs_no_text(void **state) {
    (void)state;
    Command command = {.argv = RELAY("sh", "-c", "printf loading; sleep 0.3; echo ' done'"),
                       .rules = "hold_ms = 10; rules = ({ action = \"drop\"; });"};
    assert_output(run(command), "", "");
}

static void json_wrap_makes_every_line_a_record(void **state) {
    (void)state;
    const char *script = RELAY_IN_SHELL "-p json-wrap -d NOISE --replay sh -c "
                                        "'echo {}; echo NOISE; printf \"ERROR: a\"; sleep 0.3;"
                                        "echo b; exit 1' 2>&1 | jq -r .message | tr -d '\\n'";
    assert_matches(run((Command){.shell = script}).out, "^nullERROR: abquiet: sh exited .*:NOISE$");

    const char *host = build_host("cli/greeter.c", "-static");
    Result result = run((Command){.argv = LIST((QUIET_COMMAND), "run", "-p", "json-wrap", host)});
    assert_matches(result.err, "^(\\{[^\n]*\\}\n)+$");
}

static void mute_says_that_it_cannot_apply(void **state) {
    (void)state;
    const char *const ways[] = {"--", "--relay"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Result result = run((Command){.argv = LIST((QUIET_COMMAND), "run", "--mute", "*", ways[i],
                                                   build_host("cli/greeter.c", "-static"))});
        assert_text(result.out, "NOISE\nout\n");
        assert_matches(result.err, "--mute hides nothing.*-d REGEX");
    }
}

static Result run_go(const char *rules) {
    const char *library = build_library("cli/vendor.c", "libvendor.so", NULL);
    const char *compiler =
        formatted("CGO_LDFLAGS='%s' GOCACHE='" BUILD_DIR "/go-cache' go build", library);
    const char *host = build((Host){.source = "cli/calls_vendor.go", .compiler = compiler});
    Result result =
        run((Command){.argv = LIST((QUIET_COMMAND), "run", host, "a", "b", "c"), .rules = rules});
    assert_exited(result, 0);
    assert_lacks(result.err, "do not apply");
    result.err = lines_without(result.err, "through pipes");
    return result;
}

static void go_keeps_library_rules_and_all_others(void **state) {
    (void)state;
    Result result =
        run_go("rules = ({ match = \"a$\"; action = \"keep\"; format = \"<{message}>\"; },"
               "{ library = \"libvendor*\"; action = \"drop\"; },"
               "{ match = \"b$\"; action = \"drop\"; });");
    assert_text(result.err, "<go a>\n<c a>\ngo c\n");
}

static void go_counts_each_line_once(void **state) {
    (void)state;
    Result result = run_go("rules = ({ via = \"libvendor*\"; match = \"a$\"; action = \"drop\"; },"
                           "{ action = \"keep\"; first = 4; });");
    assert_text(result.err, "go a\ngo b\nc b\ngo c\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(signal_to_the_group_arrives_once),
        E2E_TEST(queued_signals_to_the_group_arrive_once_each),
        E2E_TEST(signal_to_each_process_arrives_once),
        E2E_TEST(signal_to_the_relay_is_not_taken_for_an_earlier_one),
        E2E_TEST(signal_to_the_group_follows_a_command_that_left_it),
        E2E_TEST(only_the_relay_answers_to_its_name),
        E2E_TEST(signal_by_pidof_arrives_once),
        E2E_TEST(signal_from_the_command_to_its_parent_reaches_the_caller),
        E2E_TEST(relay_stops_and_goes_on_with_the_command),
        E2E_TEST(relay_runs_on_with_a_command_that_catches_ctrl_z),
        E2E_TEST(signal_ends_the_relay_behind_a_stalled_reader),
        E2E_TEST(command_that_exits_on_ctrl_c_ends_the_relay_behind_a_stalled_reader),
        E2E_TEST(ignored_signal_loses_no_output),
        E2E_TEST(relay_stops_behind_a_stalled_reader),
        E2E_TEST(slow_reader_gets_everything_after_sigterm),
        E2E_TEST(descriptors_close_when_the_command_closes_them),
        E2E_TEST(daemon_leaves_the_callers_pipe_and_lock_free),
        E2E_TEST(record_lock_is_held_while_the_command_runs),
        E2E_TEST(closed_streams_stay_closed),
        E2E_TEST(full_disk_does_not_kill_the_command),
        E2E_TEST(notice_follows_the_last_text_when_stderr_closes_first),
        E2E_TEST(descriptors_that_the_rules_write_to_stay_open),
        SERVICE_TEST(relay_is_one_process_of_its_service),
        E2E_TEST(activated_sockets_are_the_commands),
        E2E_TEST(variables_for_another_process_are_left_alone),
        E2E_TEST(peer_sees_the_command_close_its_socket),
        E2E_TEST(readiness_reaches_the_managers_socket),
        E2E_TEST(dots_appear_while_they_keep_coming),
        E2E_TEST(each_line_is_held_afresh),
        E2E_TEST(failure_replays_what_was_hidden),
        E2E_TEST(success_and_a_requested_end_replay_nothing),
        E2E_TEST(replay_does_not_wait_for_a_stalled_reader),
        E2E_TEST(slow_line_is_taken_whole_by_a_rule_that_needs_no_text),
        E2E_TEST(json_wrap_makes_every_line_a_record),
        E2E_TEST(mute_says_that_it_cannot_apply),
        E2E_TEST(go_keeps_library_rules_and_all_others),
        E2E_TEST(go_counts_each_line_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
