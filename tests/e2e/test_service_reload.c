// Changing the rules of a running service.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/service.h"

#define ONLY_OTHER_RULE "rules = ({ name = \"other\"; match = \"^other\"; action = \"drop\"; });"

static void reload_with(const char *rules) {
    write_file("rules.conf", rules);
    assert_has(send_command("reload"), "reloaded");
}

static void say_both(Member *member) {
    order(member, "say NOISE");
    order(member, "say other");
}

static void every_process_applies_new_rules_from_its_next_line(void **state) {
    (void)state;
    Member one = start_member(member_command(ONLY_NOISE_RULE));
    Member two = start_member(member_command(NULL));
    say_both(&one);
    reload_with(ONLY_OTHER_RULE);
    assert_counts("other", 0, 0, 0, 0);
    assert_matches(send_command("status"), "\n  noise +1 +1 [^\n]*\\(removed\\)\n$");
    // An edit alone changes nothing.
    write_file("rules.conf", "");
    say_both(&one);
    say_both(&two);
    assert_output(finish_member(&one), "other\nNOISE\n", "");
    assert_output(finish_member(&two), "NOISE\n", "");
    assert_counts("other", 2, 2, 0, 0);
}

static void assert_reload_is_refused(Member *member, const char *reason) {
    const Result refused = quiet_on_service("reload");
    assert_exited(refused, 1);
    assert_has(refused.err, reason);
    say_both(member);
}

static void wrong_files_change_nothing(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    write_file("rules.conf", "\nrules = ({ match = \"(\"; action = \"drop\"; });");
    assert_reload_is_refused(&member, "rules.conf:2: error");
    write_file("rules.conf", "rules = ({ match = \"other\"; action = \"drop\"; "
                             "counterexamples = [\"another error\"]; });");
    assert_reload_is_refused(&member, "matches this counterexample");
    assert_return_code(remove("rules.conf"), errno);
    assert_reload_is_refused(&member, "No such file");
    assert_output(finish_member(&member), "other\nother\nother\n", "");
    assert_has(send_command("status --json"), "\"reloads\": 0");
}

static void reload_fixes_a_service_that_started_with_an_error(void **state) {
    (void)state;
    Member member = start_member(member_command("rules = ("));
    order(&member, "say NOISE before");
    reload_with(ONLY_NOISE_RULE);
    order(&member, "say NOISE after");
    assert_text(finish_member(&member).out, "NOISE before\n");
}

static void assert_metric(const char *name, int value) {
    assert_has(send_command("status --prometheus"),
               formatted("\n%s{service=\"%s\"} %d\n", name, service_name(), value));
}

static void worker_without_rules_shows_until_a_reload_or_its_end(void **state) {
    (void)state;
    start_member(member_command(ONLY_NOISE_RULE));
    assert_metric("quiet_config_ok", 1);
    const pid_t broken = pid_of(start_member(member_command("rules = (")).process);
    assert_metric("quiet_config_ok", 0);
    assert_has(send_command("status"),
               formatted("turned filtering off in 1 process: member %d\n", broken));
    assert_has(send_command("status --json"), formatted("\"pids_without_rules\": [%d]", broken));
    assert_exited(quiet_on_service("reload"), 1);
    assert_metric("quiet_reload_failures_total", 1);

    reload_with(ONLY_NOISE_RULE);
    assert_metric("quiet_config_ok", 1);
    Member later = start_member(member_command("rules = ("));
    assert_metric("quiet_config_ok", 0);
    finish_member(&later);
    assert_metric("quiet_config_ok", 1);
    assert_metric("quiet_reload_failures_total", 1);
}

// Without QUIET_CONFIG, the member takes ./quiet/quiet.conf if there is one.
static Member start_in_mount_namespace(const char *mounting, const char *variables) {
    require_namespaces();
    return start_member((Command){
        .shell = formatted("exec unshare --mount sh -c '%s; QUIET_SERVICE=%s %s "
                           "LD_PRELOAD=$LIBQUIET exec %s'",
                           mounting, service_name(), variables, member_command(NULL).argv[0])});
}

