#include "loader/libconfig_support.h"

#include "base/memory.h"

#include <locale.h>
#include <setjmp.h>
#include <stdalign.h>
#include <string.h>

// Debian's archive refers to the streams in a way that a shared library cannot. It only uses them
// to echo stray text, which must not reach the application's log.
FILE *parser_stdin;
FILE *parser_stdout;
FILE *parser_stderr;

size_t parser_fwrite(const void *bytes, size_t size, size_t count, FILE *stream) {
    (void)bytes;
    (void)size;
    (void)stream;
    return count;
}

// libconfig crashes or exits when an allocation fails, and leaks after a syntax error. So its
// blocks are listed here, and a failure jumps out of it.
struct block {
    alignas(max_align_t) struct block *next;
    struct block **link; // what points here
};

static struct block *blocks;
static jmp_buf out_of_memory;

static void *enlist(struct block *block) {
    if (block == NULL) {
        longjmp(out_of_memory, 1);
    }
    *block = (struct block){.next = blocks, .link = &blocks};
    if (blocks != NULL) {
        blocks->link = &block->next;
    }
    blocks = block;
    return block + 1;
}

static struct block *unlist(void *bytes) {
    struct block *block = (struct block *)bytes - 1;
    *block->link = block->next;
    if (block->next != NULL) {
        block->next->link = block->link;
    }
    return block;
}

void *parser_malloc(size_t size) {
    return enlist(memory_allocate(sizeof(struct block) + size));
}

void *parser_calloc(size_t count, size_t size) {
    return memset(parser_malloc(count * size), 0, count * size);
}

void *parser_realloc(void *block, size_t size) {
    return enlist(memory_resize(block != NULL ? unlist(block) : NULL, sizeof(struct block) + size));
}

void parser_free(void *block) {
    if (block != NULL) {
        memory_free(unlist(block));
    }
}

char *parser_strdup(const char *string) {
    const size_t size = strlen(string) + 1;
    return memcpy(parser_malloc(size), string, size);
}

char *parser_old_strdup(const char *string) {
    return parser_strdup(string);
}

enum parse_result libconfig_parse(config_t *config, const char *text) {
    // libconfig switches the thread's locale, and ends on the global one whatever it was before.
    const volatile locale_t previous = uselocale((locale_t)0);
    volatile enum parse_result result = PARSE_OUT_OF_MEMORY;
    if (setjmp(out_of_memory) == 0) {
        config_init(config);
        result = config_read_string(config, text) == CONFIG_TRUE ? PARSED : PARSE_REFUSED;
    }
    uselocale(previous);
    return result;
}

void libconfig_finish(void) {
    while (blocks != NULL) {
        parser_free(blocks + 1);
    }
}
