#include "service/evict.h"

#include "service/shard.h"

#include <unistd.h>

enum {
    MAX_ENDED_SERVICES = 256,
    MAX_ENDED_MESSAGE_BYTES = 256 * 1024 * 1024,
};

struct ended_services {
    size_t count;
    size_t message_bytes;
    bool has_oldest;
    struct shard oldest; // open for writing
};

static size_t message_bytes(const struct counts *counts) {
    size_t bytes = 0;
    for (size_t i = 0; counts != NULL && i < counts_stripes_in_use(counts); i++) {
        const uint64_t written = counts->stripes[i].dropped.end;
        bytes += written < RING_BYTES ? written : RING_BYTES;
    }
    return bytes;
}

// The kernel keeps the time of the last detach in seconds, so the time of the start breaks ties.
static bool ended_before(const struct shard *one, const struct shard *other) {
    const time_t one_end = one->presence.status.shm_dtime;
    const time_t other_end = other->presence.status.shm_dtime;
    if (one_end != other_end || one->control == NULL || other->control == NULL) {
        return one_end < other_end;
    }
    return one->control->started_ms < other->control->started_ms;
}

static struct ended_services find_ended(void) {
    struct ended_services ended = {0};
    struct segment_cursor cursor = {0};
    for (struct segment segment; segment_next(&cursor, &segment);) {
        struct shard shard;
        if (segment.status.shm_perm.cuid != geteuid() || segment.status.shm_nattch > 0 ||
            !shard_open(NULL, &segment, true, &shard)) {
            continue;
        }
        ended.count++;
        ended.message_bytes += message_bytes(shard.counts);
        if ((!ended.has_oldest || ended_before(&shard, &ended.oldest)) &&
            !shard_will_be_rejoined(&shard)) {
            const struct shard newer = ended.oldest;
            ended.oldest = shard;
            ended.has_oldest = true;
            shard = newer;
        }
        shard_close(&shard);
    }
    return ended;
}

static bool is_over_limit(const struct ended_services *ended) {
    return ended->count > MAX_ENDED_SERVICES || ended->message_bytes > MAX_ENDED_MESSAGE_BYTES ||
           segments_are_scarce();
}

// The number of rounds is bounded, because the application waits for them as it starts.
void evict_ended_services(void) {
    bool needs_another_round = true;
    for (int round = 0; needs_another_round && round < 8; round++) {
        struct ended_services ended = find_ended();
        const bool is_removed =
            ended.has_oldest && is_over_limit(&ended) && shard_remove(&ended.oldest);
        ended.count--;
        ended.message_bytes -= message_bytes(ended.oldest.counts);
        shard_close(&ended.oldest);
        needs_another_round = is_removed && is_over_limit(&ended);
    }
}
