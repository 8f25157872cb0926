#include "service/evict.h"

#include "service/shard.h"

#include <unistd.h>

enum {
    MAX_ENDED_SERVICES = 256,
    MAX_ENDED_MESSAGE_BYTES = 256 * 1024 * 1024,
    MAX_REMOVALS = 8, // at one start, as the application waits for them
};

struct ended_service {
    struct segment control;
    size_t message_bytes;
    time_t end_seconds;
    int64_t started_ms; // orders those that ended in the same second
};

static size_t message_bytes(const struct counts *counts) {
    size_t bytes = 0;
    for (size_t i = 0; counts != NULL && i < counts_stripes_in_use(counts); i++) {
        const uint64_t written = counts->stripes[i].dropped.end;
        bytes += written < RING_BYTES ? written : RING_BYTES;
    }
    return bytes;
}

// Appends a struct ended_service for each, and returns the sum of their message bytes.
static size_t list_ended(struct buffer *list) {
    size_t bytes = 0;
    struct segment_cursor cursor = {0};
    for (struct segment segment; segment_next(&cursor, &segment);) {
        struct shard shard;
        if (segment.status.shm_perm.cuid == geteuid() && segment.status.shm_nattch == 0 &&
            shard_open(NULL, &segment, false, &shard)) {
            const struct ended_service ended = {
                segment, message_bytes(shard.counts), shard.presence.status.shm_dtime,
                shard.control != NULL ? shard.control->started_ms : 0};
            buffer_append(list, (struct text){(const char *)&ended, sizeof ended});
            bytes += ended.message_bytes;
            shard_close(&shard);
        }
    }
    return bytes;
}

static struct ended_service take_oldest(struct ended_service *list, size_t *count) {
    struct ended_service *oldest = list;
    for (struct ended_service *ended = list; ended < list + *count; ended++) {
        if (ended->end_seconds < oldest->end_seconds ||
            (ended->end_seconds == oldest->end_seconds && ended->started_ms < oldest->started_ms)) {
            oldest = ended;
        }
    }
    const struct ended_service taken = *oldest;
    *oldest = list[--*count];
    return taken;
}

void evict_ended_services(void) {
    struct buffer list = {0};
    size_t bytes = list_ended(&list);
    size_t count = list.length / sizeof(struct ended_service);
    for (int removed = 0; count > 0 && removed < MAX_REMOVALS;) {
        if (count <= MAX_ENDED_SERVICES && bytes <= MAX_ENDED_MESSAGE_BYTES &&
            !segments_are_scarce()) {
            break;
        }
        const struct ended_service oldest = take_oldest((struct ended_service *)list.bytes, &count);
        bytes -= oldest.message_bytes;
        struct shard shard;
        if (shard_open(NULL, &oldest.control, true, &shard)) {
            removed += !shard_will_be_rejoined(&shard) && shard_remove(&shard);
            shard_close(&shard);
        }
    }
    buffer_free(&list);
}
