// Sinks that follow each other, as the rules are replaced.
#include "loader/loader.h"
#include "scratch_folder.h"
#include "sinks/sinks.h"
#include "unit.h"

#include <glob.h>
#include <sys/socket.h>
#include <sys/un.h>

static const char RULES[] = "rules = ({ match = \"a\"; action = \"route\"; to = \"file:log\"; },"
                            "{ match = \"b\"; action = \"route\"; to = \"syslog:socket\"; },"
                            "{ match = \"c\"; action = \"route\"; to = \"file:absent/log\"; });";

static void count_warning(void *context, struct text line) {
    (void)line;
    ++*(int *)context;
}

static const struct sinks_callbacks CALLBACKS = {.warn = count_warning};

static size_t count_descriptors(void) {
    glob_t found;
    assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &found), 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static bool send_by_rule(struct sinks *sinks, const struct rule *rule, int *warnings) {
    const struct message message = {.bytes = text_of("text\n"), .rule = "", .library = ""};
    return sinks_send(sinks, rule->to, &message, warnings);
}

static void each_takes_over_what_is_open_and_leaks_nothing(void **state) {
    (void)state;
    const int daemon = socket(AF_UNIX, SOCK_DGRAM, 0);
    const struct sockaddr_un address = {AF_UNIX, "socket"};
    assert_int_equal(bind(daemon, (const struct sockaddr *)&address, sizeof address), 0);
    const size_t descriptors = count_descriptors();
    struct ruleset *rules = load_rules(&(struct load_request){.text = text_of(RULES)});
    struct sinks *sinks = sinks_create(rules, &CALLBACKS);
    int warnings = 0;
    for (int round = 0; round < 2000; round++) {
        assert_true(send_by_rule(sinks, &rules->rules[0], &warnings));
        assert_true(send_by_rule(sinks, &rules->rules[1], &warnings));
        assert_false(send_by_rule(sinks, &rules->rules[2], &warnings));
        char record[256];
        assert_true(recv(daemon, record, sizeof record, MSG_DONTWAIT) > 0);
        // As after a chroot, the socket cannot be found again.
        unlink("socket");

        struct sinks *next = sinks_create(rules, &CALLBACKS);
        sinks_take_over(next, sinks);
        sinks_free(sinks);
        sinks = next;
    }
    sinks_free(sinks);
    ruleset_free(rules);
    assert_int_equal(warnings, 1);
    assert_int_equal(count_descriptors(), descriptors);
    close(daemon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_takes_over_what_is_open_and_leaks_nothing,
                                        scratch_folder_enter, scratch_folder_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
