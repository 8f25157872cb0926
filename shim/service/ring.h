// A ring buffer of the latest dropped messages. A writer reserves space with one atomic addition
// and waits for nobody, so a process that dies or stops there leaves only a gap, which readers step
// over.
#pragma once

#include "base/buffer.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    RING_BYTES = 1024 * 1024,
    MAX_RING_MESSAGE_LENGTH = 64 * 1024, // the rest of a longer one is not kept
};

struct ring_note {
    int64_t wall_us;
    int32_t pid;
    uint32_t row;
};

struct ring_record {
    _Atomic uint32_t seal; // derived from the position; written last, to commit the record
    uint32_t length;       // of the whole message
    struct ring_note note;
    char text[];
};

// Positions count every byte that was ever written.
struct ring {
    _Atomic uint64_t end;
    _Atomic uint64_t corrupt_until; // set by a writer so slow that the others overtook it
    // A record is never cut in two: the last one runs on into the spare bytes.
    alignas(64) char bytes[RING_BYTES + sizeof(struct ring_record) + MAX_RING_MESSAGE_LENGTH];
};

void ring_write(struct ring *ring, struct ring_note note, struct text message);

// All zeros starts at the oldest record.
struct ring_reader {
    uint64_t position;
    bool may_wait; // gives an unfinished record until the next call, before stepping over it
    bool is_waiting;
    bool has_missed; // records were overwritten before it came to them
};

// Replaces `text` with what is kept of the next message, whose whole length is then `length`.
// False if there is none before `end`.
bool ring_read(const struct ring *ring, struct ring_reader *reader, uint64_t end,
               struct ring_note *note, struct buffer *text, size_t *length);
