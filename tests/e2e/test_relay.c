// The relay under a service manager, when it lets text out, and beside the shim for Go.
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/support/e2e.h"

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
        E2E_TEST(signal_to_each_process_arrives_once),
        E2E_TEST(signal_to_the_relay_is_not_taken_for_an_earlier_one),
        E2E_TEST(signal_to_the_group_follows_a_command_that_left_it),
        E2E_TEST(only_the_relay_answers_to_its_name),
        E2E_TEST(activated_sockets_are_the_commands),
        E2E_TEST(variables_for_another_process_are_left_alone),
        E2E_TEST(peer_sees_the_command_close_its_socket),
        E2E_TEST(readiness_reaches_the_managers_socket),
        E2E_TEST(dots_appear_while_they_keep_coming),
        E2E_TEST(each_line_is_held_afresh),
        E2E_TEST(go_keeps_library_rules_and_all_others),
        E2E_TEST(go_counts_each_line_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
