// The real rsyslogd, systemd-journald and BusyBox syslogd, each on sockets in the test's own
// scratch folder.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define JOURNALD "/lib/systemd/systemd-journald"

enum {
    BURST_LINES = 2000
};

static Command routing(const char *to, const char *more_keys, const char *input) {
    const char *rules = formatted("rules = ({ name = \"noise\"; match = \"^NOISE\"; "
                                  "action = \"route\"; to = \"%s\"; %s });",
                                  to, more_keys);
    static const char *const COPY_INPUT[] = {"tee", NULL};
    return (Command){.argv = COPY_INPUT, .shim = true, .rules = rules, .input = input};
}

static pid_t route(const char *to, const char *more_keys, const char *input) {
    Result result = run(routing(to, more_keys, input));
    assert_output(result, "", "");
    return result.pid;
}

// rsyslogd

#define DATAGRAMS                                                                                  \
    "module(load=\"imuxsock\" SysSock.Use=\"off\")\n"                                              \
    "input(type=\"imuxsock\" IgnoreTimestamp=\"off\" Socket=\"%s\")\n"
#define STREAM "module(load=\"imptcp\")\ninput(type=\"imptcp\" unlink=\"on\" path=\"%s\")\n"

// Listens on `socket` alone, and prints each message by the template. It handles its own messages
// too, which it would otherwise send to the machine's log.
static Process *start_rsyslogd(const char *input, const char *template) {
    write_file("rsyslog.conf",
               formatted("global(processInternalMessages=\"on\" net.enableDNS=\"off\")\n%s"
                         "template(name=\"fields\" type=\"string\" string=\"%s\\n\")\n"
                         "action(type=\"omfile\" file=\"/dev/stdout\" template=\"fields\")\n",
                         formatted(input, scratch_path("socket")), template));
    Process *daemon =
        start((Command){.argv = LIST("/usr/sbin/rsyslogd", "-n", "-f", scratch_path("rsyslog.conf"),
                                     "-i", scratch_path("rsyslog.pid")),
                        .env = LIST("RSYSLOG_DFLT_LOG_INTERNAL=1", "TZ=Asia/Kathmandu"),
                        .out = TO_APPEND_FILE,
                        .timeout_seconds = 30});
    // It announces its start once its inputs are open.
    await_out(daemon, "] start\n");
    return daemon;
}

static void rsyslogd_gets_the_priority_tag_and_pid(void **state) {
    Process *daemon = start_rsyslogd(*state, "%pri-text%|%programname%|%procid%|%msg%");
    const char *const levels[][2] = {{"error", "err"},
                                     {"warn", "warning"},
                                     {"info", "info"},
                                     {"debug", "debug"},
                                     {"trace", "debug"}};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        const pid_t pid =
            route("syslog:socket", formatted("level = \"%s\";", levels[i][0]), "NOISE 100%s\n");
        await_out(daemon, formatted("\nuser.%s|tee|%d| NOISE 100%%s\n", levels[i][1], pid));
    }
    // A block is one message, whose later lines cannot pose as others.
    const pid_t pid = route("syslog:socket", "block = { lines = 2; };", "NOISE\n<0>second\n");
    await_out(daemon, formatted("\nuser.info|tee|%d| NOISE#012<0>second\n", pid));
}

static void burst_reaches_rsyslogd(void **state) {
    Process *daemon = start_rsyslogd(*state, "%msg:2:$%");
    route("syslog:socket", "", numbered_lines("NOISE", BURST_LINES).data);
    Bytes log = await_out(daemon, formatted("NOISE %d\n", BURST_LINES - 1));
    assert_numbered_lines(log, "NOISE", BURST_LINES);
}

static void long_message_reaches_rsyslogd_in_marked_parts(void **state) {
    Process *daemon = start_rsyslogd(*state, "%msg%");
    route("syslog:socket", "", formatted("NOISE%send\n", repeated("€\tx", 40000)));
    Lines parts = split_lines(lines_with(await_out(daemon, "end\n"), "[part "));
    Buffer joined_parts = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const char *mark = formatted(" [part %zu/%zu] ", i + 1, parts.count);
        assert_memory_equal(parts.line[i], mark, strlen(mark));
        const char *text = parts.line[i] + strlen(mark);
        assert_int_not_equal(*text & 0xc0, 0x80);
        append_text(&joined_parts, text);
    }
    assert_text(joined_parts.bytes, formatted("NOISE%send", repeated("€#011x", 40000)));
}

