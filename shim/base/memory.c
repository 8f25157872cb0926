#include "base/memory.h"

#include "base/lock.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

// Small blocks come in a few sizes and are reused; large ones are mappings of their own. The sizes
// are close together at first, since every page that loading the rules touches slows the start.
enum {
    STEP = 16,
    STEPPED_SHIFT = 9,
    LARGEST_STEPPED = 1 << STEPPED_SHIFT,
    LARGEST_SHIFT = 16,
    LARGEST_SMALL = 1 << LARGEST_SHIFT,
    SIZE_COUNT = LARGEST_STEPPED / STEP + LARGEST_SHIFT - STEPPED_SHIFT + 1,
    CHUNK_SIZE = 512 * 1024,
    PAGE = 4096,
};

struct header {
    alignas(max_align_t) size_t size; // with this header
    struct header *next_free;
};

struct chunk {
    size_t used;
    alignas(max_align_t) char bytes[CHUNK_SIZE];
};

// Every change takes effect in one store, so a longjmp or a fork at any point leaks at worst.
static struct lock lock;
static struct header *_Atomic free_blocks[SIZE_COUNT];
static struct chunk first_chunk;
static struct chunk *_Atomic current_chunk = &first_chunk;

static void *map(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static size_t small_size_for(size_t size) {
    return size <= LARGEST_STEPPED ? (size + STEP - 1) / STEP * STEP
                                   : (size_t)1 << (64 - __builtin_clzll(size - 1));
}

static struct header *_Atomic *free_list_of(size_t small_size) {
    if (small_size <= LARGEST_STEPPED) {
        return &free_blocks[small_size / STEP];
    }
    return &free_blocks[LARGEST_STEPPED / STEP + __builtin_ctzll(small_size) - STEPPED_SHIFT];
}

static size_t whole_pages(size_t size) {
    return (size + PAGE - 1) & ~(size_t)(PAGE - 1);
}

static struct header *carve(size_t size) {
    struct chunk *chunk = current_chunk;
    if (chunk->used + size > CHUNK_SIZE) {
        chunk = map(sizeof *chunk);
        if (chunk == NULL) {
            return NULL;
        }
        current_chunk = chunk;
    }
    struct header *header = (struct header *)(chunk->bytes + chunk->used);
    chunk->used += size;
    return header;
}

static struct header *allocate_small(size_t size) {
    if (!lock_acquire(&lock, LOCK_TIMEOUT_MS)) {
        return NULL;
    }
    struct header *header = *free_list_of(size);
    if (header != NULL) {
        atomic_store_explicit(free_list_of(size), header->next_free, memory_order_release);
    } else {
        header = carve(size);
    }
    lock_release(&lock);
    return header;
}

void *memory_allocate(size_t size) {
    if (size > PTRDIFF_MAX) {
        return NULL;
    }
    size += sizeof(struct header);
    const bool small = size <= LARGEST_SMALL;
    size = small ? small_size_for(size) : whole_pages(size);
    struct header *header = small ? allocate_small(size) : map(size);
    if (header == NULL) {
        return NULL;
    }
    header->size = size;
    return header + 1;
}

void *memory_allocate_zeroed(size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        return NULL;
    }
    void *block = memory_allocate(total);
    if (block != NULL && total <= LARGEST_SMALL) {
        memset(block, 0, total);
    }
    return block;
}

size_t memory_capacity(const void *block) {
    const struct header *header = (const struct header *)block - 1;
    return header->size - sizeof *header;
}

static void *resize_mapping(struct header *header, size_t size) {
    size = whole_pages(size + sizeof *header);
    header = mremap(header, header->size, size, MREMAP_MAYMOVE);
    if (header == MAP_FAILED) {
        return NULL;
    }
    header->size = size;
    return header + 1;
}

void *memory_resize(void *block, size_t size) {
    if (block == NULL || size > PTRDIFF_MAX) {
        return memory_allocate(size);
    }
    const size_t capacity = memory_capacity(block);
    if (size <= capacity) {
        return block;
    }
    if (capacity > LARGEST_SMALL) {
        return resize_mapping((struct header *)block - 1, size);
    }
    // With room to spare, or growing a little at a time would leave a block of every size behind.
    void *larger = memory_allocate(size < 2 * capacity ? 2 * capacity : size);
    if (larger != NULL) {
        memcpy(larger, block, capacity);
        memory_free(block);
    }
    return larger;
}

void memory_free(void *block) {
    if (block == NULL) {
        return;
    }
    struct header *header = (struct header *)block - 1;
    if (header->size > LARGEST_SMALL) {
        munmap(header, header->size);
    } else if (lock_acquire(&lock, LOCK_TIMEOUT_MS)) {
        struct header *_Atomic *list = free_list_of(header->size);
        header->next_free = *list;
        atomic_store_explicit(list, header, memory_order_release);
        lock_release(&lock);
    }
}

void memory_after_fork(void) {
    lock_reset(&lock);
}
