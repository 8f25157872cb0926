// Seeing a service: its counts, its status, its dropped messages, and pausing it.
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/service.h"

static Result run_member(const char *rules, const char *orders) {
    Command command = member_command(rules);
    command.input = orders;
    return finish_member(&(Member){.process = start(command)});
}

static void without_a_service_no_memory_is_shared(void **state) {
    (void)state;
    Command command = member_command(ONLY_NOISE_RULE);
    command.argv = LIST("cat", "/proc/self/maps");
    assert_has(run(command).out, "/SYSV");
    command.env++;
    assert_lacks(run(command).out, "/SYSV");
}

static void counts_are_exact_across_threads_and_killed_workers(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    order(&member, "threads 1000");
    order(&member, "workers 1000");
    assert_counts("noise", 84000, 84000, 0, 0);
    assert_processes(1);

    assert_return_code(kill(pid_of(member.process), SIGKILL), errno);
    assert_text(finish(member.process).out, "");
    assert_counts("noise", 84000, 84000, 0, 0);
    assert_processes(0);
}

static void counts_start_afresh_only_when_none_is_running(void **state) {
    (void)state;
    Member first = start_member(member_command(ONLY_NOISE_RULE));
    order(&first, "noise 3");
    run_member(NULL, "noise 4\n");
    assert_counts("noise", 7, 7, 0, 0);
    send_command("pause");
    finish_member(&first);

    run_member(NULL, "noise 2\n");
    assert_counts("noise", 2, 2, 0, 0);
    assert_int_equal(count_text(send_command("tail"), "\n"), 9);
}

static void crash(Member *member) {
    assert_return_code(kill(pid_of(member->process), SIGKILL), errno);
    assert_killed(finish(member->process), SIGKILL);
}

// The second process stands for an ExecStopPost, and the third has other rules than the first.
static void tail_from_before_a_crash_outlasts_a_restart(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    order(&member, "say NOISE before");
    crash(&member);
    run_member(NULL, "");
    run_member("rules = ({ name = \"new\"; match = \"^NOISE\"; action = \"drop\"; });",
               "noise 200000\n");
    assert_has(send_command("tail"), " noise: NOISE before\n");
    assert_counts("new", 200000, 200000, 0, 0);
    assert_lacks(send_command("status --json"), "\"noise\"");
}

// The service has no room for the names of both runs.
static void tail_outlasts_a_restart_with_thousands_of_new_rule_names(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        Buffer rules = {0};
        for (int i = 0; i < 6500; i++) {
            append_text(&rules, formatted(",{name=\"r%d-%d\";contains=\"<%d>\";action=\"drop\";}",
                                          round, i, i));
        }
        run_member(formatted("rules = (%s);", rules.bytes.data + 1), "say <6499>\n");
    }
    assert_matches(send_command("tail"), " \\?: <6499>\n[^\n]* r1-6499: <6499>\n$");
    assert_counts("r1-6499", 1, 1, 0, 0);
}

static void limits_start_afresh_at_a_restart(void **state) {
    (void)state;
    static const char RULES[] =
        "rules = ({ match = \"^banner\"; action = \"keep\"; first = 1; },"
        "         { match = \"^NOISE\"; action = \"keep\"; first = 1; by = \"shape\"; });";
    for (int round = 0; round < 2; round++) {
        assert_text(run_member(RULES, "say banner\nsay banner\nnoise 1\n").out,
                    "banner\nNOISE 0\n");
    }
}

static void pause_by_the_variable_ends_with_its_run(void **state) {
    (void)state;
    Command command = member_command(ONLY_NOISE_RULE);
    command.env = joined(command.env, LIST("QUIET_PAUSED=1"));
    assert_exited(run(command), 0);
    assert_text(run_member(NULL, "say NOISE\n").out, "");
}

static void tail_of_a_worker_of_another_user_outlasts_a_restart(void **state) {
    (void)state;
    write_file("rules.conf", ONLY_NOISE_RULE);
    prepare_for_nobody();
    Command command = member_command(NULL);
    command.argv = LIST("sh", "-c", ("exec " AS_NOBODY "./member"));
    command.env =
        joined(command.env, LIST(formatted("LD_PRELOAD=%s", scratch_path("libquiet.so"))));
    Member worker = start_member(command);
    order(&worker, "say NOISE before");
    crash(&worker);
    worker = start_member(command);
    order(&worker, "noise 2");
    assert_has(send_command("tail"), "NOISE before\n");
    assert_counts("noise", 2, 2, 0, 0);
}