// A wait for each line would outlast the command's time.
static void stopped_rsyslogd_is_waited_for_once(void **state) {
    Process *daemon = start_rsyslogd(*state, "%msg:2:$%");
    assert_return_code(kill(pid_of(daemon), SIGSTOP), errno);
    assert_return_code(waitid(P_PID, (id_t)pid_of(daemon), &(siginfo_t){0}, WSTOPPED), errno);
    Command command = routing("syslog:socket", "", numbered_lines("NOISE", BURST_LINES).data);
    Result result = run(command);
    assert_matches(result.err, "^quiet: cannot write to syslog:socket: it is full[^\n]*\n$");

    assert_return_code(kill(pid_of(daemon), SIGCONT), errno);
    const size_t delivered = BURST_LINES - count_text(result.out, "\n");
    Bytes log = await_out(daemon, formatted("NOISE %zu\n", delivered - 1));
    assert_numbered_lines(bytes_of(formatted("%s%s", log.data, result.out.data)), "NOISE",
                          BURST_LINES);
}

static void restarted_rsyslogd_is_found_again(void **state) {
    Process *daemon = start_rsyslogd(*state, "%msg%");
    Command command = routing("syslog:socket", "", NULL);
    command.interactive = true;
    Process *host = start(command);
    send_input(host, "NOISE 1\n");
    await_out(daemon, "NOISE 1\n");
    assert_return_code(kill(pid_of(daemon), SIGTERM), errno);
    finish(daemon);

    daemon = start_rsyslogd(*state, "%msg%");
    send_input(host, "NOISE 2\n");
    assert_output(finish(host), "", "");
    await_out(daemon, "NOISE 2\n");
}

static void rsyslogd_adds_the_time(void **state) {
    Process *daemon = start_rsyslogd(*state, "%timereported:::date-unixtimestamp%%msg%");
    Command command = routing("syslog:socket", "", "NOISE\n");
    const time_t before = time(NULL);
    assert_output(run(command), "", "");
    Bytes line = lines_with(await_out(daemon, "NOISE\n"), "NOISE");
    assert_in_range(strtoll(line.data, NULL, 10), before, time(NULL) + 1);
}

static void host_still_chooses_its_own_time_zone(void **state) {
    (void)state;
    Process *daemon = start_rsyslogd(DATAGRAMS, "%msg%");
    Command command = routing("syslog:socket", "", NULL);
    command.argv = LIST(build_host("cli/late_zone.c", NULL));
    command.env = LIST("TZ=Asia/Kathmandu");
    assert_output(run(command), "hour 9\n", "");
    await_out(daemon, "NOISE\n");
}

// systemd-journald

#define NAMESPACES "unshare --map-root-user --mount --net"
#define JOURNAL_SOCKETS "run/systemd/journal.test/"

// The folders through which it could reach the machine's own logs are replaced by the test's.
static void start_journald(void) {
    if (!file_exists(JOURNALD) || run((Command){.shell = NAMESPACES " true"}).status != 0) {
        skip_because("it needs systemd-journald and namespaces");
    }
    write_file("etc/machine-id", "0123456789abcdef0123456789abcdef\n");
    write_file("etc/systemd/journald@test.conf", "[Journal]\nStorage=volatile\n");
    write_file("journald.sh", "mkdir -p run dev var/log\n"
                              "for folder in run dev var/log etc; do\n"
                              "    mount -n --bind $folder /$folder || exit\n"
                              "done\n"
                              "RUNTIME_DIRECTORY=/" JOURNAL_SOCKETS " exec " JOURNALD " test\n");
    start((Command){.shell = NAMESPACES " sh journald.sh", .timeout_seconds = 30});
    const char *wait = "until [ -e run/log/journal/*/system.journal ]; do sleep 0.02; done";
    assert_output(run((Command){.shell = wait, .timeout_seconds = 30}), "", "");
}

