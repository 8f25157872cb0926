// A FILE answers and behaves as it does without the shim, also while its line is held.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

typedef struct {
    const char *name;
    const char *steps[10];
} Script;

static const Script scripts[] = {
    {"buffering_mode", {"note_mode", "fputs:text", "note_mode", "fputs:\n", "note_mode"}},
    {"buffering_mode_of_stderr", {"stream:stderr", "fprintf:text\n", "note_mode"}},
    {"whole_lines_leave_the_buffer_as_usual", {"fputs:one\n", "fprintf:two\n", "_exit"}},
    {"position_counts_held_text", {"fputs:line\nheld", "note_position", "fputs: more\n"}},
    {"position_counts_flushed_held_text", {"flushed:held", "note_position", "fputs: more\n"}},
    {"position_counts_inline_text", {"fputs:a", "inline:bc", "note_position", "inline:d\n"}},
    {"offset_counts_held_text", {"write:held", "note_offset", "write: more\n"}},
    {"seek_overwrites_held_text", {"fputs:size ????", "seek_back:4", "fputs:1234\n"}},
    {"seek_overwrites_flushed_held_text", {"flushed:size ????", "seek_back:4", "fputs:1234\n"}},
    {"lseek_overwrites_held_text", {"write:size ????", "seek_descriptor_back:4", "write:1234\n"}},
    {"fsetpos_overwrites_held_text",
     {"fputs:size ", "save_position", "fputs:????", "restore_position", "fputs:1234\n"}},
    {"rewind_overwrites_held_text", {"fputs:???? bytes", "rewind", "fputs:1234"}},
    {"pending_counts_held_text", {"fputs:held", "note_pending", "fputs: more\n", "note_pending"}},
    // On a terminal, what is added to a held line counts as flushed, so these two choose.
    {"pending_leaves_out_flushed_text",
     {"buffering:full", "flushed:held", "note_pending", "fputs:x", "note_pending"}},
    {"purge_spares_flushed_text",
     {"buffering:full", "flushed:kept ", "fputs:discarded", "purge", "fputs:too\n"}},
    {"purge_discards_held_text", {"fputs:discarded", "purge", "fputs:kept\n"}},
    {"setvbuf_writes_held_text", {"fputs:held ", "buffering:none", "write:raw\n", "_exit"}},
    {"setbuf_writes_held_text", {"fputs:held ", "setbuf", "fputs:more", "_exit"}},
    {"line_buffering", {"buffering:line", "fputs:one\ntwo", "note_mode", "_exit"}},
    {"full_buffering", {"buffering:full", "fputs:one\ntwo", "note_mode", "_exit"}},
    {"buffered_stderr", {"stream:stderr", "buffering:full", "fputs:one\n", "write:two\n"}},
    {"flushing_line_buffered_streams", {"fputs:held", "flush_line_buffered", "_exit"}},
    {"flushing_all_streams", {"fputs:held", "flush_all", "_exit"}},
    {"closing_all_streams", {"fputs:held", "close_all", "_exit"}},
    {"write_overtakes_buffered_text", {"fputs:buffered ", "write:raw\n", "fputs:line\n"}},
    {"write_continues_flushed_text", {"flushed:NOI", "write:SE\n", "write:ke", "flushed:pt\n"}},
    {"inline_text_keeps_its_place", {"fputs:a", "inline:b", "fprintf:c", "inline:d\ne", "fputs:f"}},
    {"inline_noise", {"fputs:one\n", "inline:NOISE\ntwo\nNOI", "fputs:SE\n", "inline:NOISE\n"}},
    {"locked_stream", {"lock", "inline:NOI", "fputs:SE\n", "inline:kept\n", "unlock"}},
    {"count_and_errno_conversions", {"fputs:held ", "count:kept", "count:NOISE"}},
    {"narrow_orientation", {"note_orientation", "fputs:held", "note_orientation", "wide:refused"}},
    {"wide_orientation", {"wide:held", "note_orientation", "narrow:refused", "wide: more\n"}},
    {"wide_noise", {"wide:NOI", "wide:SE\n", "wide:kept\n", "flush", "wide:last"}},
    {"wide_text_in_utf8", {"locale:C.UTF-8", "accent", "wide:\n"}},
    {"wide_text_that_the_locale_lacks", {"accent", "wide:\n"}},
    {"memory_streams_are_not_filtered", {"fputs:held", "memory:NOISE\n", "fputs: more\n"}},
    {"stdout_without_a_descriptor", {"cookie:noting", "fputs:NOISE\n", "inline:last"}},
    {"stdout_that_forwards_to_write", {"cookie:forwarding", "fputs:NOISE\nkept\n", "fputs:last"}},
    {"buffer_of_one_byte", {"tiny_buffer:1", "fputs:one\nNOI", "inline:SE\ntw", "fputs:o\n"}},
    {"buffer_shorter_than_a_line",
     {"tiny_buffer:4", "fputs:first\nNOI", "inline:SE\nsecond", "fputs: line\n"}},
    {"writing_after_reading",
     {"stream:stderr", "reread_file:4000", "long_piece:2000", "check_heap", "close_stream"}},
    {"two_streams_on_one_file", {"fputs:first\n", "second_stream", "fputs:NOISE\nsecond\n"}},
    {"closed_stream_is_forgotten",
     {"second_stream", "fputs:held", "close_stream", "open_notes", "fputs:NOISE\n"}},
};

static void behaves_as_without_the_shim(void **state) {
    const Script *script = *state;
    const char *host = build_host("safety/stdio_state.c", "-O2");
    const char *const rules[] = {DROP_NOISE_ANYWHERE, DROP_NOISE_AT_START};
    const Channel channels[] = {TO_PIPE, TO_TERMINAL};

    // The noise that every run needs goes to stderr, where it moves no position in stdout.
    const char *const *argv =
        joined(LIST(host, "stream:stderr", "write:NOISE\n", "stream:stdout"), script->steps);
    for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
        for (size_t channel = 0; channel < COUNT_OF(channels); channel++) {
            assert_only_noise_is_lost(
                (Command){.argv = argv, .rules = rules[rule], .out = channels[channel]});
        }
        // The file is read only at the end, since some scripts overwrite what they wrote.
        const char *const *to_file = LIST("sh", "-c", "\"$@\" > file && cat file", "sh");
        assert_only_noise_is_lost((Command){
            .argv = joined(to_file, argv), .rules = formatted("scope = \"all\"; %s", rules[rule])});
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(scripts)];
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        tests[i] = row_test(scripts[i].name, behaves_as_without_the_shim, &scripts[i]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
