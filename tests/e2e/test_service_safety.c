// Whatever happens to a service's shared memory, its processes go on filtering; and it is its
// user's.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/service.h"
#include "tests/support/service_layout.h"

// The id of the member's segment of this size.
static int segment_of(const Member *member, size_t size) {
    const char *script = formatted("awk '$5 == %d && $4 == %zu { print $2 }' /proc/sysvipc/shm",
                                   pid_of(member->process), size);
    const Bytes id = run((Command){.shell = script}).out;
    assert_matches(id, "^[0-9]+\n$");
    return (int)strtol(id.data, NULL, 10);
}

static void *attach(const Member *member, size_t size) {
    void *memory = shmat(segment_of(member, size), NULL, 0);
    assert_int_not_equal((intptr_t)memory, -1);
    return memory;
}

// With a seed of 0 or 255, every byte is that.
static void overwrite(const Member *member, size_t size, uint64_t seed) {
    uint64_t *words = attach(member, size);
    memset(words, (int)seed, size);
    for (uint64_t i = 0, state = seed; seed % 255 != 0 && i < size / sizeof *words; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        words[i] = state ^ state >> 32;
    }
    shmdt(words);
}

static void assert_filters(Member *member, const char *warning) {
    order(member, "threads 500");
    order(member, "say kept");
    const Result result = finish_member(member);
    assert_text(result.out, "kept\n");
    assert_matches(result.err,
                   warning != NULL ? formatted("^quiet: [^\n]*%s[^\n]*\n$", warning) : "^$");
}

static void assert_newcomer_filters(const char *warning) {
    Member newcomer = start_member(member_command(NULL));
    assert_filters(&newcomer, warning);
}

static void assert_commands_end(void) {
    static const char *const COMMANDS[] = {"status", "status --json", "status --prometheus",
                                           "tail",   "reload",        "resume"};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        const Result result = quiet_on_service(COMMANDS[i]);
        assert_true(WIFEXITED(result.status) && WEXITSTATUS(result.status) <= 1);
        assert_lacks(result.out, "\033");
    }
}

static void random_bytes_leave_filtering_alone(void **state) {
    (void)state;
    static const uint64_t SEEDS[] = {0, 255, 1};
    for (size_t i = 0; i < COUNT_OF(SEEDS); i++) {
        Member member = start_member(member_command(ONLY_NOISE_RULE));
        order(&member, "noise 5");
        overwrite(&member, COUNTS_BYTES, SEEDS[i]);
        overwrite(&member, CONTROL_BYTES, SEEDS[i]);
        assert_newcomer_filters("damaged");
        assert_has(quiet_on_service("status").err, "damaged");
        assert_commands_end();
        assert_filters(&member, NULL);

        assert_newcomer_filters(NULL);
        assert_counts("noise", 2000, 2000, 0, 0);
        send_command("forget");
    }
}

// Here the damage goes unnoticed, so everything reads it.
static void random_bytes_behind_valid_headers(void **state) {
    (void)state;
    Member member = start_member(
        member_command("rules = (" NOISE_RULE
                       ", { match = \"^kept\"; action = \"keep\"; first = 9; per = 9; });"));
    send_command("reload");
    overwrite(&member, COUNTS_BYTES, 2);
    void *counts = attach(&member, COUNTS_BYTES);
    void *control = attach(&member, CONTROL_BYTES);
    hide_damage(control, counts);
    shmdt(counts);
    shmdt(control);
    order(&member, "noise 5");
    assert_commands_end();
    assert_newcomer_filters("no room");
    assert_filters(&member, NULL);
}

static void removed_memory_leaves_filtering_alone(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    const size_t sizes[] = {CONTROL_BYTES, COUNTS_BYTES, 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_return_code(shmctl(segment_of(&member, sizes[i]), IPC_RMID, NULL), errno);
    }
    assert_newcomer_filters(NULL);
    assert_filters(&member, NULL);
}