static Bytes await_journal(const char *last_text, const char *options) {
    const char *show = "journalctl --file run/log/journal/*/system.journal --all";
    const char *script = formatted("until %s -o cat | grep -q '%s'; do sleep 0.02; done; %s %s",
                                   show, last_text, show, options);
    return run((Command){.shell = script, .timeout_seconds = 30}).out;
}

static void burst_reaches_journald(void **state) {
    start_journald();
    route(*state, "", numbered_lines("NOISE", BURST_LINES).data);
    assert_numbered_lines(await_journal(formatted("NOISE %d", BURST_LINES - 1), "-o cat"), "NOISE",
                          BURST_LINES);
}

static void journald_gets_the_fields_and_a_large_block_whole(void **state) {
    (void)state;
    start_journald();
    const char *block = formatted("NOISE\nPRIORITY=0\n%send\n", repeated("0123456789\n", 90000));
    const pid_t pid = route("journal:" JOURNAL_SOCKETS "socket",
                            "level = \"warn\"; block = { until = \"^end\"; };", block);
    const char *fields = formatted("-o cat PRIORITY=4 SYSLOG_IDENTIFIER=tee SYSLOG_PID=%d "
                                   "QUIET_RULE=noise QUIET_STREAM=stdout QUIET_LIBRARY=tee",
                                   pid);
    assert_text(await_journal("^end", fields), block);
}

static void journald_reads_a_syslog_message_and_adds_the_time(void **state) {
    (void)state;
    start_journald();
    const time_t before = time(NULL);
    const pid_t pid = route("syslog:" JOURNAL_SOCKETS "dev-log", "", "NOISE\n");
    const char *fields = formatted("-o short-unix SYSLOG_IDENTIFIER=tee SYSLOG_PID=%d", pid);
    const Bytes entry = await_journal("NOISE", fields);
    assert_matches(entry, "^[0-9.]+ [^ ]+ tee\\[[0-9]+\\]: NOISE\n$");
    assert_in_range(strtoll(entry.data, NULL, 10), before, time(NULL) + 1);
}

// BusyBox's syslogd listens only on /dev/log, so it gets the test's folder as its /dev.
static void busybox_syslogd_adds_the_time(void **state) {
    (void)state;
    if (run((Command){.shell = NAMESPACES " busybox syslogd --help"}).status != 0) {
        skip_because("it needs busybox and namespaces");
    }
    make_folder("dev");
    Process *daemon = start((Command){
        .shell = NAMESPACES " sh -c 'mount -n --bind dev /dev && exec busybox syslogd -n -O -'",
        .timeout_seconds = 30});
    await_out(daemon, "syslogd started");
    const pid_t pid = route("syslog:dev/log", "", "NOISE\n");
    const char *time = "[A-Z][a-z]{2} [ 1-3][0-9] [0-9:]{8}";
    assert_matches(await_out(daemon, "NOISE\n"),
                   formatted("\n%s [^ ]+ user.info tee\\[%d\\]: NOISE\n$", time, pid));
}

#define ON_BOTH_SOCKETS(test)                                                                      \
    row_test(#test "_by_datagrams", test, DATAGRAMS), row_test(#test "_by_stream", test, STREAM)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH_SOCKETS(rsyslogd_gets_the_priority_tag_and_pid),
        ON_BOTH_SOCKETS(burst_reaches_rsyslogd),
        ON_BOTH_SOCKETS(long_message_reaches_rsyslogd_in_marked_parts),
        ON_BOTH_SOCKETS(stopped_rsyslogd_is_waited_for_once),
        ON_BOTH_SOCKETS(restarted_rsyslogd_is_found_again),
        ON_BOTH_SOCKETS(rsyslogd_adds_the_time),
        E2E_TEST(host_still_chooses_its_own_time_zone),
        row_test("burst_reaches_journald", burst_reaches_journald,
                 "journal:" JOURNAL_SOCKETS "socket"),
        row_test("burst_reaches_journald_as_syslog", burst_reaches_journald,
                 "syslog:" JOURNAL_SOCKETS "dev-log"),
        E2E_TEST(journald_reads_a_syslog_message_and_adds_the_time),
        E2E_TEST(busybox_syslogd_adds_the_time),
        E2E_TEST(journald_gets_the_fields_and_a_large_block_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