static void default_file_that_the_command_lacks_is_not_replaced(void **state) {
    (void)state;
    write_file("own/quiet.conf", ONLY_NOISE_RULE);
    make_folder("quiet");
    Member member = start_in_mount_namespace("mount --bind own quiet", "");
    assert_reload_is_refused(&member, "No such file");
    assert_output(finish_member(&member), "other\n", "");
}

static void default_file_that_the_service_lacks_is_refused(void **state) {
    (void)state;
    write_file("quiet/quiet.conf", ONLY_OTHER_RULE);
    Member member = start_in_mount_namespace("mount -t tmpfs none quiet", "");
    assert_reload_is_refused(&member, "not the file that the service has");
    assert_output(finish_member(&member), "NOISE\nother\n", "");
}

static void other_file_at_the_same_path_is_refused(void **state) {
    (void)state;
    write_file("own.conf", ONLY_NOISE_RULE);
    write_file("rules.conf", ONLY_OTHER_RULE);
    Member member =
        start_in_mount_namespace("mount --bind own.conf rules.conf", "QUIET_CONFIG=rules.conf");
    assert_reload_is_refused(&member, "not the file that the service has");
    assert_output(finish_member(&member), "other\n", "");
}

// As from a sidecar, which shares the folder but cannot see the application's processes.
static void replaced_file_is_reloaded_from_another_container(void **state) {
    (void)state;
    write_file("rules.conf", ONLY_NOISE_RULE);
    Member member = start_in_mount_namespace("true", "QUIET_CONFIG=rules.conf");
    assert_return_code(rename(write_file("new.conf", ONLY_OTHER_RULE), "rules.conf"), errno);
    const Result result = run((Command){.argv = LIST("unshare", "--pid", "--fork", "--mount-proc",
                                                     (QUIET_COMMAND), "reload", service_name())});
    assert_exited(result, 0);
    say_both(&member);
    assert_output(finish_member(&member), "NOISE\n", "");
}

static void limits_values_the_pause_and_the_summary_carry_over(void **state) {
    (void)state;
    static const char RULES[] =
        "summary = \"stderr\"; rules = ("
        "{ match = \"^load (?<model>.*)\"; action = \"remember\"; name = \"load\"; },"
        "{ match = \"^slow\"; action = \"keep\"; format = \"slow {model}\"; name = \"slow\"; },"
        "{ match = \"^NOISE\"; action = \"keep\"; first = 2; name = \"noise\"; });";
    Member member = start_member(member_command(RULES));
    order(&member, "say load resnet");
    order(&member, "noise 1");
    reload_with(RULES);
    order(&member, "noise 3");
    order(&member, "say slow");
    send_command("pause");
    reload_with(RULES);
    order(&member, "say NOISE paused");
    const Result result = finish_member(&member);
    assert_text(result.out, "load resnet\nNOISE 0\nNOISE 0\nslow resnet\nNOISE paused\n");
    assert_has(result.err, "quiet: noise: 5 matched, 2 dropped\n");
}

static void what_by_has_held_back_is_told_across_a_reload(void **state) {
    (void)state;
    Member member =
        start_member(member_command("rules = ({ name = \"flood\"; match = \"^NOISE\"; "
                                    "action = \"keep\"; first = 1; by = \"shape\"; });"));
    order(&member, "noise 10");
    reload_with(ONLY_OTHER_RULE);
    order(&member, "say other");
    assert_output(finish_member(&member), "NOISE 0\nquiet: flood: 9 more like: NOISE 1\n", "");
}

