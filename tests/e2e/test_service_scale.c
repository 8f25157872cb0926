// Many services on one machine. Each test has an IPC namespace of its own, which takes the segments
// with it.
#include "tests/support/baseline.h"
#include "tests/support/service.h"

// In the script, `job NAME` is a service that drops a line and ends, and `$QUIET` is the command.
static Result run_script(const char *wrapper, const char *script) {
    write_file("script.sh", formatted("QUIET='%s'\n"
                                      "job() { QUIET_SERVICE=$1 QUIET_DROP=^noise LD_PRELOAD='%s' "
                                      "/bin/echo noise of $1; }\n%s\n",
                                      QUIET_COMMAND, LIBQUIET, script));
    return run((Command){.shell = formatted("%s sh script.sh", wrapper)});
}

static Result run_in_ipc_namespace(const char *script) {
    require_namespaces();
    return run_script("unshare --ipc", script);
}

static void ended_services_leave_room_for_others(void **state) {
    (void)state;
    const Result result =
        run_in_ipc_namespace("echo 64 >/proc/sys/kernel/shmmni; mkfifo input\n"
                             "$QUIET run --service old -- cat input & exec 3>input\n"
                             "for i in $(seq 40); do job job$i; done\n"
                             "echo segments $(tail -n +2 /proc/sysvipc/shm | wc -l)\n"
                             "$QUIET status; $QUIET tail job39; exec 3>&-; wait");
    assert_text(result.err, "");
    assert_in_range(noted_number(result.out, "segments"), 24, 36);
    assert_has(result.out, "old: 1 process");
    assert_has(result.out, "noise of job39\n");
    assert_lacks(result.out, "job1:");
}

static void only_the_latest_ended_services_are_kept(void **state) {
    (void)state;
    const Result result =
        run_in_ipc_namespace("for i in $(seq 270); do job job$i; done; $QUIET status");
    assert_int_equal(count_text(result.out, ": ended"), 257);
    assert_has(result.out, "job270: ended");
    assert_lacks(result.out, "job1: ended");
}

// The kernel counts the process's reads, most of which are of /proc.
static void status_reads_grow_in_step_with_the_services(void **state) {
    (void)state;
    require_namespaces();
    const Result result = run_script(
        "unshare --ipc --pid --fork --mount-proc",
        "mkfifo ready\n"
        "add() { for i in $(seq $1 $2); do\n"
        "    $QUIET run --service s$i -- sh -c 'echo >ready; kill -STOP $$' & cat ready\n"
        "done; }\n"
        "reads() { sh -c '\"$0\" status >out; sed -n s/syscr://p /proc/$$/io' \"$QUIET\"; }\n"
        "add 1 10; echo few $(reads); add 11 40; echo many $(reads)");
    assert_int_equal(count_text(read_file("out"), ": 1 process"), 40);
    assert_in_range(noted_number(result.out, "many"), 40, 4 * noted_number(result.out, "few"));
}

static void services_work_under_gvisor(void **state) {
    (void)state;
    const char *gvisor =
        formatted("runsc --root '%s' --network=none --ignore-cgroups do", scratch_path("state"));
    if (run((Command){.shell = formatted("%s true", gvisor)}).status != 0) {
        skip_because("runsc is missing, or cannot run here");
    }
    write_file("new.conf", ONLY_NOISE_RULE);
    const Result result = run_script(
        formatted("%s --cwd '%s'", gvisor, scratch_folder()),
        "job one; job two; echo >r.conf\n"
        "$QUIET run --service three -c r.conf -- sh -c '\"$0\" status; \"$0\" status --pid $$\n"
        "    cp new.conf r.conf; \"$0\" reload three; echo NOISE; \"$0\" tail three' $QUIET");
    assert_matches(result.out, "^one: ended.*\nthree: [12] process.*\n  sh [0-9]+.*\ntwo: ended");
    assert_matches(result.out, "\\(sh\\): filtered by the library.*\n  service    three\n");
    assert_matches(result.out, "\nthree: reloaded[^\n]*\n[^\n]* noise: NOISE\n$");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(ended_services_leave_room_for_others),
        E2E_TEST(only_the_latest_ended_services_are_kept),
        E2E_TEST(status_reads_grow_in_step_with_the_services),
        E2E_TEST(services_work_under_gvisor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
