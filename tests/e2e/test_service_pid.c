// quiet status --pid
#include <errno.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/service.h"

static Result status_of(long pid, const char *options) {
    return run((Command){
        .shell = formatted("exec '%s' status --pid %ld %s", QUIET_COMMAND, pid, options)});
}

static Bytes assert_filtered(long pid) {
    const Result result = status_of(pid, "");
    assert_matches(result.out, formatted("^%ld \\([^)]+\\): filtered by the ", pid));
    assert_text(result.err, "");
    assert_exited(result, 0);
    return result.out;
}

static void assert_not_filtered(long pid, const char *reason) {
    const Result result = status_of(pid, "");
    assert_matches(result.out, formatted("^[^\n]*: not filtered: [^\n]*%s", reason));
    assert_exited(result, 1);
}

static const char *waiter(void) {
    return build_host("service/waiter.c", NULL);
}

static const char *static_waiter(void) {
    return build((Host){.source = "service/waiter.c", .flags = "-static", .name = "static"});
}

// The command must end up running a waiter. Returns that one's PID.
static long start_waiter(Command command) {
    command.interactive = true;
    return noted_number(await_err(start(command), "ready\n"), "pid");
}

static void names_the_library_files_variables_and_service(void **state) {
    (void)state;
    write_file("more.conf", ONLY_NOISE_RULE);
    const pid_t pid =
        pid_of(start_member(member_command("rules = ({ include = \"more.conf\"; });")).process);
    const Bytes facts = assert_filtered(pid);
    assert_matches(facts, "\n  library    /[^\n]*/libquiet.so\n");
    assert_has(facts,
               formatted("  service    %s\n  rule file  %s\n  rule file  %s\n", service_name(),
                         scratch_path("rules.conf"), scratch_path("more.conf")));
    assert_has(facts, formatted("  variable   QUIET_SERVICE=%s\n", service_name()));
    send_command("pause");
    assert_has(assert_filtered(pid), "(paused");
}

static void json_is_read_by_a_real_parser(void **state) {
    (void)state;
    const long pid = start_waiter((Command){
        .argv = LIST(waiter()), .shim = true, .rules = "", .env = LIST("QUIET_DROP=\"\033\\d")});
    write_file("rules.conf", "rules = (");
    const char *script =
        "import json, sys; s = json.load(sys.stdin)\n"
        "print(s['filtered'], s['reason'], s['service'], s['changed_files'] == s['rule_files'],\n"
        "      len(s['errors']), 'QUIET_DROP=\"\\x1b\\\\d' in s['variables'])";
    assert_output(run((Command){.argv = LIST("python3", "-c", script),
                                .input = status_of(pid, "--json").out.data}),
                  "True None None True 1 True\n", "");
    assert_lacks(assert_filtered(pid), "\033");
}

static void file_counts_as_changed_until_a_reload(void **state) {
    (void)state;
    const pid_t pid = pid_of(start_member(member_command(ONLY_NOISE_RULE)).process);
    write_file("rules.conf", ONLY_NOISE_RULE);
    assert_lacks(assert_filtered(pid), "changed");
    write_file("rules.conf", "");
    assert_has(assert_filtered(pid), "rules.conf (changed");
    send_command("reload");
    assert_lacks(assert_filtered(pid), "changed");
    assert_return_code(remove("rules.conf"), errno);
    assert_matches(assert_filtered(pid), "rules.conf \\(changed[^\n]*\n  error [^\n]*No such file");
}

static void error_at_the_start_means_no_rules_until_a_reload(void **state) {
    (void)state;
    const pid_t pid = pid_of(start_member(member_command("\nrules = (")).process);
    assert_matches(status_of(pid, "").out, "\n  error [^\n]*rules.conf:[0-9]+: ");
    write_file("rules.conf", ONLY_NOISE_RULE);
    assert_not_filtered(pid, "error");
    send_command("reload");
    assert_filtered(pid);
}

static void server_that_overwrote_its_environment_and_moved(void **state) {
    (void)state;
    Command command = member_command(ONLY_NOISE_RULE);
    command.env = LIST("QUIET_CONFIG=rules.conf");
    Member member = start_member(command);
    order(&member, "set-title");
    order(&member, "enter /");
    const Bytes facts = assert_filtered(pid_of(member.process));
    assert_has(facts, formatted("  rule file  %s\n", scratch_path("rules.conf")));
    assert_has(facts, "  variable   QUIET_CONFIG=rules.conf\n");
}

static void library_that_the_application_opens(void **state) {
    (void)state;
    Member member = start_member((Command){.argv = member_command(NULL).argv});
    assert_not_filtered(pid_of(member.process), "no LD_PRELOAD");
    order(&member, "open " LIBQUIET);
    assert_not_filtered(pid_of(member.process), "never started");
    order(&member, "start " ONLY_NOISE_RULE);
    assert_has(assert_filtered(pid_of(member.process)), "attached");
}

static void library_file_that_was_replaced(void **state) {
    (void)state;
    const long pid = start_waiter((Command){
        .shell = formatted("cp \"$LIBQUIET\" .; LD_PRELOAD=$PWD/libquiet.so exec '%s'", waiter())});
    assert_lacks(assert_filtered(pid), "replaced");
    assert_output(run((Command){.shell = "cp \"$LIBQUIET\" new; mv new libquiet.so"}), "", "");
    assert_has(assert_filtered(pid), formatted("%s (replaced", scratch_path("libquiet.so")));
}

