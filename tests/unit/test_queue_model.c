// Seeded runs of a queue, against models that are too simple to be wrong.
#include "queue_rig.h"
#include "random.h"
#include "unit.h"

enum {
    SEEDS = 1500,
    STEPS = 40,
    LETTERS_EACH = 3,
};

// Every thread has letters of its own. They open blocks that can only fail, and no rule drops one.
#define HARMLESS_RULES                                                                             \
    "rules = ({ match = \"^!\"; action = \"drop\"; },"                                             \
    "{ match = \"^[adgj]\"; block = { lines = 3; having = \"!\"; }; action = \"drop\"; },"         \
    "{ match = \"^[behk]\"; block = { while = \"^[a-f]\"; }; action = \"keep\"; });"

static void fail_unless_equal(uint64_t seed, const struct buffer *actual,
                              const struct buffer *expected) {
    if (!buffers_equal(actual, expected)) {
        print_error("seed %zu\n", (size_t)seed);
    }
    assert_texts_equal(buffer_text(actual), buffer_text(expected));
}

// A list of all unfinished bytes, from which a thread's own are taken when it ends its line.
struct model {
    struct buffer bytes;
    struct buffer authors;
    struct buffer file;
};

static void model_end_line(struct model *model, size_t author) {
    struct buffer line = {0};
    size_t kept = 0;
    for (size_t i = 0; i < model->bytes.length; i++) {
        if ((size_t)model->authors.bytes[i] == author) {
            buffer_append_byte(&line, model->bytes.bytes[i]);
        } else {
            model->bytes.bytes[kept] = model->bytes.bytes[i];
            model->authors.bytes[kept++] = model->authors.bytes[i];
        }
    }
    model->bytes.length = model->authors.length = kept;
    if (text_count(buffer_text(&line), "NOISE") == 0) {
        buffer_append(&model->file, buffer_text(&line));
    }
    buffer_free(&line);
}

static void model_print(struct model *model, size_t author, const char *text) {
    for (; *text != '\0'; text++) {
        buffer_append_byte(&model->bytes, *text);
        buffer_append_byte(&model->authors, (char)author);
        if (*text == '\n') {
            model_end_line(model, author);
        }
    }
}

static void lines_leave_when_whole_and_the_rest_in_order_of_arrival(void **state) {
    (void)state;
    static const char *const PIECES[] = {"a", "bc ", "NOI", "SE", "\n", "d\n", "SE\ne\n", NULL};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        struct model model = {0};
        struct rig rig;
        rig_start(&rig, "rules = ({ contains = \"NOISE\"; action = \"drop\"; });");
        for (size_t step = 0; step < STEPS; step++) {
            const size_t author = random_below(&random, RIG_AUTHORS);
            const char *piece = random_choice(&random, PIECES);
            rig_print(&rig, author, piece);
            model_print(&model, author, piece);
            fail_unless_equal(seed, &rig.file, &model.file);
        }
        rig_end(&rig, 0, OF_ALL_THREADS, RELEASE);
        buffer_append(&model.file, buffer_text(&model.bytes));
        fail_unless_equal(seed, &rig.file, &model.file);
        rig_free(&rig);
        buffer_free(&model.bytes);
        buffer_free(&model.authors);
        buffer_free(&model.file);
    }
}

// What the queue does not take counts as not printed.
static void print_at_random(struct rig *rig, struct random *random, size_t author,
                            struct buffer *printed) {
    static const char *const OBJECTS[] = {"program", "one library", "another"};
    char text[8];
    const size_t length = 1 + random_below(random, sizeof text);
    for (size_t i = 0; i < length; i++) {
        const size_t letter = 'a' + author * LETTERS_EACH + random_below(random, LETTERS_EACH);
        text[i] =
            (char)(random_one_in(random, 5) ? "\n\n\r"[random_below(random, 3)] : (char)letter);
    }
    const size_t object = random_below(random, 3);
    rig->printer = (struct printer){OBJECTS[object], .is_library = object > 0};
    rig->input.is_own_flush = random_one_in(random, 2);
    rig->input.must_stay_whole = random_one_in(random, 2);
    buffer_append(printed, (struct text){text, rig_add(rig, author, (struct text){text, length})});
}

static void play_at_random(struct rig *rig, uint64_t seed, size_t authors, struct buffer *printed) {
    struct random random = {seed};
    for (size_t step = 0; step < STEPS; step++) {
        const size_t author = random_below(&random, authors);
        const size_t action = random_below(&random, 12);
        rig->room = random_one_in(&random, 6) ? random_below(&random, 6) : SIZE_MAX;
        if (action == 0) {
            rig_end(rig, author, (enum whose)random_below(&random, OF_ENDING_THREAD + 1),
                    (enum ending)random_below(&random, FINISH + 1));
        } else if (action == 1) {
            rig_wait(rig, 10 << random_below(&random, 8), random_one_in(&random, 2));
        } else if (action == 2 && authors == 1) {
            rig->input.fd = rig->input.fd == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO;
        } else {
            print_at_random(rig, &random, author, printed);
        }
    }
    rig->room = SIZE_MAX;
    rig_end(rig, 0, OF_ALL_THREADS, FINISH);
}

static void assert_file_is_what_was_printed(const char *rules, size_t authors) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct buffer printed = {0};
        struct rig rig;
        rig_start(&rig, rules);
        rig.input.is_lone_printer = authors == 1;
        rig.input.among_threads = authors > 1;
        play_at_random(&rig, seed, authors, &printed);
        fail_unless_equal(seed, &rig.file, &printed);
        rig_free(&rig);
        buffer_free(&printed);
    }
}

static void one_thread_on_two_descriptors_is_never_reordered(void **state) {
    (void)state;
    assert_file_is_what_was_printed(HARMLESS_RULES, 1);
}

static void without_whole_lines_no_threads_are_reordered(void **state) {
    (void)state;
    assert_file_is_what_was_printed("whole_lines = false;" HARMLESS_RULES, RIG_AUTHORS);
}

static void keep_letters_of(size_t author, const struct buffer *all, struct buffer *letters) {
    buffer_clear(letters);
    for (size_t i = 0; i < all->length; i++) {
        if (all->bytes[i] >= 'a' && (size_t)(all->bytes[i] - 'a') / LETTERS_EACH == author) {
            buffer_append_byte(letters, all->bytes[i]);
        }
    }
}

static void every_thread_keeps_its_bytes_and_their_order(void **state) {
    (void)state;
    struct buffer actual = {0};
    struct buffer expected = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct buffer printed = {0};
        struct rig rig;
        rig_start(&rig, HARMLESS_RULES);
        play_at_random(&rig, seed, RIG_AUTHORS, &printed);
        assert_int_equal(rig.file.length, printed.length);
        for (size_t author = 0; author < RIG_AUTHORS; author++) {
            keep_letters_of(author, &rig.file, &actual);
            keep_letters_of(author, &printed, &expected);
            fail_unless_equal(seed, &actual, &expected);
        }
        rig_free(&rig);
        buffer_free(&printed);
    }
    buffer_free(&actual);
    buffer_free(&expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_leave_when_whole_and_the_rest_in_order_of_arrival),
        cmocka_unit_test(one_thread_on_two_descriptors_is_never_reordered),
        cmocka_unit_test(without_whole_lines_no_threads_are_reordered),
        cmocka_unit_test(every_thread_keeps_its_bytes_and_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
