// quiet tail. It only reads, so nothing that happens to it can reach the service.
#include "cli/printable.h"
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/find.h"
#include "cli/service/output.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FOLLOW_EVERY_MS = 50
};

// One ring, and the next message that it has to show.
struct source {
    const struct shard *shard; // NULL until the ring is first read
    int counts_id;             // the segment that `reader` has its position in
    const struct ring *ring;
    uint64_t end;
    struct ring_reader reader;
    bool has_message;
    struct ring_note note;
    struct buffer text;
    size_t length;
};

static struct source sources[MAX_SHARDS * STRIPE_COUNT];

static void advance(struct source *source) {
    source->has_message = ring_read(source->ring, &source->reader, source->end, &source->note,
                                    &source->text, &source->length);
    require_memory(!source->text.failed);
}

// A block is one line too, with its inner newlines escaped.
static void print_message(const struct source *source) {
    printf("%s %d ", format_time(source->note.wall_us / 1000), source->note.pid);
    const struct counts *counts = source->shard->counts;
    const struct row *row = &counts->rows[source->note.row % MAX_ROWS];
    const struct text name = {row->name, strnlen(row->name, sizeof row->name)};
    printable_write(stdout, source->note.wall_us < counts->rows_freed_us ? text_of("?") : name);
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

static struct source *earliest(size_t count) {
    struct source *first = NULL;
    for (struct source *source = sources; source < sources + count; source++) {
        if (source->has_message && (first == NULL || source->note.wall_us < first->note.wall_us)) {
            first = source;
        }
    }
    return first;
}

// True if messages were overwritten before they could be shown.
static bool print_new_messages(const struct service *service, bool follows) {
    const size_t count = service->shard_count * STRIPE_COUNT;
    for (size_t i = 0; i < count; i++) {
        struct source *source = &sources[i];
        const struct shard *shard = &service->shards[i / STRIPE_COUNT];
        if (shard->state != CONTROL_VALID) {
            continue;
        }
        if (source->shard == NULL || source->counts_id != shard->counts_id) {
            source->reader = (struct ring_reader){.may_wait = follows};
        }
        source->shard = shard;
        source->counts_id = shard->counts_id;
        source->ring = &shard->counts->stripes[i % STRIPE_COUNT].dropped;
        source->end = source->ring->end;
        advance(source);
    }
    for (struct source *next; (next = earliest(count)) != NULL; advance(next)) {
        print_message(next);
    }
    bool has_missed = false;
    for (size_t i = 0; i < count; i++) {
        has_missed |= sources[i].reader.has_missed;
        sources[i].reader.has_missed = false;
    }
    return has_missed;
}

// Ends once nobody reads, as in `quiet tail -f api | head`. The service is looked up each time, as
// it may get further shards, or be forgotten and started again.
static void follow(const char *name, uid_t user) {
    bool has_warned = false;
    struct pollfd out = {.fd = STDOUT_FILENO};
    while (fflush(stdout) == 0 && poll(&out, 1, FOLLOW_EVERY_MS) <= 0) {
        struct services named = services_open(name, false);
        for (size_t i = 0; i < named.count; i++) {
            if (named.items[i].shards[0].user == user &&
                print_new_messages(&named.items[i], true) && !has_warned) {
                report_note("messages come faster than they are shown, so some are left out");
                has_warned = true;
            }
        }
        services_close(&named);
    }
}

int command_tail(const struct options *options) {
    struct service service = service_from_operand("tail", options, false);
    if (!service_is_valid(&service)) {
        return EXIT_FAILURE;
    }
    use_unfiltered_stdout();
    print_new_messages(&service, options->follow);
    service_close(&service);
    if (options->follow) {
        follow(service.shards[0].name, service.shards[0].user);
    }
    return EXIT_SUCCESS;
}