static void program_under_the_relay(void **state) {
    (void)state;
    write_file("rules.conf", ONLY_NOISE_RULE);
    const long pid =
        start_waiter((Command){.argv = LIST((QUIET_COMMAND), "run", "-c", "rules.conf", "-p",
                                            "alsa", "-d", "^noise", static_waiter())});
    assert_matches(assert_filtered(pid), "the relay, process [0-9]+\n"
                                         "  rule file  /[^\n]*/rules.conf\n"
                                         "  preset     @alsa\n.*"
                                         "  variable   QUIET_DROP=\\^noise\n");
}

static void built_in_rules_are_named(void **state) {
    (void)state;
    Command command = {.argv = LIST(waiter()), .shim = true};
    assert_has(assert_filtered(start_waiter(command)), "built-in default rules");
    command.env = LIST("QUIET_DROP=noise");
    assert_lacks(assert_filtered(start_waiter(command)), "built-in");
}

static void says_why_a_process_is_not_filtered(void **state) {
    (void)state;
    Command command = {.argv = LIST(waiter()), .shim = true, .env = LIST("QUIET_OFF=1")};
    assert_not_filtered(start_waiter(command), "QUIET_OFF");
    command.env = LIST("LD_PRELOAD=/no/such/libquiet.so");
    assert_not_filtered(start_waiter(command), "could not be loaded");
    assert_not_filtered(start_waiter((Command){.argv = LIST(static_waiter()), .shim = true}),
                        "statically linked");
}

static void musl_program(void **state) {
    (void)state;
    if (run((Command){.shell = "command -v musl-gcc"}).status != 0) {
        skip_because("musl-gcc is missing");
    }
    const char *program =
        build((Host){.source = "service/waiter.c", .compiler = "musl-gcc", .name = "waiter-musl"});
    assert_not_filtered(start_waiter((Command){.argv = LIST(program)}), "musl");
}

static void setuid_program(void **state) {
    (void)state;
    prepare_for_nobody();
    struct statvfs mount;
    if (statvfs(".", &mount) != 0 || (mount.f_flag & ST_NOSUID) != 0) {
        skip_because("the scratch folder is mounted nosuid");
    }
    assert_output(run((Command){.argv = LIST("install", "-o65534", "-m4755", waiter(), "setuid")}),
                  "", "");
    assert_not_filtered(start_waiter((Command){.argv = LIST("./setuid"), .shim = true}), "setuid");
}

static void root_sees_into_other_namespaces(void **state) {
    (void)state;
    require_namespaces();
    write_file("mounted/rules.conf", "not what the process sees");
    const Bytes facts = assert_filtered(start_waiter((Command){
        .shell = formatted("exec unshare --ipc --mount sh -c 'mount -t tmpfs none mounted; "
                           ": >mounted/rules.conf; QUIET_CONFIG=mounted/rules.conf "
                           "QUIET_SERVICE=inner LD_PRELOAD=$LIBQUIET exec %s'",
                           waiter())}));
    assert_has(facts, formatted("  service    inner\n  rule file  %s\n  variable",
                                scratch_path("mounted/rules.conf")));
}

// As where Yama forbids tracing, or the process has another version of the library.
static void without_the_memory_the_environment_and_options_stand_in(void **state) {
    (void)state;
    require_namespaces();
    write_file("rules.conf", ONLY_NOISE_RULE);
    for (int relays = 0; relays < 2; relays++) {
        Process *process = start((Command){.argv = LIST((QUIET_COMMAND), "run", "-c", "rules.conf",
                                                        relays ? "--relay" : "--", waiter()),
                                           .interactive = true});
        await_err(process, "ready\n");
        const Result result = run((Command){
            .shell = formatted("unshare --mount sh -c 'mount --bind /dev/null /proc/$1/mem; "
                               "\"$0\" status --pid $1' '%s' %d",
                               QUIET_COMMAND, pid_of(process))});
        assert_exited(result, 0);
        assert_has(result.out, formatted("  rule file  %s\n", scratch_path("rules.conf")));
        assert_has(result.out, "inferred");
    }
}

static void other_users_process_is_out_of_reach(void **state) {
    (void)state;
    prepare_for_nobody();
    const Result result =
        run((Command){.shell = formatted(AS_NOBODY "./quiet status --pid %d", getpid())});
    assert_exited(result, 1);
    assert_has(result.err, "cannot inspect");
}

static void wrong_usage_is_named(void **state) {
    (void)state;
    assert_has(status_of(2000000000, "").err, "no process 2000000000");
    assert_exited(status_of(-1, ""), 2);
    assert_exited(status_of(1, "api"), 2);
    assert_exited(status_of(1, "--prometheus"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVICE_TEST(names_the_library_files_variables_and_service),
        SERVICE_TEST(json_is_read_by_a_real_parser),
        SERVICE_TEST(file_counts_as_changed_until_a_reload),
        SERVICE_TEST(error_at_the_start_means_no_rules_until_a_reload),
        SERVICE_TEST(server_that_overwrote_its_environment_and_moved),
        SERVICE_TEST(library_that_the_application_opens),
        SERVICE_TEST(library_file_that_was_replaced),
        SERVICE_TEST(program_under_the_relay),
        SERVICE_TEST(built_in_rules_are_named),
        SERVICE_TEST(says_why_a_process_is_not_filtered),
        SERVICE_TEST(musl_program),
        SERVICE_TEST(setuid_program),
        SERVICE_TEST(root_sees_into_other_namespaces),
        SERVICE_TEST(without_the_memory_the_environment_and_options_stand_in),
        SERVICE_TEST(other_users_process_is_out_of_reach),
        SERVICE_TEST(wrong_usage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