static void open_block_ends_under_the_rules_that_opened_it(void **state) {
    (void)state;
    Member member = start_member(member_command(
        LONG_HOLD "rules = ({ name = \"dump\"; match = \"^NOISE\"; block = { until = \"^end\"; };"
                  "action = \"route\"; to = \"file:dumps.log\"; });"));
    write_file("rules.conf", LONG_HOLD ONLY_OTHER_RULE);
    order(&member, "say NOISE");
    send_command("reload");
    order(&member, "say other inside");
    order(&member, "say end");
    say_both(&member);
    assert_output(finish_member(&member), "NOISE\n", "");
    assert_text(read_file("dumps.log"), "NOISE\nother inside\nend\n");
    assert_counts("dump", 1, 0, 1, 0);
}

static void each_process_keeps_its_own_files_and_variables(void **state) {
    (void)state;
    Member one = start_member(member_command(ONLY_NOISE_RULE));
    write_file("folder/second.conf", "");
    Command command = member_command(NULL);
    command.shell = formatted("cd folder; LD_PRELOAD=$LIBQUIET exec %s", command.argv[0]);
    command.argv = NULL;
    command.shim = false;
    command.env = LIST(command.env[0], "QUIET_CONFIG=second.conf", "QUIET_DROP=^third");
    Member two = start_member(command);
    write_file("folder/second.conf", ONLY_OTHER_RULE);
    send_command("reload");
    say_both(&one);
    say_both(&two);
    order(&two, "say third");
    assert_output(finish_member(&two), "NOISE\n", "");

    // Nobody uses it any more, as with an old release.
    assert_return_code(remove("folder/second.conf"), errno);
    send_command("reload");
    assert_output(finish_member(&one), "other\n", "");
}

// The kubelet swaps a link to the folder that holds the files.
static void changed_config_map_is_found(void **state) {
    (void)state;
    write_file("v1/rules.conf", ONLY_NOISE_RULE);
    write_file("v2/rules.conf", ONLY_OTHER_RULE);
    assert_output(run((Command){.shell = "ln -s v1 ..data; ln -s ..data/rules.conf ."}), "", "");
    Member member = start_member(member_command(NULL));
    assert_output(run((Command){.shell = "ln -sfn v2 ..data; rm -r v1"}), "", "");
    send_command("reload");
    say_both(&member);
    assert_output(finish_member(&member), "NOISE\n", "");
}

static void stopped_process_gets_the_latest_rules_when_it_goes_on(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    assert_return_code(kill(pid_of(member.process), SIGSTOP), errno);
    reload_with("");
    reload_with("");
    reload_with(ONLY_OTHER_RULE);
    assert_return_code(kill(pid_of(member.process), SIGCONT), errno);
    say_both(&member);
    assert_output(finish_member(&member), "NOISE\n", "");
}

static void process_that_cannot_be_reached_is_named(void **state) {
    (void)state;
    Member usual = start_member(member_command(ONLY_NOISE_RULE));
    Command command = member_command(NULL);
    command.env = joined(command.env, LIST(formatted("QUIET_SHOW=%s", repeated("x,", 20000))));
    Member odd = start_member(command);
    write_file("rules.conf", ONLY_OTHER_RULE);
    const Result result = quiet_on_service("reload");
    assert_exited(result, 1);
    assert_matches(result.err,
                   formatted("keep their rules[^\n]*\n  %d [^\n]*\n$", pid_of(odd.process)));
    say_both(&usual);
    say_both(&odd);
    assert_output(finish_member(&usual), "NOISE\n", "");
    assert_output(finish_member(&odd), "other\n", "");
}

static void jailed_process_gets_new_rules_and_keeps_its_file(void **state) {
    (void)state;
    prepare_for_nobody();
    make_folder("jail");
    Member member = start_member(member_command("dropped = \"file:dropped.log\";" ONLY_NOISE_RULE));
    order(&member, "say NOISE");
    order(&member, "give-up-root jail");
    reload_with("dropped = \"file:dropped.log\";" ONLY_OTHER_RULE);
    say_both(&member);
    assert_output(finish_member(&member), "NOISE\n", "");
    assert_text(read_file("dropped.log"), "NOISE\nother\n");
}