static void other_version_is_left_alone_until_it_ends(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    void *control = attach(&member, CONTROL_BYTES);
    pose_as_other_version(control);
    shmdt(control);
    assert_newcomer_filters("another version");
    assert_has(quiet_on_service("pause").err, "another version");
    assert_has(run((Command){.argv = LIST((QUIET_COMMAND), "status")}).err,
               formatted("%s uses another version", service_name()));
    assert_filters(&member, NULL);
    assert_newcomer_filters(NULL);
    assert_counts("noise", 2000, 2000, 0, 0);
}

// Every version lists only segments of this size, also to say that they are another version's.
static void control_segment_keeps_its_size(void **state) {
    (void)state;
    assert_int_equal(CONTROL_BYTES, 10486592);
}

static void lock_of_a_killed_or_stopped_process_is_taken_over(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    void *control = attach(&member, CONTROL_BYTES);
    leave_locked(control);
    assert_newcomer_filters(NULL);
    leave_locked(control);
    shmdt(control);
    send_command("reload");
    assert_filters(&member, NULL);
    assert_counts("noise", 4000, 4000, 0, 0);
}

static void writers_that_are_killed_or_stopped_harm_nobody(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    for (int round = 0; round < 20; round++) {
        Member victim = start_member(member_command(NULL));
        send_input(victim.process, "threads 1000000000\n");
        usleep(5000);
        assert_return_code(kill(pid_of(victim.process), round % 2 ? SIGKILL : SIGSTOP), errno);
    }
    order(&member, "say NOISE last");
    const Result odd_lines = run(
        (Command){.shell = formatted("'%s' tail %s | grep -Ev '^[^ ]+ [0-9]+ noise: NOISE [0-9]+$'",
                                     QUIET_COMMAND, service_name())});
    assert_matches(odd_lines.out, "^[^\n]* noise: NOISE last\n$");
    assert_filters(&member, NULL);
}

static void tail_that_stalls_holds_nothing_up(void **state) {
    (void)state;
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    order(&member, "say NOISE first");
    Process *tail = start(
        (Command){.argv = LIST((QUIET_COMMAND), "tail", "-f", service_name()), .out = TO_FILE});
    await_out(tail, "NOISE first\n");
    assert_return_code(kill(pid_of(tail), SIGSTOP), errno);
    order(&member, "noise 200000");
    assert_counts("noise", 200001, 200001, 0, 0);
    assert_return_code(kill(pid_of(tail), SIGCONT), errno);
    await_err(tail, "some are left out");
    await_out(tail, "NOISE 199999\n");
}

// The filter is installed before the library is loaded, as by systemd or a container runtime.
// `words` go to env: any variables, and then the program.
static Result run_under_filter(const char *call, const char *action, const char *words) {
    Command command = member_command(ONLY_NOISE_RULE);
    command.shim = false;
    command.argv = NULL;
    command.shell = formatted("exec '%s' %s %s env LD_PRELOAD=$LIBQUIET %s",
                              build_host("service/without_shm.c", NULL), call, action, words);
    const Result result = run(command);
    if (WEXITSTATUS(result.status) == 77) {
        skip_because("it needs seccomp");
    }
    assert_exited(result, 0);
    assert_text(result.out, "kept\n");
    return result;
}

static const char ONE_PROGRAM[] = "printf 'NOISE\\nkept\\n'";
static const char TWO_PROGRAMS[] = "sh -c '/bin/echo NOISE; /bin/echo kept'";

static void system_that_refuses_the_memory_gives_one_warning(void **state) {
    (void)state;
    static const char *const CALLS[] = {"shmget", "shmat"};
    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        assert_matches(run_under_filter(CALLS[i], "refuse", TWO_PROGRAMS).err,
                       "^quiet: service [^\n]*shared memory[^\n]*on its own\n$");
        assert_has(quiet_on_service("status").err, "no service");
    }
}

