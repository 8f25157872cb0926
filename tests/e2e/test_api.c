// The calls of quiet.h.
#include <signal.h>

#include "tests/e2e/api_ways.h"

static Result play(void **state, const char *scenario, const char *argument, const char *variable) {
    const Way way = *(const Way *)*state;
    return run_in(way, LIST(host_for(way, "api/calling.c"), scenario, argument), variable);
}

static void start_replaces_unless_it_fails(void **state) {
    const Result result = play(state, "replacing", NULL, NULL);
    assert_exited(result, 0);
    assert_text(result.out, "other 1\nnoise 2\nnoise 3\nnoise 4\nother 4\n");
    assert_matches(result.err, "^quiet: text:2: [^\n]*mach[^\n]*match[^\n]*\n$");
}

static void failed_start_changes_nothing_and_concerns_one_thread(void **state) {
    assert_output(play(state, "failing", NULL, NULL), "noise\n", "");
}

static const char KEEP_NOISE[] = "rules = ({ match = \"^noise\"; action = \"keep\"; });";

static void text_comes_ahead_of_the_environment(void **state) {
    assert_output(play(state, "with_text", KEEP_NOISE, "QUIET_DROP= [23]$"),
                  "noise 1\nother 1\nnoise 2\nSkipped 3 configs for x\n", "");
}

static void error_in_the_environment_leaves_the_text(void **state) {
    const Result result =
        play(state, "with_text", "rules = ({ match = \"2\"; action = \"drop\"; });",
             "QUIET_CONFIG=missing.conf");
    assert_text(result.out, "noise 1\nother 1\nSkipped 3 configs for x\nnoise 3\nother 3\n");
    assert_matches(result.err, "^quiet: [^\n]*missing.conf[^\n]*\n$");
}

static void default_rules_are_not_for_a_late_library(void **state) {
    const Result result = play(state, "with_text", "", NULL);
    assert_exited(result, 0);
    assert_int_equal(has_text(result.out, "Skipped"), *(const Way *)*state == OPENED);
}

static void quiet_off_wins(void **state) {
    assert_output(play(state, "with_text", "rules = ({ action = \"drop\"; });", "QUIET_OFF=1"),
                  "noise 1\nother 1\nnoise 2\nother 2\nSkipped 3 configs for x\nnoise 3\nother 3\n",
                  "");
}

static void stop_lets_held_text_out(void **state) {
    const Result result = play(state, "stopping", NULL, NULL);
    assert_killed(result, SIGKILL);
    assert_text(result.err, "held");
}

static void stopped_rules_do_not_filter_the_last_flush(void **state) {
    assert_output(play(state, "bypassing", NULL, NULL), "other 1\nother 2\nnoise 2\n", "");
}

static void values_belong_to_their_thread(void **state) {
    assert_output(play(state, "setting",
                       "rules = ({ action = \"keep\"; format = \"{message}: {context.job}\"; });",
                       NULL),
                  "noise unset: \nnoise set: second\nnoise main: first \"{pid}\" %s\n"
                  "noise cleared: \n",
                  "");
    const Result json =
        play(state, "setting", "rules = ({ action = \"keep\"; format = \"json\"; });", NULL);
    assert_has(json.out, "\"noise unset\"}\n");
    assert_has(json.out, "\"noise main\",\"job\":\"first \\\"{pid}\\\" %s\"}\n");
}

static void next_takes_messages_in_order(void **state) {
    assert_output(play(state, "taking", NULL, NULL), "got noise awaited\n", "");
}

static void full_queue_leaves_messages_on_their_stream(void **state) {
    const Result result = play(state, "overflowing", NULL, NULL);
    assert_exited(result, 0);
    assert_matches(result.out, "^noise 16384 +\nnoise 16385 +\ntook 16384\n$");
    assert_matches(result.err, "^quiet: cannot write to host: [^\n]*full[^\n]*\n$");
}

static void queue_goes_back_to_its_streams_at_the_end(void **state) {
    assert_output(play(state, "leaving", "exit", NULL), "noise out\n",
                  "noise err\nnoise at exit\n");
    assert_output(play(state, "leaving", "_exit", NULL), "noise out\n", "noise err\n");
    assert_output(play(state, "leaving", "exec", NULL), "noise out\n", "noise err\n");
    const Result aborted = play(state, "leaving", "abort", NULL);
    assert_killed(aborted, SIGABRT);
    assert_text(aborted.out, "noise out\n");
    assert_has(aborted.err, "noise err\n");
    const Result crashed = play(state, "leaving", "crash", NULL);
    assert_killed(crashed, SIGSEGV);
    assert_has(crashed.err, "noise err\n");
}

static void layers_apply_latest_first_and_go_in_any_order(void **state) {
    assert_output(play(state, "layering", NULL, NULL),
                  "noise 2\nother 3\nother 4\nnoise 5\nother 5\n", "");
}

static void other_layers_keep_their_state(void **state) {
    assert_output(play(state, "keeping_state", NULL, NULL), "",
                  "flood 1\nlast\nquiet: f: 2 more like: flood 2\nflood 4\n");
}

static void layer_for_one_thread_leaves_the_others_alone(void **state) {
    assert_output(play(state, "in_one_thread", NULL, NULL),
                  "noise thread\nnoise thread\nother thread\nother main\n", "");
}

static void collected_messages_outlive_their_layer_and_come_out_if_unread(void **state) {
    assert_output(play(state, "collecting", NULL, NULL), "other 1\nother 2\nnoise 2\n", "");
}

static void child_can_push_whatever_other_threads_were_doing(void **state) {
    assert_output(play(state, "forking", NULL, NULL), "", "");
}

static void command_has_no_host_to_send_to(void **state) {
    (void)state;
    const Result result =
        run((Command){.argv = LIST(QUIET_COMMAND, "filter"),
                      .input = "noise\n",
                      .rules = "rules = ({ action = \"route\"; to = \"host\"; });"});
    assert_text(result.out, "noise\n");
    assert_has(result.err, "quiet: cannot write to host");
}

#define MAIN_WAYS(function) WAY_TEST(function, PRELOADED), WAY_TEST(function, OPENED)

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_WAY(start_replaces_unless_it_fails),
        MAIN_WAYS(failed_start_changes_nothing_and_concerns_one_thread),
        EVERY_WAY(text_comes_ahead_of_the_environment),
        MAIN_WAYS(error_in_the_environment_leaves_the_text),
        MAIN_WAYS(default_rules_are_not_for_a_late_library),
        MAIN_WAYS(quiet_off_wins),
        EVERY_WAY(stop_lets_held_text_out),
        MAIN_WAYS(stopped_rules_do_not_filter_the_last_flush),
        EVERY_WAY(values_belong_to_their_thread),
        EVERY_WAY(next_takes_messages_in_order),
        MAIN_WAYS(full_queue_leaves_messages_on_their_stream),
        MAIN_WAYS(queue_goes_back_to_its_streams_at_the_end),
        EVERY_WAY(layers_apply_latest_first_and_go_in_any_order),
        MAIN_WAYS(other_layers_keep_their_state),
        MAIN_WAYS(layer_for_one_thread_leaves_the_others_alone),
        EVERY_WAY(collected_messages_outlive_their_layer_and_come_out_if_unread),
        MAIN_WAYS(child_can_push_whatever_other_threads_were_doing),
        E2E_TEST(command_has_no_host_to_send_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
