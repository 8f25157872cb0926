// quiet tail. It only reads, so nothing that happens to it can reach the service.
#include "cli/commands.h"
#include "cli/printable.h"
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/common.h"
#include "cli/service/print.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FOLLOW_EVERY_MS = 50
};

// One ring, and the next message that it has to show.
struct source {
    const struct counts *counts;
    const struct ring *ring;
    uint64_t end;
    struct ring_reader reader;
    bool has_message;
    struct ring_note note;
    struct buffer text;
    size_t length;
};

struct tail {
    bool follows;
    int counts_ids[MAX_SHARDS]; // a new segment is read from its start
    struct source sources[MAX_SHARDS][STRIPE_COUNT];
};

static void advance(struct source *source) {
    source->has_message = ring_read(source->ring, &source->reader, source->end, &source->note,
                                    &source->text, &source->length);
    require_memory(!source->text.failed);
}

// A block is one line too, with its inner newlines escaped.
static void print_message(const struct source *source) {
    print_time(source->note.wall_us / 1000);
    printf(" %d ", source->note.pid);
    const struct row *row = &source->counts->rows[source->note.row % MAX_ROWS];
    printable_write(stdout, (struct text){row->name, strnlen(row->name, sizeof row->name)});
    fputs(": ", stdout);
    struct text text = buffer_text(&source->text);
    const size_t missing = source->length - text.length;
    text.length -= text_ends_with(text, '\n') ? 1 : 0;
    printable_write(stdout, text);
    if (missing > 0) {
        printf(" [and %zu more bytes]", missing);
    }
    putchar('\n');
}

static struct source *earliest(struct source *const *sources, size_t count) {
    struct source *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (sources[i]->has_message &&
            (first == NULL || sources[i]->note.wall_us < first->note.wall_us)) {
            first = sources[i];
        }
    }
    return first;
}

static size_t open_sources(struct tail *tail, const struct service *service,
                           struct source **sources) {
    size_t count = 0;
    for (size_t i = 0; i < service->shard_count; i++) {
        const struct shard *shard = &service->shards[i];
        if (shard->state != CONTROL_VALID) {
            continue;
        }
        for (size_t stripe = 0; stripe < STRIPE_COUNT; stripe++) {
            struct source *source = &tail->sources[i][stripe];
            if (tail->counts_ids[i] != shard->counts_id) {
                source->reader = (struct ring_reader){.may_wait = tail->follows};
            }
            source->counts = shard->counts;
            source->ring = &shard->counts->stripes[stripe].dropped;
            source->end = source->ring->end;
            advance(source);
            sources[count++] = source;
        }
        tail->counts_ids[i] = shard->counts_id;
    }
    return count;
}

// True if messages were overwritten before they could be shown.
static bool print_new_messages(struct tail *tail, const struct service *service) {
    struct source *sources[MAX_SHARDS * STRIPE_COUNT];
    const size_t count = open_sources(tail, service, sources);
    for (struct source *next; (next = earliest(sources, count)) != NULL; advance(next)) {
        print_message(next);
    }
    bool has_missed = false;
    for (size_t i = 0; i < count; i++) {
        has_missed |= sources[i]->reader.has_missed;
        sources[i]->reader.has_missed = false;
    }
    return has_missed;
}

// False once nobody reads, as in `quiet tail -f api | head`.
static bool wait_for_more(void) {
    struct pollfd out = {.fd = STDOUT_FILENO};
    return fflush(stdout) == 0 && poll(&out, 1, FOLLOW_EVERY_MS) <= 0;
}

static void follow(struct tail *tail, const char *label) {
    bool has_warned = false;
    while (wait_for_more()) {
        struct service service;
        if (service_find(label, false, &service) != FOUND) {
            continue;
        }
        if (print_new_messages(tail, &service) && !has_warned) {
            report_note("messages come faster than they are shown, so some are left out");
            has_warned = true;
        }
        service_close(&service);
    }
}

int command_tail(const struct options *options) {
    const char *label = sole_service("tail", options);
    struct service service;
    if (label == NULL || !service_open(label, false, &service)) {
        return label == NULL ? EXIT_USAGE : EXIT_FAILURE;
    }
    static struct tail tail;
    tail.follows = options->follow;
    memset(tail.counts_ids, -1, sizeof tail.counts_ids);
    use_unfiltered_stdout();
    const bool is_valid = service_is_valid(&service);
    if (is_valid) {
        print_new_messages(&tail, &service);
    }
    service_close(&service);
    if (is_valid && tail.follows) {
        // With the user, so that a restart never leads to another's service of this name.
        char full_label[sizeof service.label];
        snprintf(full_label, sizeof full_label, "%s/%s", service.user, service.shards[0].name);
        follow(&tail, full_label);
    }
    return is_valid ? EXIT_SUCCESS : EXIT_FAILURE;
}
