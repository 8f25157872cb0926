// What a queue holds, and when and in which order it lets go.
#include "queue_rig.h"
#include "unit.h"

#define DROP_NOISE "rules = ({ contains = \"NOISE\"; action = \"drop\"; });"
#define DROP_NOISE_AT_START "rules = ({ match = \"^NOISE\"; action = \"drop\"; });"
#define DROP_BLOCKS                                                                                \
    "rules = ({ match = \"^begin\"; block = { until = \"^end\"; }; action = \"drop\"; });"

static struct rig rig;

static int free_rig(void **state) {
    (void)state;
    rig_free(&rig);
    return 0;
}

static void only_a_whole_line_overtakes(void **state) {
    (void)state;
    rig_start(&rig, DROP_NOISE);
    rig_print(&rig, 0, "a");
    rig_print(&rig, 1, "b");
    rig_print(&rig, 2, "NOI");
    rig_print(&rig, 3, "c");
    rig_print(&rig, 0, "d");
    rig_print(&rig, 2, "SE\n");
    rig_print(&rig, 1, "e\n");
    assert_holds(&rig.file, "be\n");
    rig_end(&rig, 0, OF_ALL_THREADS, RELEASE);
    assert_holds(&rig.file, "be\nacd");
}

static void one_threads_release_takes_earlier_pieces_along(void **state) {
    (void)state;
    rig_start(&rig, DROP_NOISE);
    rig_print(&rig, 0, "1");
    rig_print(&rig, 1, "2");
    rig_print(&rig, 0, "3");
    rig_end(&rig, 0, OF_OWN_THREAD, RELEASE);
    assert_holds(&rig.file, "123");
}

static void tail_of_a_frame_is_continued_by_the_next_thread(void **state) {
    (void)state;
    rig_start(&rig, DROP_NOISE);
    rig_print(&rig, 0, "head\nbody ");
    rig_end(&rig, 0, OF_ENDING_THREAD, FINISH);
    assert_holds(&rig.file, "head\n");
    rig_print(&rig, 1, "next\n");
    assert_holds(&rig.file, "head\nbody next\n");
}

static void threads_that_go_on_taking_turns_are_let_out_in_order(void **state) {
    (void)state;
    struct buffer printed = {0};
    rig_start(&rig, DROP_NOISE);
    for (size_t turn = 0; turn < 200; turn++) {
        const size_t start = printed.length;
        buffer_printf(&printed, turn < 199 ? "%zu," : "%zu\n", turn);
        rig_print(&rig, turn % RIG_AUTHORS, buffer_string(&printed) + start);
    }
    assert_texts_equal(buffer_text(&rig.file), buffer_text(&printed));
    buffer_free(&printed);
}

static void text_waits_only_for_a_reason(void **state) {
    (void)state;
    rig_start(&rig, DROP_NOISE_AT_START);
    rig.input.among_threads = false;
    rig_print(&rig, 0, "NO");
    assert_holds(&rig.file, "");
    rig_print(&rig, 0, "W");
    assert_holds(&rig.file, "NOW");
    rig.input.must_stay_whole = true;
    rig_print(&rig, 0, "\n");
    rig_print(&rig, 0, "shared");
    assert_holds(&rig.file, "NOW\n");
}

static void prompt_is_due_after_the_hold_and_other_text_within_a_second(void **state) {
    (void)state;
    rig_start(&rig, DROP_NOISE);
    rig_print(&rig, 0, "Name? ");
    rig_wait(&rig, 40, true);
    assert_holds(&rig.file, "");
    rig_wait(&rig, 50, true);
    assert_holds(&rig.file, "Name? ");
    rig_print(&rig, 0, "\n");
    rig_print(&rig, 0, "busy");
    rig_wait(&rig, 900, false);
    assert_holds(&rig.file, "Name? \n");
    rig_wait(&rig, 100, false);
    assert_holds(&rig.file, "Name? \nbusy");
}

static void lone_printer_keeps_the_order_of_its_two_streams(void **state) {
    (void)state;
    rig_start(&rig, DROP_BLOCKS);
    rig.input.is_lone_printer = true;
    rig_print(&rig, 0, "begin\n");
    rig.input.fd = STDERR_FILENO;
    rig_print(&rig, 0, "other\n");
    assert_holds(&rig.file, "begin\nother\n");
}

static void block_ends_under_the_rules_that_opened_it(void **state) {
    (void)state;
    rig_start(&rig, DROP_BLOCKS);
    rig_print(&rig, 0, "begin\n");
    rig_replace_rules(&rig, DROP_NOISE);
    rig_print(&rig, 1, "begin\n");
    rig_print(&rig, 0, "inside\n");
    rig_print(&rig, 0, "end\n");
    rig_print(&rig, 0, "NOISE\nend\n");
    assert_holds(&rig.file, "begin\nend\n");
}

static void librarys_message_is_taken_from_behind_a_bar(void **state) {
    (void)state;
    rig_start(&rig, DROP_NOISE_AT_START);
    const struct printer program = {.object = "program"};
    rig.printer = program;
    rig_print(&rig, 0, "50%");
    rig.printer = (struct printer){"library", .is_library = true};
    rig_print(&rig, 0, "NOI");
    rig_print(&rig, 0, "SE\n");
    rig.printer = program;
    rig_print(&rig, 0, "NOISE\n");
    assert_holds(&rig.file, "50%NOISE\n");
}

static void dumping_writes_everything_in_order(void **state) {
    (void)state;
    rig_start(&rig, DROP_BLOCKS);
    rig_print(&rig, 0, "begin\n");
    rig_print(&rig, 1, "1");
    rig_print(&rig, 0, "2");
    rig_print(&rig, 1, "3");
    rig_dump(&rig);
    assert_holds(&rig.file, "begin\n123");
    assert_false(rig.queue.holds_text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(only_a_whole_line_overtakes, free_rig),
        cmocka_unit_test_teardown(one_threads_release_takes_earlier_pieces_along, free_rig),
        cmocka_unit_test_teardown(tail_of_a_frame_is_continued_by_the_next_thread, free_rig),
        cmocka_unit_test_teardown(threads_that_go_on_taking_turns_are_let_out_in_order, free_rig),
        cmocka_unit_test_teardown(text_waits_only_for_a_reason, free_rig),
        cmocka_unit_test_teardown(prompt_is_due_after_the_hold_and_other_text_within_a_second,
                                  free_rig),
        cmocka_unit_test_teardown(lone_printer_keeps_the_order_of_its_two_streams, free_rig),
        cmocka_unit_test_teardown(block_ends_under_the_rules_that_opened_it, free_rig),
        cmocka_unit_test_teardown(librarys_message_is_taken_from_behind_a_bar, free_rig),
        cmocka_unit_test_teardown(dumping_writes_everything_in_order, free_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