static void status_names_a_process_with_quiet_show(void **state) {
    (void)state;
    start_member(member_command(ONLY_NOISE_RULE));
    Command command = member_command(NULL);
    command.env = joined(command.env, LIST("QUIET_SHOW=*"));
    const pid_t pid = pid_of(start_member(command).process);
    const char *line = formatted("  QUIET_SHOW=* lets lines pass in 1 process: member %d\n", pid);
    assert_has(send_command("status"), line);
    assert_has(send_command("resume"), formatted("the rules apply, but:\n%s", line));
    assert_has(send_command("status --json"), formatted("\"pids_with_show\": [%d]", pid));
}

static void counts_outlast_an_exec(void **state) {
    (void)state;
    Command command = member_command(ONLY_NOISE_RULE);
    command.argv = LIST("sh", "-c", "echo NOISE; exec sh -c 'echo NOISE; exec echo NOISE'");
    assert_output(run(command), "", "");
    assert_counts("noise", 3, 3, 0, 0);
}

static void service_is_named_by_the_file_or_the_option(void **state) {
    (void)state;
    const char *rules = formatted("service = \"%s\"; " ONLY_NOISE_RULE, service_name());
    run((Command){.argv = LIST("echo", "NOISE"), .shim = true, .rules = rules});
    assert_counts("noise", 1, 1, 0, 0);

    const char *quiet = QUIET_COMMAND;
    run((Command){.argv = LIST(quiet, "run", "--service", service_name(), "-d", "x", "echo", "x")});
    assert_counts("QUIET_DROP", 1, 1, 0, 0);
}

// As under `kubectl exec`, or in ExecStopPost.
static void command_in_the_services_environment_is_no_member(void **state) {
    (void)state;
    run_member("rules = ({ name = \"all\"; match = \"NOISE|test\"; action = \"drop\"; });",
               "noise 1\n");
    Command command = member_command(NULL);
    command.argv = LIST((QUIET_COMMAND), "tail", service_name());
    assert_has(run(command).out, "all: NOISE 0\n");
    assert_counts("all", 1, 1, 0, 0);
}

static const char EVERY_OUTCOME[] =
    "rules = (" NOISE_RULE ","
    "{ name = \"kept\"; match = \"^keep\"; action = \"keep\"; },"
    "{ name = \"moved\"; match = \"^move\"; action = \"route\"; to = \"file:moved.log\"; },"
    "{ name = \"broken\"; match = \"^fail\"; action = \"route\"; to = \"file:no/such.log\"; },"
    "{ name = \"idle\"; match = \"^never\"; action = \"drop\"; });";
static const char ONE_OF_EACH[] = "noise 12\nsay keep\nsay move\nsay move\nsay fail\nsay other\n";

static void table_shows_what_works_what_never_matched_and_what_fails(void **state) {
    (void)state;
    Member idle = start_member(member_command(EVERY_OUTCOME));
    assert_text(run_member(NULL, ONE_OF_EACH).out, "keep\nfail\nother\n");
    assert_matches(send_command("status"),
                   formatted("^%s: 1 process, user [^,]+ \\(rules: /[^ ]+/rules.conf\\), "
                             "started [0-9]+s ago\n"
                             "  [^ ]+ %d\n"
                             "  RULE    MATCHED  DROPPED  ROUTED  FAILED  LAST      ACTION\n"
                             "  noise        12       12       0       0  [0-9]+s ago +drop\n"
                             "  kept          1        0       0       0  [0-9]+s ago +keep\n"
                             "  moved         2        0       2       0  [0-9]+s ago +"
                             "route to file:moved.log\n"
                             "  broken        1        0       0       1  [0-9]+s ago +"
                             "route to file:no/such.log \\(has failed\\)\n"
                             "  idle          0        0       0       0  never     drop\n$",
                             service_name(), pid_of(idle.process)));
    assert_has(run((Command){.argv = LIST((QUIET_COMMAND), "status")}).out,
               formatted("%s: 1 process", service_name()));
}

