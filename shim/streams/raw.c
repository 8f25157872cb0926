#include "streams/raw.h"

#include "engine/line.h"
#include "libc/real.h"
#include "libc/stack.h"
#include "streams/holding.h"

#include <limits.h>
#include <sys/single_threaded.h>

enum {
    // A write this large that stops in mid-line is taken for an application's full buffer.
    FULL_BUFFER_BYTES = 1024,
    MOST_JOINED_BYTES = 2 * LINE_LIMIT,
};

// Threads that share a buffer (Java's BufferedWriter) continue each other's lines, so the cut-off
// tail of a full buffer belongs to whoever writes next. True if this write continues one.
static bool adopt_cut_tail(struct channel *channel) {
    struct outlet *outlet = channel->outlet;
    struct channel *cut = outlet->cut_tail;
    if (cut == NULL || cut == channel) {
        return cut != NULL && atomic_exchange(&outlet->cut_tail, NULL) == channel;
    }
    struct thread *owner = cut->thread;
    if (owner == channel->thread || !lock_take_within(&owner->lock, TAKEOVER_PATIENCE_MS)) {
        return false;
    }
    const bool adopted = cut->fd == channel->fd && cut->backlog.length == 0 &&
                         atomic_compare_exchange_strong(&outlet->cut_tail, &cut, NULL) &&
                         lane_hand_over(&cut->lane, &channel->lane);
    thread_review(owner);
    lock_give(&owner->lock);
    return adopted;
}

static void offer_cut_tail(struct channel *channel, struct text text, bool continued) {
    if (text_ends_with(text, '\n') || (!continued && text.length < FULL_BUFFER_BYTES)) {
        return;
    }
    const bool ended_a_line = memchr(text.bytes, '\n', text.length) != NULL;
    if (ended_a_line ? text.length >= FULL_BUFFER_BYTES : continued) {
        channel->outlet->cut_tail = channel;
    }
}

// A handler runs with more signals blocked than the code it interrupts, so the stack is only
// searched when the mask is one not seen before.
static bool is_in_signal_handler(struct thread *thread) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    uint64_t mask = 0;
    memcpy(&mask, &blocked, sizeof mask);
    if (mask == 0 || mask == thread->ordinary_signal_mask) {
        return false;
    }
    if (stack_context().in_signal_handler) {
        return true;
    }
    thread->ordinary_signal_mask = mask;
    return false;
}

// A handler's line must not be taken for the end of the noise that it interrupted.
static bool interrupts_held_text(struct channel *channel, struct text text) {
    return channel->lane.held.length > 0 && memchr(text.bytes, '\n', text.length) != NULL &&
           is_in_signal_handler(channel->thread);
}

static struct raw_result write_unjudged(int fd, struct text text, bool persists) {
    struct raw_result result = {0};
    ssize_t written = 0;
    do {
        written = real()->write(fd, text.bytes + result.done, text.length - result.done);
        result.done += written > 0 ? (size_t)written : 0;
    } while (persists && written > 0 && result.done < text.length);
    result.error = written < 0 ? errno : 0;
    return result;
}

static struct raw_result result_of(const struct output *output, size_t done, size_t length) {
    if (output->lost_held_text) {
        return (struct raw_result){0, output->error};
    }
    const bool merely_short = done > 0 && !output->persists;
    return (struct raw_result){done, done == length || merely_short ? 0 : output->error};
}

static struct raw_result write_judged(struct call *call, struct text text) {
    struct channel *channel = call->output.channel;
    size_t done = 0;
    if (output_backlog(&call->output)) {
        const bool continued = adopt_cut_tail(channel);
        if (interrupts_held_text(channel, text)) {
            call_end_held_text(call, RELEASE);
        }
        done = call_feed(call, text);
        output_backlog(&call->output);
        offer_cut_tail(channel, text_slice(text, 0, done), continued);
    }
    holding_conclude(call);
    return result_of(&call->output, done, text.length);
}

