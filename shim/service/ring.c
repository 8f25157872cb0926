#include "service/ring.h"

static const uint64_t STEP = alignof(struct ring_record);

// The next atomic step waits for a record's stores, so their cache lines are asked for early.
static const uint64_t PREFETCH_BYTES = 1024;
static const uint64_t CACHE_LINE = 64;

static size_t offset_of(uint64_t position) {
    return position % RING_BYTES & ~(STEP - 1);
}

static uint32_t seal_of(uint64_t position) {
    return (uint32_t)(position / STEP) ^ 0xA5C3F00D;
}

static size_t kept_of(size_t length) {
    return length < MAX_RING_MESSAGE_LENGTH ? length : MAX_RING_MESSAGE_LENGTH;
}

static uint64_t size_of(size_t length) {
    return (sizeof(struct ring_record) + kept_of(length) + STEP - 1) & ~(STEP - 1);
}

void ring_write(struct ring *ring, struct ring_note note, struct text message) {
    const uint64_t size = size_of(message.length);
    const uint64_t position = atomic_fetch_add_explicit(&ring->end, size, memory_order_relaxed);
    // A reader that sees any of the stores below must also see the new end, which tells it that the
    // record it was copying has been overwritten. This pairs with the fence in ring_read.
    atomic_thread_fence(memory_order_release);
    struct ring_record *record = (struct ring_record *)(ring->bytes + offset_of(position));
    __builtin_prefetch(ring->bytes + offset_of(position + PREFETCH_BYTES), 1);
    __builtin_prefetch(ring->bytes + offset_of(position + PREFETCH_BYTES + CACHE_LINE), 1);
    record->length = (uint32_t)message.length;
    record->note = note;
    memcpy(record->text, message.bytes, kept_of(message.length));
    atomic_store_explicit(&record->seal, seal_of(position), memory_order_release);
    const uint64_t since = atomic_load_explicit(&ring->end, memory_order_relaxed) - position;
    if (since > RING_BYTES) {
        ring->corrupt_until = position + since / RING_BYTES * RING_BYTES + size;
    }
}

static uint64_t oldest_position(const struct ring *ring) {
    const uint64_t end = ring->end;
    const uint64_t corrupt_until = ring->corrupt_until;
    const uint64_t oldest = end > RING_BYTES ? end - RING_BYTES : 0;
    return corrupt_until > oldest ? corrupt_until : oldest;
}

bool ring_read(const struct ring *ring, struct ring_reader *reader, uint64_t end,
               struct ring_note *note, struct buffer *text, size_t *length) {
    bool is_at_a_start = !reader->is_waiting;
    reader->is_waiting = false;
    // The steps are counted, as damaged positions could lead anywhere.
    for (size_t steps = 0; steps < RING_BYTES / STEP && reader->position < end; steps++) {
        const uint64_t position = reader->position;
        const struct ring_record *record = (const void *)(ring->bytes + offset_of(position));
        const bool is_sealed = record->seal == seal_of(position);
        if (is_sealed) {
            *note = record->note;
            *length = *(const volatile uint32_t *)&record->length;
            buffer_clear(text);
            buffer_append(text, (struct text){record->text, kept_of(*length)});
            atomic_thread_fence(memory_order_acquire);
        }
        const uint64_t oldest = oldest_position(ring);
        if (position < oldest) {
            reader->position = oldest;
            reader->has_missed = true;
        } else if (is_sealed) {
            reader->position += size_of(*length);
            return true;
        } else if (is_at_a_start && reader->may_wait) {
            reader->is_waiting = true;
            return false;
        } else {
            reader->position += STEP;
        }
        is_at_a_start = false;
    }
    return false;
}