static const char ODD_NAME[] =
    "rules = ({ name = \"a\\\"b\\\\c {é}\"; match = \"^NOISE\"; action = \"drop\"; },"
    "         { match = \"x\"; action = \"drop\"; }, { match = \"y\"; action = \"drop\"; });";

static void json_is_read_by_a_real_parser(void **state) {
    (void)state;
    run_member(ODD_NAME, "noise 9\n");
    const char *script = "import json, sys; s = json.load(sys.stdin); r = s['rules'][0]\n"
                         "print(s['processes'], s['paused'], ascii(r['name']), r['dropped'])";
    assert_output(run((Command){.argv = LIST("python3", "-c", script),
                                .input = send_command("status --json").data}),
                  "0 False 'a\"b\\\\c {\\xe9}' 9\n", "");
}

static void promtool_accepts_the_metrics(void **state) {
    (void)state;
    run_member(ODD_NAME, "noise 9\n");
    const Bytes metrics = send_command("status --prometheus");
    assert_has(metrics, formatted("\nquiet_messages_total{service=\"%s\",rule=\"a\\\"b\\\\c {é}\","
                                  "outcome=\"dropped\"} 9\n",
                                  service_name()));
    // A collector refuses a series that comes twice.
    assert_int_equal(count_text(metrics, "rule=\"rules.conf:1\",outcome=\"dropped\""), 1);
    const Result result =
        run((Command){.shell = "PATH='" BUILD_DIR "/tools':$PATH; promtool check metrics",
                      .input = metrics.data});
    if (WEXITSTATUS(result.status) == 127) {
        skip_because("promtool is missing: scripts/test fetches it");
    }
    assert_output(result, "", "");
}

static void eight_ranks_print_a_banner_once(void **state) {
    (void)state;
    Command command = member_command(
        "rules = ({ name = \"banner\"; match = \"^banner\"; action = \"keep\"; first = 1; });");
    command.argv = LIST("sh", "-c", "for i in 1 2 3 4 5 6 7 8; do /bin/echo banner & done; wait");
    assert_output(run(command), "banner\n", "");
    assert_counts("banner", 8, 7, 0, 0);
}

static void keys_are_limited_across_the_service(void **state) {
    (void)state;
    Member first =
        start_member(member_command("rules = ({ name = \"flood\"; match = \"^NOISE\"; "
                                    "action = \"keep\"; first = 1; by = \"shape\"; });"));
    order(&first, "say NOISE 1");
    assert_text(lines_without(run_member(NULL, "say NOISE 2\nsay NOISE too\n").out, "more like"),
                "NOISE too\n");
    assert_counts("flood", 3, 1, 0, 0);
}

static void window_reopens_for_the_whole_service(void **state) {
    (void)state;
    Member first = start_member(member_command(
        "rules = ({ match = \"^NOISE\"; action = \"keep\"; first = 1; per = 1; });"));
    order(&first, "noise 1");
    usleep(1100 * 1000);
    assert_text(run_member(NULL, "say NOISE later\n").out, "NOISE later\n");
}

static void pause_lets_lines_pass_and_counts_them(void **state) {
    (void)state;
    Member member = start_member(member_command(EVERY_OUTCOME));
    order(&member, "say NOISE before");
    send_command("pause");
    assert_has(send_command("status --json"), "\"paused\": true");
    assert_has(send_command("status"), ", paused");
    order(&member, "say NOISE during");
    order(&member, "say move");
    assert_text(run_member(NULL, "say NOISE of a newcomer\n").out, "NOISE of a newcomer\n");
    send_command("resume");
    order(&member, "say NOISE after");
    assert_output(finish_member(&member), "NOISE during\nmove\n", "");
    assert_counts("noise", 4, 2, 0, 0);
    assert_counts("moved", 1, 0, 0, 0);
}

static void service_can_start_paused(void **state) {
    (void)state;
    Command command = member_command(ONLY_NOISE_RULE);
    command.env = joined(command.env, LIST("QUIET_PAUSED=1"));
    Member member = start_member(command);
    order(&member, "say NOISE shown");
    send_command("resume");
    start_member(command);
    order(&member, "say NOISE hidden");
    assert_output(finish_member(&member), "NOISE shown\n", "");
}