// As with gosu, or a supervisor that starts its workers as another user.
static void worker_that_gave_up_root_before_exec_is_counted_and_controlled(void **state) {
    (void)state;
    prepare_for_nobody();
    Command command = member_command(ONLY_NOISE_RULE);
    command.argv = LIST("sh", "-c", "echo NOISE; exec " AS_NOBODY "./member");
    command.env =
        joined(command.env, LIST(formatted("LD_PRELOAD=%s", scratch_path("libquiet.so"))));
    Member member = start_member(command);
    order(&member, "noise 2");
    assert_counts("noise", 3, 3, 0, 0);
    assert_processes(1);
    reload_with(ONLY_OTHER_RULE);
    say_both(&member);
    send_command("pause");
    order(&member, "say other paused");
    assert_output(finish_member(&member), "NOISE\nother paused\n", "");
}

static void applications_own_rules_and_their_files_stay(void **state) {
    (void)state;
    write_file("own.conf", ONLY_NOISE_RULE);
    make_folder("elsewhere");
    Member member = start_member(member_command(""));
    order(&member, "start rules = ({ include = \"own.conf\"; });");
    order(&member, "enter elsewhere");
    assert_return_code(remove("own.conf"), errno);
    reload_with(ONLY_OTHER_RULE);
    say_both(&member);
    assert_output(finish_member(&member), "", "");
    assert_counts("noise", 1, 1, 0, 0);
    assert_counts("other", 1, 1, 0, 0);
}

static void relay_is_counted_and_controlled(void **state) {
    (void)state;
    Command command =
        member_command("rules = (" NOISE_RULE
                       ", { match = \"^dump\"; block = { lines = 2; }; action = \"drop\"; });");
    command.shim = false;
    command.argv = LIST((QUIET_COMMAND), "run", "--relay", "--", "sh", "-c",
                        "echo $$ >pid; while read -r text; do printf \"$text\"; done");
    command.interactive = true;
    Process *relay = start(command);
    send_input(relay, "NOISE\\nfirst\\ndump\\n\n");
    await_out(relay, "first\n");
    reload_with(ONLY_OTHER_RULE);
    send_input(relay, "inside\\nother\\nNOISE\\n\n");
    await_out(relay, "NOISE\n");
    send_command("pause");
    send_input(relay, "other paused\\n\n");
    assert_output(finish(relay), "first\nNOISE\nother paused\n", "");
    assert_counts("noise", 1, 1, 0, 0);
    assert_counts("other", 2, 1, 0, 0);
    assert_has(send_command("tail"),
               formatted(" %ld noise: ", strtol(read_file("pid").data, NULL, 10)));
}

enum {
    RELOADS = 1000,
    TALKERS = 16
};

// The talkers' lines go in turn to stdout and to a file.
static const char *rules_of_round(int round) {
    return formatted(
        LONG_HOLD "presets = [\"alsa\"]; rules = ("
                  "{ match = \"^(?<word>round)\"; action = \"keep\"; format = \"{word} %d\"; },"
                  "{ name = \"talk\"; match = \"^talker \\\\d+ line \\\\d+ end$\"; %s });",
        round,
        round % 2 == 0 ? "action = \"keep\";" : "action = \"route\"; to = \"file:routed.log\";");
}

static Bytes measure_use(const Member *member) {
    const pid_t pid = pid_of(member->process);
    const char *script = formatted("awk '/^RssAnon/ { print \"kilobytes\", $2 }' /proc/%d/status;"
                                   "echo descriptors $(ls /proc/%d/fd | wc -l)",
                                   pid, pid);
    return run((Command){.shell = script}).out;
}

