#include "cli/suggest/recording.h"

#include "cli/report.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// A child's stdout is recorded too, or a launcher would seem to be the first to print it.
static const char RECORDING_RULES[] =
    "scope = \"all\"; hold_ms = 250;\n"
    "rules = ({ action = \"route\"; copy = true; to = \"file:records\";\n"
    "           format = \"{pid} {stream} {stack}//{message}\"; });\n";

enum {
    REMEMBERED = 256 * 1024,
    COMPARED_BYTES = 4096, // at the end of a line
    LONGEST_PREFIX = 200,
    SHORTEST_TELLING_TEXT = 8,
    READ_BYTES = 64 * 1024,
};

struct recorded_line {
    uint64_t hash;
    const struct origin *origin;
    pid_t pid;
    uint16_t prefix;  // what a launcher has put before the text
    bool is_repeated; // by a launcher
};

static char *path_in(const char *folder, const char *name) {
    char *path = NULL;
    require_memory(asprintf(&path, "%s/%s", folder, name) >= 0);
    return path;
}

static bool write_rules(const char *path) {
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return false;
    }
    fputs(RECORDING_RULES, file);
    return fclose(file) == 0;
}

bool recording_open(struct recording *recording) {
    *recording = (struct recording){.folder = path_in(getenv("TMPDIR") ?: "/tmp", "quiet-XXXXXX"),
                                    .fd = -1,
                                    .latest = calloc(REMEMBERED, sizeof(struct recorded_line))};
    require_memory(recording->latest != NULL);
    if (mkdtemp(recording->folder) != NULL) {
        recording->rule_file = path_in(recording->folder, "rules");
        recording->path = path_in(recording->folder, "records");
        recording->fd = open(recording->path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    }
    if (recording->fd < 0 || !write_rules(recording->rule_file)) {
        report_error("cannot write in %s: %s; set TMPDIR to another folder", recording->folder,
                     strerror(errno));
        return false;
    }
    return true;
}

void recording_close(struct recording *recording) {
    if (recording->path != NULL) {
        close(recording->fd);
        unlink(recording->path);
        unlink(recording->rule_file);
        rmdir(recording->folder);
    }
    free(recording->path);
    free(recording->rule_file);
    free(recording->folder);
    free(recording->latest);
    buffer_free(&recording->unfinished);
}

// Hashes run from a line's end to its start, so that one pass gives those of all its endings.
static uint64_t hash_with(uint64_t hash, char byte) {
    return (hash ^ (unsigned char)byte) * 0x100000001B3 + 1;
}

static size_t start_of_compared(struct text text) {
    return text.length > COMPARED_BYTES ? text.length - COMPARED_BYTES : 0;
}

static uint64_t hash_of(struct text text) {
    uint64_t hash = 0;
    for (size_t at = text.length; at-- > start_of_compared(text);) {
        hash = hash_with(hash, text.bytes[at]);
    }
    return hash;
}

static struct recorded_line *place_of(const struct recording *recording, uint64_t hash) {
    return &recording->latest[(hash ^ hash >> 32) % REMEMBERED];
}

// "1: " and "[1,0]<stdout>:" are prefixes. The "loading " of "loading done" is none.
static bool could_end_prefix(struct text text, size_t at) {
    if (at == 0) {
        return true;
    }
    const char last = text.bytes[at - (at > 1 && text.bytes[at - 1] == ' ' ? 2 : 1)];
    return at <= LONGEST_PREFIX && !isalnum((unsigned char)text.bytes[at - 1]) &&
           (!isalnum((unsigned char)last) || text.length - at >= SHORTEST_TELLING_TEXT);
}

// Another process's record of the longest ending of this text, with the prefix set. Else all zeros.
static struct recorded_line source_of(const struct recording *recording, struct text text,
                                      pid_t pid) {
    struct recorded_line source = {0};
    uint64_t hash = 0;
    for (size_t at = text.length; at-- > start_of_compared(text);) {
        hash = hash_with(hash, text.bytes[at]);
        const struct recorded_line *record = place_of(recording, hash);
        const bool is_whole = at == start_of_compared(text);
        if ((is_whole || could_end_prefix(text, at)) && record->hash == hash &&
            record->origin != NULL && record->pid != pid) {
            source = *record;
            source.prefix = (uint16_t)(record->prefix + (is_whole ? 0 : at));
        }
    }
    return source;
}

static void remember(struct recording *recording, pid_t pid, const struct origin *origin,
                     struct text text) {
    struct recorded_line record = source_of(recording, text, pid);
    // Two ranks that print the same banner have not forwarded it.
    if (record.origin != NULL && record.origin->emitter != origin->emitter) {
        origin->emitter->is_launcher |= origin->emitter->kind != EMITTER_UNKNOWN;
        record.is_repeated = true;
    } else if (!record.is_repeated) {
        record = (struct recorded_line){.origin = origin, .pid = pid};
    }
    record.hash = hash_of(text);
    *place_of(recording, record.hash) = record;
}

static bool cut_at(struct text *text, const char *separator, struct text *before) {
    const char *found = memmem(text->bytes, text->length, separator, strlen(separator));
    if (found != NULL) {
        *before = (struct text){text->bytes, (size_t)(found - text->bytes)};
        *text = text_from(*text, before->length + strlen(separator));
    }
    return found != NULL;
}

static void read_record(struct recording *recording, struct text text) {
    struct text pid;
    struct text stream;
    struct text stack;
    if (cut_at(&text, " ", &pid) && cut_at(&text, " ", &stream) && cut_at(&text, "//", &stack) &&
        text.length > 0) {
        const bool is_stdout = text_equals(stream, STREAM_NAMES[STREAM_STDOUT]);
        remember(recording, (pid_t)strtol(pid.bytes, NULL, 10),
                 origin_of(stack, is_stdout ? STREAM_STDOUT : STREAM_STDERR, false), text);
    }
}

void recording_catch_up(struct recording *recording) {
    // Measured once, or a busy writer could keep this going.
    const off_t end = lseek(recording->fd, 0, SEEK_END);
    const off_t start = recording->read_to;
    struct buffer *unread = &recording->unfinished;
    while (recording->read_to < end) {
        require_memory(buffer_reserve(unread, READ_BYTES));
        const ssize_t got =
            pread(recording->fd, unread->bytes + unread->length, READ_BYTES, recording->read_to);
        if (got <= 0) {
            break;
        }
        recording->read_to += got;
        unread->length += (size_t)got;
        struct text rest = buffer_text(unread);
        for (struct text line; cut_at(&rest, "\n", &line);) {
            read_record(recording, line);
        }
        buffer_remove_front(unread, unread->length - rest.length);
    }
    // Gives the disk back, where the file system can.
    if (recording->read_to / READ_BYTES > start / READ_BYTES) {
        fallocate(recording->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, recording->read_to);
    }
}

const struct origin *recording_find(const struct recording *recording, struct text *line,
                                    enum stream stream) {
    const uint64_t hash = hash_of(*line);
    const struct recorded_line *record = place_of(recording, hash);
    if (record->origin == NULL || record->hash != hash || record->prefix >= line->length) {
        return origin_unknown(stream);
    }
    if (record->is_repeated && record->origin->stream == STREAM_STDOUT) {
        return origin_of(text_of(record->origin->stack), STREAM_STDOUT, true);
    }
    *line = text_from(*line, record->prefix);
    return record->origin;
}

bool recording_is_named_in(const struct recording *recording, struct text line) {
    const char *name = basename(recording->folder);
    return memmem(line.bytes, line.length, name, strlen(name)) != NULL;
}