static void tail_has_time_pid_and_rule_and_escapes(void **state) {
    (void)state;
    const Result result =
        run_member(EVERY_OUTCOME, "say NOISE \033[2J\a\xff é\nsay keep\nsay move\n");
    assert_matches(send_command("tail"), formatted("^20[-0-9]{8}T[0-9:.]{12}Z %d noise: "
                                                   "NOISE \\\\x1b\\[2J\\\\x07\\\\xff é\n$",
                                                   result.pid));
}

static void tail_keeps_the_latest_quarter_megabyte_in_order(void **state) {
    (void)state;
    run_member(ONLY_NOISE_RULE, "noise 200000\n");
    const Lines lines = split_lines(send_command("tail"));
    assert_true(lines.count * strlen("NOISE 199999\n") >= 256 * 1024);
    for (size_t i = 0; i < lines.count; i++) {
        assert_string_equal(strstr(lines.line[i], "NOISE"),
                            formatted("NOISE %zu", 200000 - lines.count + i));
    }
}

static void tail_follows_through_a_restart(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    order(&member, "say NOISE old");
    Process *tail = start((Command){.argv = LIST((QUIET_COMMAND), "tail", "-f", service_name())});
    await_out(tail, "NOISE old\n");
    order(&member, "say NOISE new");
    await_out(tail, "NOISE new\n");
    assert_processes(1);
    finish_member(&member);
    run_member(NULL, "say NOISE restarted\n");
    assert_int_equal(count_text(await_out(tail, "NOISE restarted\n"), "\n"), 3);
}

static void forget_frees_only_an_ended_service(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    Result refused = quiet_on_service("forget");
    assert_exited(refused, 1);
    assert_has(refused.err, "still running");
    const Result ended = finish_member(&member);
    const char *count_its_segments = formatted("awk '$5 == %d' /proc/sysvipc/shm", ended.pid);
    assert_int_equal(count_text(run((Command){.shell = count_its_segments}).out, "\n"), 3);
    send_command("forget");
    assert_output(run((Command){.shell = count_its_segments}), "", "");
}

static void commands_name_what_is_missing(void **state) {
    (void)state;
    static const char *const COMMANDS[] = {"tail", "reload", "pause", "resume", "forget", "status"};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        const Result unknown = quiet_on_service(COMMANDS[i]);
        assert_exited(unknown, 1);
        assert_has(unknown.err, formatted("no service \"%s\"", service_name()));
        assert_exited(quiet_on_service(formatted("%s another", COMMANDS[i])), 2);
    }
    run_member(ONLY_NOISE_RULE, "");
    assert_has(quiet_on_service("pause").err, "has ended");
    assert_has(quiet_on_service("reload").err, "has ended");
}

// The shim sees the C library's lines first, and the relay sees those that it lets pass.
static void go_program_with_relay_and_shim_counts_each_line_once(void **state) {
    (void)state;
    const char *library = build_library("cli/vendor.c", "libvendor.so", NULL);
    const char *compiler =
        formatted("CGO_LDFLAGS='%s' GOCACHE='" BUILD_DIR "/go-cache' go build", library);
    const char *host = build((Host){.source = "cli/calls_vendor.go", .compiler = compiler});
    Command command = member_command(
        "rules = ({ name = \"a\"; match = \"a$\"; action = \"drop\"; },"
        "         { name = \"vendor\"; library = \"libvendor*\"; action = \"drop\"; });");
    command.shim = false;
    command.argv = LIST((QUIET_COMMAND), "run", host, "a", "b");
    assert_text(lines_without(run(command).err, "through pipes"), "go b\n");
    assert_counts("a", 2, 2, 0, 0);
    assert_counts("vendor", 1, 1, 0, 0);
}

static void bash_completes_commands_and_services(void **state) {
    (void)state;
    run_member(ONLY_NOISE_RULE, "");
    const char *script = ". \"$0\"; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1))\n"
                         "_quiet; printf '%s\\n' \"${COMPREPLY[@]}\"";
    const char *completion = SOURCE_DIR "/packaging/quiet.bash";
    const char *quiet = QUIET_COMMAND;
    assert_output(run((Command){.argv = LIST("bash", "-c", script, completion, quiet, "re")}),
                  "reload\nresume\n", "");
    assert_has(
        run((Command){.argv = LIST("bash", "-c", script, completion, quiet, "tail", "-f", "te")})
            .out,
        formatted("%s\n", service_name()));
}