static long assert_each_line_came_once(Bytes output, Bytes notes) {
    bool *seen[TALKERS];
    long counts[TALKERS];
    long total = 0;
    for (int i = 0; i < TALKERS; i++) {
        counts[i] = noted_number(notes, formatted("lines-of-%d", i));
        seen[i] = test_memory((size_t)counts[i] + 1);
        total += counts[i];
    }
    const Lines lines = split_lines(output);
    for (size_t i = 0; i < lines.count; i++) {
        char *rest = NULL;
        const long talker = strtol(lines.line[i] + strcspn(lines.line[i], " "), &rest, 10);
        const long number = strtol(rest + strspn(rest, " line"), NULL, 10);
        assert_string_equal(lines.line[i], formatted("talker %ld line %ld end", talker, number));
        assert_in_range(talker, 0, TALKERS - 1);
        assert_in_range(number, 0, counts[talker] - 1);
        assert_false(seen[talker][number]);
        seen[talker][number] = true;
    }
    assert_int_equal(lines.count, total);
    return total;
}

static void thousand_reloads_under_sixteen_threads(void **state) {
    (void)state;
    Command command = member_command(rules_of_round(0));
    command.out = TO_FILE;
    command.timeout_seconds = 300;
    Member member = start_member(command);
    order(&member, "start-talk");
    Bytes early = {0};
    for (int round = 1; round <= RELOADS; round++) {
        write_file("rules.conf", rules_of_round(round));
        assert_exited(run((Command){.argv = LIST((QUIET_COMMAND), "reload", service_name())}), 0);
        order(&member, "complain round");
        early = round == RELOADS / 10 ? measure_use(&member) : early;
    }
    const Bytes late = measure_use(&member);
    order(&member, "end-talk");
    const Result result = finish_member(&member);

    assert_has(result.err, numbered_lines("round", RELOADS + 1).data + strlen("round 0\n"));
    const Bytes routed = read_file("routed.log");
    const long total = assert_each_line_came_once(
        bytes_of(formatted("%s%s", result.out.data, routed.data)), result.err);
    assert_true(routed.size > 0 && result.out.size > 0);
    assert_counts("talk", total, 0, (long)count_text(routed, "\n"), 0);
    // A set of these rules takes more than 10 kB, so a leak of them would be many times this.
    assert_in_range(noted_number(late, "kilobytes"), 1, noted_number(early, "kilobytes") + 512);
    assert_in_range(noted_number(late, "descriptors"), 3, noted_number(early, "descriptors") + 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVICE_TEST(every_process_applies_new_rules_from_its_next_line),
        SERVICE_TEST(wrong_files_change_nothing),
        SERVICE_TEST(reload_fixes_a_service_that_started_with_an_error),
        SERVICE_TEST(worker_without_rules_shows_until_a_reload_or_its_end),
        SERVICE_TEST(default_file_that_the_command_lacks_is_not_replaced),
        SERVICE_TEST(default_file_that_the_service_lacks_is_refused),
        SERVICE_TEST(other_file_at_the_same_path_is_refused),
        SERVICE_TEST(replaced_file_is_reloaded_from_another_container),
        SERVICE_TEST(limits_values_the_pause_and_the_summary_carry_over),
        SERVICE_TEST(what_by_has_held_back_is_told_across_a_reload),
        SERVICE_TEST(open_block_ends_under_the_rules_that_opened_it),
        SERVICE_TEST(each_process_keeps_its_own_files_and_variables),
        SERVICE_TEST(changed_config_map_is_found),
        SERVICE_TEST(stopped_process_gets_the_latest_rules_when_it_goes_on),
        SERVICE_TEST(process_that_cannot_be_reached_is_named),
        SERVICE_TEST(jailed_process_gets_new_rules_and_keeps_its_file),
        SERVICE_TEST(worker_that_gave_up_root_before_exec_is_counted_and_controlled),
        SERVICE_TEST(applications_own_rules_and_their_files_stay),
        SERVICE_TEST(relay_is_counted_and_controlled),
        SERVICE_TEST(thousand_reloads_under_sixteen_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