static void filter_from_before_the_start_never_kills_for_joining(void **state) {
    (void)state;
    static const char *const FILTERS[][2] = {
        {"shmget", "kill"}, {"shmget", "trap"},  {"shmat", "kill"},   {"shmctl", "kill"},
        {"shmdt", "kill"},  {"madvise", "kill"}, {"clone", "refuse"}, {"wait4", "kill"},
    };
    for (size_t i = 0; i < COUNT_OF(FILTERS); i++) {
        assert_matches(run_under_filter(FILTERS[i][0], FILTERS[i][1], ONE_PROGRAM).err,
                       "^quiet: service [^\n]*seccomp[^\n]*on its own\n$");
        assert_has(quiet_on_service("status").err, "no service");
    }
}

static void service_works_under_an_ordinary_filter(void **state) {
    (void)state;
    assert_text(run_under_filter("reboot", "kill", TWO_PROGRAMS).err, "");
    assert_counts("noise", 1, 1, 0, 0);
}

static void variable_allows_joining_without_a_child(void **state) {
    (void)state;
    const char *words = formatted("QUIET_ALLOW_SHM=1 %s", ONE_PROGRAM);
    assert_text(run_under_filter("clone", "kill", words).err, "");
    assert_counts("noise", 1, 1, 0, 0);
}

// SIGCHLD is blocked from the start, so one that was sent would still be pending.
static void application_gets_no_sign_of_the_trial_child(void **state) {
    (void)state;
    write_file("host.py", "import os, signal\n"
                          "assert not signal.sigpending()\n"
                          "try: os.waitpid(-1, os.WNOHANG | 0x40000000) # __WALL\n"
                          "except ChildProcessError: print('kept')\n");
    const char *words = "env --block-signal=CHLD /usr/bin/python3 -S host.py";
    assert_text(run_under_filter("reboot", "kill", words).err, "");
}

// A trial child would be PID 1 of the new namespace, and its end would make every fork fail.
static void new_pid_namespace_is_left_to_the_application(void **state) {
    (void)state;
    require_namespaces();
    const char *words = "unshare --pid sh -c '/bin/echo kept; true'";
    assert_has(run_under_filter("reboot", "kill", words).err, "QUIET_ALLOW_SHM");
}

static void child_under_a_filter_that_kills_stays_out(void **state) {
    (void)state;
    Command command = member_command(ONLY_NOISE_RULE);
    command.argv = LIST(build_host("service/without_shm.c", NULL), "shmget", "kill", "printf",
                        "NOISE\\nkept\\n");
    const Result result = run(command);
    if (WEXITSTATUS(result.status) == 77) {
        skip_because("it needs seccomp");
    }
    assert_exited(result, 0);
    assert_text(result.out, "kept\n");
    assert_matches(result.err, "^quiet: service [^\n]*seccomp[^\n]*on its own\n$");
}

static Result as_nobody(const char *words) {
    return run((Command){.shell = formatted(AS_NOBODY "./quiet %s", words)});
}

static Member start_member_as_nobody(const char *rule_file) {
    return start_member((Command){.shell = formatted("exec " AS_NOBODY "./quiet run --service %s "
                                                     "-c %s -- ./member",
                                                     service_name(), rule_file)});
}

static void other_user_can_neither_read_nor_control(void **state) {
    (void)state;
    prepare_for_nobody();
    Member member = start_member(member_command(ONLY_NOISE_RULE));
    static const char *const COMMANDS[] = {"status", "tail", "reload", "pause", "forget"};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        assert_exited(as_nobody(formatted("%s %s", COMMANDS[i], service_name())), 1);
        assert_exited(as_nobody(formatted("%s root/%s", COMMANDS[i], service_name())), 1);
    }
    assert_lacks(as_nobody("status").out, service_name());
    const char *modes = formatted("awk '$5 == %d { print $3 %% 1000 }' /proc/sysvipc/shm | uniq",
                                  pid_of(member.process));
    assert_output(run((Command){.shell = modes}), "600\n", "");
    assert_filters(&member, NULL);
}

