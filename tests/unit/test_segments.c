// A FILE's record, on a FILE whose buffer is an array. Every step asserts the record's invariants.
#include "output/segments.h"
#include "random.h"
#include "unit.h"

#include <pthread.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256,
    THREADS = 3,
    SEEDS = 2000,
    STEPS = 40,
};

static char storage[BUFFER_BYTES];
static FILE file; // NOLINT(misc-non-copyable-objects): only the record looks at it
static struct segments *record;
static struct author authors[THREADS] = {{.tid = 1}, {.tid = 2}, {.tid = 3}};
static struct buffer taken;

static int open_record(void **state) {
    (void)state;
    file._IO_buf_base = file._IO_write_base = file._IO_write_ptr = storage;
    file._IO_buf_end = storage + sizeof storage;
    record = segments_open(&file);
    return record == NULL;
}

static int close_record(void **state) {
    (void)state;
    segments_close(&file);
    buffer_free(&taken);
    return segments_find(&file) != NULL;
}

static struct segment piece_of(size_t thread) {
    return (struct segment){.author = &authors[thread], .tid = authors[thread].tid};
}

static void add_piece(size_t thread, const char *text) {
    assert_true(segments_add_piece(record, piece_of(thread), text_of(text)));
}

static void assert_buffer_holds(const char *text) {
    assert_texts_equal(file_pending(&file), text_of(text));
}

static void passed_lines_overtake_pieces(void **state) {
    (void)state;
    add_piece(0, "a");
    assert_true(segments_add_passed(record, authors[1].tid, text_of("one\n")));
    assert_int_equal(segments_passed(record)->tid, 2);
    assert_true(segments_add_passed(record, authors[2].tid, text_of("two\n")));
    assert_int_equal(segments_passed(record)->tid, 0);
    assert_buffer_holds("one\ntwo\na");
}

static void shared_piece_goes_to_a_thread_without_a_line(void **state) {
    (void)state;
    add_piece(0, "own ");
    struct segment shared = piece_of(1);
    shared.is_shared = true;
    assert_true(segments_add_piece(record, shared, text_of("frame ")));
    segments_take_line(record, &authors[0], true, &taken);
    assert_holds(&taken, "own ");
    assert_int_equal(segments_take_line(record, &authors[2], false, &taken).length, 0);
    segments_take_line(record, &authors[2], true, &taken);
    assert_holds(&taken, "frame ");
}

static void only_the_last_piece_grows_and_never_over_unseen_bytes(void **state) {
    (void)state;
    struct segment piece = piece_of(0);
    piece.can_grow = true;
    assert_true(segments_add_piece(record, piece, text_of("a")));
    assert_int_equal(segments_open_piece_owner(record), 1);
    assert_true(segments_grow_piece(record, &file, text_of("b")));
    assert_false(segments_grow_piece(record, &file, text_of("c\nd")));
    assert_true(file_append(&file, text_of("?")));
    assert_false(segments_grow_piece(record, &file, text_of("c")));
    segments_take_unseen(record, &taken);
    assert_holds(&taken, "?");
    add_piece(1, "x");
    assert_false(segments_grow_piece(record, &file, text_of("c")));
    assert_buffer_holds("abx");
}

static void record_starts_afresh_if_the_buffer_was_emptied_behind_it(void **state) {
    (void)state;
    add_piece(0, "lost");
    file._IO_write_ptr = storage;
    assert_true(file_append(&file, text_of("x")));
    assert_null(segments_front(record));
    assert_texts_equal(segments_unseen(record), text_of("x"));
}

static void child_of_a_fork_keeps_only_its_own_pieces(void **state) {
    (void)state;
    assert_true(segments_add_passed(record, authors[1].tid, text_of("line\n")));
    add_piece(1, "other ");
    add_piece(0, "own");
    const struct author survivor = {.tid = 9};
    segments_after_fork(&survivor, authors[0].tid);
    assert_buffer_holds("line\nown");
    assert_non_null(segments_piece_of(record, survivor.tid));
}

struct closing {
    pthread_t thread;
    _Atomic bool is_closed;
};

static void *close_file(void *argument) {
    struct closing *closing = argument;
    segments_close(&file);
    closing->is_closed = true;
    return NULL;
}

static void try_to_close(FILE *visited, void *argument) {
    struct closing *closing = argument;
    assert_ptr_equal(visited, &file);
    assert_int_equal(pthread_create(&closing->thread, NULL, close_file, closing), 0);
    usleep(20 * 1000);
    assert_false(closing->is_closed);
}

static void file_is_not_closed_during_a_visit(void **state) {
    (void)state;
    struct closing closing = {0};
    const uint32_t bit = segments_bit(record);
    segments_for_each(bit, try_to_close, &closing);
    assert_int_equal(pthread_join(closing.thread, NULL), 0);
    assert_true(closing.is_closed);
    segments_for_each(bit, try_to_close, NULL); // a closed FILE is not visited
}

// The model: what each thread has printed of its line, and the finished lines in their order.
struct model {
    struct buffer lines[THREADS];
    struct buffer finished;
    struct buffer flushed;
};

static void play_step(struct random *random, struct model *model) {
    const size_t thread = random_below(random, THREADS);
    const char letter = (char)('a' + thread);
    if (random_one_in(random, 3)) {
        segments_take_line(record, &authors[thread], true, &taken);
        assert_true(buffers_equal(&taken, &model->lines[thread]));
        buffer_append_byte(&taken, '\n');
        assert_true(segments_add_passed(record, authors[thread].tid, buffer_text(&taken)));
        buffer_append(&model->finished, buffer_text(&taken));
        buffer_clear(&model->lines[thread]);
    } else if (random_one_in(random, 5) && segments_passed(record)->length > 0) {
        buffer_append(&model->flushed,
                      text_slice(file_pending(&file), 0, segments_front(record)->length));
        segments_remove_front(record);
    } else {
        assert_true(segments_add_piece(record, piece_of(thread), (struct text){&letter, 1}));
        buffer_append_byte(&model->lines[thread], letter);
    }
    assert_true(segments_are_complete(record));
}

static void threads_get_their_own_lines_back_and_lines_keep_their_order(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        struct model model = {0};
        for (size_t step = 0; step < STEPS; step++) {
            play_step(&random, &model);
        }
        segments_drop_pieces(record);
        buffer_append(&model.flushed, file_pending(&file));
        assert_texts_equal(buffer_text(&model.flushed), buffer_text(&model.finished));
        segments_remove_front(record);
        for (size_t thread = 0; thread < THREADS; thread++) {
            buffer_free(&model.lines[thread]);
        }
        buffer_free(&model.finished);
        buffer_free(&model.flushed);
    }
}

#define RECORD_TEST(test) cmocka_unit_test_setup_teardown(test, open_record, close_record)

int main(void) {
    const struct CMUnitTest tests[] = {
        RECORD_TEST(passed_lines_overtake_pieces),
        RECORD_TEST(shared_piece_goes_to_a_thread_without_a_line),
        RECORD_TEST(only_the_last_piece_grows_and_never_over_unseen_bytes),
        RECORD_TEST(record_starts_afresh_if_the_buffer_was_emptied_behind_it),
        RECORD_TEST(child_of_a_fork_keeps_only_its_own_pieces),
        RECORD_TEST(file_is_not_closed_during_a_visit),
        RECORD_TEST(threads_get_their_own_lines_back_and_lines_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