// The copies that runtimes make of stdout are the ones that they close behind libc's back.
static bool is_log_text(struct call *call, struct text text) {
    struct channel *channel = call->output.channel;
    if (channel->fd > STDERR_FILENO && !call_confirm_target(call)) {
        return false;
    }
    return channel->lane.stream != STREAM_STDOUT ||
           !watch_finds_binary(channel->outlet, text, text_of(""));
}

struct raw_result raw_write_within(struct visit *visit, int fd, struct text text, bool persists) {
    // Text that is dropped or held never reaches the cancellation point that it was sent to.
    if (!__libc_single_threaded) {
        pthread_testcancel();
    }
    const struct watch watch = watch_lookup(fd);
    struct thread *thread = watch.outlet != NULL ? visit_lock_own_thread(visit) : NULL;
    struct channel *channel = thread != NULL ? thread_channel(thread, fd, NULL) : NULL;
    if (channel == NULL) {
        return write_unjudged(fd, text, persists);
    }
    visit->channel = channel;
    channel_bind(channel, fd, watch);
    holding_keep_order(channel, true);
    struct call call;
    call_begin(&call, channel, BY_APPLICATION);
    call.output.persists = persists;
    if (is_log_text(&call, text)) {
        return write_judged(&call, text);
    }
    channel_settle(channel, RELEASE, AT_BARRIER);
    return write_unjudged(fd, text, persists);
}

static struct raw_result visit_and_write(int fd, struct text text, bool persists) {
    struct visit visit;
    if (!visit_begin(&visit)) {
        return write_unjudged(fd, text, persists);
    }
    const struct raw_result result = raw_write_within(&visit, fd, text, persists);
    visit_end(&visit, result.error);
    return result;
}

ssize_t raw_write(int fd, struct text text) {
    if (text.length == 0 || text.length > SSIZE_MAX || text.bytes == NULL) {
        return real()->write(fd, text.bytes, text.length);
    }
    const struct raw_result result = visit_and_write(fd, text, false);
    return result.error != 0 ? -1 : (ssize_t)result.done;
}

size_t raw_write_all(int fd, struct text text) {
    return text.length > 0 ? visit_and_write(fd, text, true).done : 0;
}

// 0 also for arguments that the kernel should be left to refuse.
static size_t total_length(const struct iovec *parts, int count) {
    size_t total = 0;
    for (int i = 0; parts != NULL && count <= IOV_MAX && i < count; i++) {
        if (parts[i].iov_len > SSIZE_MAX - total ||
            (parts[i].iov_base == NULL && parts[i].iov_len > 0)) {
            return 0;
        }
        total += parts[i].iov_len;
    }
    return total;
}

static ssize_t write_part_by_part(int fd, const struct iovec *parts, int count) {
    const int hosts_errno = errno;
    ssize_t total = 0;
    for (int i = 0; i < count; i++) {
        const ssize_t written = raw_write(fd, (struct text){parts[i].iov_base, parts[i].iov_len});
        if (written < 0 && total == 0) {
            return -1;
        }
        total += written > 0 ? written : 0;
        if (written != (ssize_t)parts[i].iov_len) {
            break;
        }
    }
    errno = hosts_errno;
    return total;
}

ssize_t raw_writev(int fd, const struct iovec *parts, int count) {
    const size_t total = total_length(parts, count);
    struct visit visit;
    if (total == 0 || !visit_begin(&visit)) {
        return real()->writev(fd, parts, count);
    }
    // Joined, so that what was one system call stays one.
    struct buffer *joined = &visit.scratch;
    if (count == 1 || total > MOST_JOINED_BYTES || !buffer_reserve(joined, total)) {
        visit_end(&visit, 0);
        return write_part_by_part(fd, parts, count);
    }
    for (int i = 0; i < count; i++) {
        buffer_append(joined, (struct text){parts[i].iov_base, parts[i].iov_len});
    }
    const struct raw_result result = raw_write_within(&visit, fd, buffer_text(joined), false);
    visit_end(&visit, result.error);
    return result.error != 0 ? -1 : (ssize_t)result.done;
}