static void other_users_service_of_the_same_name_stays_apart(void **state) {
    (void)state;
    write_file("rules.conf", ONLY_NOISE_RULE);
    prepare_for_nobody();
    Member other = start_member_as_nobody("rules.conf");
    order(&other, "noise 7");
    assert_exited(as_nobody(formatted("pause %s", service_name())), 0);
    // With none of its own, root means that one.
    assert_counts("noise", 7, 7, 0, 0);

    Member member = start_member(member_command(NULL));
    order(&member, "noise 1");
    assert_counts("noise", 1, 1, 0, 0);
    const char *label = formatted("nobody/%s", service_name());
    assert_has(run((Command){.argv = LIST((QUIET_COMMAND), "status", "--json", label)}).out,
               "\"matched\": 7");
    assert_filters(&member, NULL);
}

static int plant_as_nobody(key_t key) {
    assert_return_code(seteuid(65534), errno);
    const int id = shmget(key, CONTROL_BYTES, IPC_CREAT | IPC_EXCL | 0666);
    assert_return_code(seteuid(0), errno);
    assert_return_code(id, errno);
    return id;
}

static void memory_that_another_user_planted_is_not_used(void **state) {
    (void)state;
    prepare_for_nobody();
    Member first = start_member(member_command(ONLY_NOISE_RULE));
    struct shmid_ds status;
    assert_return_code(shmctl(segment_of(&first, CONTROL_BYTES), IPC_STAT, &status), errno);
    finish_member(&first);
    send_command("forget");

    const int planted = plant_as_nobody(status.shm_perm.__key);
    Member member = start_member(member_command(NULL));
    assert_return_code(shmctl(planted, IPC_STAT, &status), errno);
    assert_return_code(shmctl(planted, IPC_RMID, NULL), errno);
    assert_int_equal(status.shm_atime, 0);
    assert_filters(&member, NULL);
    assert_counts("noise", 2000, 2000, 0, 0);
}

static void root_reads_a_users_files_as_that_user(void **state) {
    (void)state;
    write_file("rules.conf", ONLY_NOISE_RULE);
    prepare_for_nobody();
    Member member = start_member_as_nobody("rules.conf");
    send_command("reload");
    assert_return_code(chmod("rules.conf", 0640), errno);
    const Result refused = quiet_on_service("reload");
    assert_exited(refused, 1);
    assert_has(refused.err, "Permission denied");
    assert_filters(&member, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVICE_TEST(random_bytes_leave_filtering_alone),
        SERVICE_TEST(random_bytes_behind_valid_headers),
        SERVICE_TEST(removed_memory_leaves_filtering_alone),
        SERVICE_TEST(other_version_is_left_alone_until_it_ends),
        E2E_TEST(control_segment_keeps_its_size),
        SERVICE_TEST(lock_of_a_killed_or_stopped_process_is_taken_over),
        SERVICE_TEST(writers_that_are_killed_or_stopped_harm_nobody),
        SERVICE_TEST(tail_that_stalls_holds_nothing_up),
        SERVICE_TEST(system_that_refuses_the_memory_gives_one_warning),
        SERVICE_TEST(filter_from_before_the_start_never_kills_for_joining),
        SERVICE_TEST(service_works_under_an_ordinary_filter),
        SERVICE_TEST(variable_allows_joining_without_a_child),
        SERVICE_TEST(application_gets_no_sign_of_the_trial_child),
        SERVICE_TEST(new_pid_namespace_is_left_to_the_application),
        SERVICE_TEST(child_under_a_filter_that_kills_stays_out),
        SERVICE_TEST(other_user_can_neither_read_nor_control),
        SERVICE_TEST(other_users_service_of_the_same_name_stays_apart),
        SERVICE_TEST(memory_that_another_user_planted_is_not_used),
        SERVICE_TEST(root_reads_a_users_files_as_that_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
