// The ring of dropped messages gives whole messages in order, whatever its writers leave behind.
#include <stdlib.h>

#include "random.h"
#include "service/ring.h"
#include "unit.h"

static int create_ring(void **state) {
    struct ring *ring = aligned_alloc(alignof(struct ring), sizeof *ring);
    *state = ring != NULL ? memset(ring, 0, sizeof *ring) : NULL;
    return ring == NULL;
}

static int free_ring(void **state) {
    free(*state);
    return 0;
}

// Its number says what is in it.
static struct text message_of(uint32_t number) {
    static char bytes[MAX_RING_MESSAGE_LENGTH + 1000];
    struct random random = {number};
    const size_t length = random_below(&random, random_one_in(&random, 200) ? sizeof bytes : 200);
    return (struct text){memset(bytes, 'a' + (int)(number % 26), length), length};
}

static void write_message(struct ring *ring, uint32_t number) {
    ring_write(ring, (struct ring_note){.row = number}, message_of(number));
}

// Returns how many it read. `next` is the number after the last.
static uint32_t read_all(const struct ring *ring, struct ring_reader *reader, uint32_t *next) {
    struct buffer text = {0};
    struct ring_note note;
    size_t length = 0;
    uint32_t count = 0;
    for (; ring_read(ring, reader, ring->end, &note, &text, &length); count++) {
        assert_true(note.row == *next || (count == 0 && reader->has_missed && note.row > *next));
        struct text expected = message_of(note.row);
        assert_int_equal(length, expected.length);
        expected.length = length < MAX_RING_MESSAGE_LENGTH ? length : MAX_RING_MESSAGE_LENGTH;
        assert_texts_equal(buffer_text(&text), expected);
        *next = note.row + 1;
    }
    buffer_free(&text);
    return count;
}

static void reader_gets_all_or_knows_that_it_missed_some(void **state) {
    struct random random = {1};
    struct ring_reader reader = {0};
    uint32_t written = 0;
    uint32_t next = 0;
    size_t misses = 0;
    for (int round = 0; round < 40; round++) {
        for (size_t burst = random_below(&random, 6000); burst > 0; burst--) {
            write_message(*state, written++);
        }
        read_all(*state, &reader, &next);
        assert_int_equal(next, written);
        misses += reader.has_missed;
        reader.has_missed = false;
    }
    assert_in_range(misses, 1, 39);
}

static void place_of_a_dead_writer_is_waited_for_once(void **state) {
    struct ring *ring = *state;
    write_message(ring, 0);
    ring->end += 128;
    write_message(ring, 1);
    struct ring_reader waiting = {.may_wait = true};
    uint32_t next = 0;
    assert_int_equal(read_all(ring, &waiting, &next), 1);
    assert_int_equal(read_all(ring, &waiting, &next), 1);
    next = 0;
    assert_int_equal(read_all(ring, &(struct ring_reader){0}, &next), 2);
}

static void any_position_stays_inside(void **state) {
    struct ring *ring = *state;
    static const char LONGEST[MAX_RING_MESSAGE_LENGTH];
    for (uint64_t end = UINT64_MAX - 16; end != 0; end++) {
        ring->end = end;
        ring_write(ring, (struct ring_note){0}, (struct text){LONGEST, sizeof LONGEST});
        assert_in_range(ring->end, sizeof LONGEST, sizeof LONGEST + sizeof(struct ring_record));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(reader_gets_all_or_knows_that_it_missed_some, create_ring,
                                        free_ring),
        cmocka_unit_test_setup_teardown(place_of_a_dead_writer_is_waited_for_once, create_ring,
                                        free_ring),
        cmocka_unit_test_setup_teardown(any_position_stays_inside, create_ring, free_ring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