static void request_pages(int count) {
    const char *script = "import socket, sys\n"
                         "for _ in range(int(sys.argv[2])):\n"
                         "    with socket.create_connection(('127.0.0.1', sys.argv[1])) as s:\n"
                         "        s.sendall(b'GET / HTTP/1.0\\r\\n\\r\\n')\n"
                         "        assert s.makefile().read().endswith('\\n65534\\n')\n";
    const char *port = read_file("port").data;
    assert_output(
        run((Command){.argv = LIST("python3", "-c", script, port, formatted("%d", count))}), "",
        "");
}

static void gunicorn_with_workers_of_another_user(void **state) {
    (void)state;
    prepare_for_nobody();
    write_file("web.py", read_file(SOURCE_DIR "/tests/hosts/service/web.py").data);
    Command command = member_command(ONLY_NOISE_RULE);
    assert_output(run((Command){.shell = "chmod 600 rules.conf"}), "", "");
    command.argv = LIST("gunicorn", "--bind=127.0.0.1:0", "--workers=4", "--user=65534",
                        "--group=65534", "--preload", "--max-requests=40", "web:application");
    Process *server = start(command);
    const char *address = strstr(await_err(server, "Booting worker").data, "127.0.0.1:");
    assert_non_null(address);
    write_file("port", formatted("%ld", strtol(strchr(address, ':') + 1, NULL, 10)));

    request_pages(200);
    assert_counts("noise", 400, 400, 0, 0);
    write_file("rules.conf", "rules = (" NOISE_RULE ","
                             "{ name = \"note\"; match = \"^vendor\"; action = \"drop\"; });");
    send_command("reload");
    request_pages(100);
    assert_return_code(kill(-pid_of(server), SIGKILL), errno);
    assert_text(finish(server).out, repeated("vendor note\n", 200));
    assert_counts("noise", 600, 600, 0, 0);
    assert_counts("note", 100, 100, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVICE_TEST(without_a_service_no_memory_is_shared),
        SERVICE_TEST(counts_are_exact_across_threads_and_killed_workers),
        SERVICE_TEST(counts_start_afresh_only_when_none_is_running),
        SERVICE_TEST(tail_from_before_a_crash_outlasts_a_restart),
        SERVICE_TEST(tail_outlasts_a_restart_with_thousands_of_new_rule_names),
        SERVICE_TEST(limits_start_afresh_at_a_restart),
        SERVICE_TEST(pause_by_the_variable_ends_with_its_run),
        SERVICE_TEST(tail_of_a_worker_of_another_user_outlasts_a_restart),
        SERVICE_TEST(status_names_a_process_with_quiet_show),
        SERVICE_TEST(counts_outlast_an_exec),
        SERVICE_TEST(service_is_named_by_the_file_or_the_option),
        SERVICE_TEST(command_in_the_services_environment_is_no_member),
        SERVICE_TEST(table_shows_what_works_what_never_matched_and_what_fails),
        SERVICE_TEST(json_is_read_by_a_real_parser),
        SERVICE_TEST(promtool_accepts_the_metrics),
        SERVICE_TEST(eight_ranks_print_a_banner_once),
        SERVICE_TEST(keys_are_limited_across_the_service),
        SERVICE_TEST(window_reopens_for_the_whole_service),
        SERVICE_TEST(pause_lets_lines_pass_and_counts_them),
        SERVICE_TEST(service_can_start_paused),
        SERVICE_TEST(tail_has_time_pid_and_rule_and_escapes),
        SERVICE_TEST(tail_keeps_the_latest_quarter_megabyte_in_order),
        SERVICE_TEST(tail_follows_through_a_restart),
        SERVICE_TEST(forget_frees_only_an_ended_service),
        SERVICE_TEST(commands_name_what_is_missing),
        SERVICE_TEST(go_program_with_relay_and_shim_counts_each_line_once),
        SERVICE_TEST(bash_completes_commands_and_services),
        SERVICE_TEST(gunicorn_with_workers_of_another_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
