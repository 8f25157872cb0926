#include "tests/support/service.h"

#include <unistd.h>

int end_service(void **state) {
    kill_started_processes();
    run((Command){.shell = formatted("for label in %s 65534/%s; do"
                                     "  while '%s' forget $label 2>&1 | grep -q 'still running'; do"
                                     "    sleep 0.02;"
                                     "  done; "
                                     "done",
                                     service_name(), service_name(), QUIET_COMMAND)});
    return end_test(state);
}

const char *service_name(void) {
    return formatted("test-%d", getpid());
}

Command member_command(const char *rules) {
    if (rules != NULL) {
        write_file("rules.conf", rules);
    }
    const char **argv = test_memory(2 * sizeof *argv);
    argv[0] = build_host("service/member.c", "-ldl");
    const char **env = test_memory(3 * sizeof *env);
    env[0] = formatted("QUIET_SERVICE=%s", service_name());
    env[1] = formatted("QUIET_CONFIG=%s", scratch_path("rules.conf"));
    return (Command){.argv = argv, .env = env, .shim = true};
}

Member start_member(Command command) {
    command.interactive = true;
    Member member = {.process = start(command)};
    order(&member, "nothing");
    return member;
}

void order(Member *member, const char *text) {
    send_input(member->process, formatted("%s\n", text));
    await_err(member->process, formatted("done %d\n", ++member->orders));
}

Result finish_member(Member *member) {
    Result result = finish(member->process);
    assert_exited(result, 0);
    result.err = lines_without(result.err, "done ");
    return result;
}

Result quiet_on_service(const char *words) {
    return run(
        (Command){.shell = formatted("exec '%s' %s %s", QUIET_COMMAND, words, service_name())});
}

Bytes send_command(const char *words) {
    const Result result = quiet_on_service(words);
    assert_text(result.err, "");
    assert_exited(result, 0);
    return result.out;
}

void assert_counts(const char *rule, long matched, long dropped, long routed, long failed) {
    assert_has(send_command("status --json"),
               formatted("{\"name\": \"%s\", \"matched\": %ld, \"dropped\": %ld, \"routed\": %ld, "
                         "\"failed\": %ld,",
                         rule, matched, dropped, routed, failed));
}

void assert_processes(int count) {
    assert_has(send_command("status --json"), formatted("\"processes\": %d,", count));
}

void require_namespaces(void) {
    if (run((Command){.shell = "unshare --ipc --mount true"}).status != 0) {
        skip_because("it needs root, to make namespaces");
    }
}

void prepare_for_nobody(void) {
    if (geteuid() != 0 || run((Command){.shell = AS_NOBODY "true"}).status != 0) {
        skip_because("it needs root, to change the user");
    }
    const char *member = build_host("service/member.c", "-ldl");
    assert_output(run((Command){.argv = LIST("cp", QUIET_COMMAND, LIBQUIET, member, ".")}), "", "");
    assert_output(run((Command){.shell = "chmod -R a+rX ."}), "", "");
}
