// What libconfig gets in place of libc's names: see libconfig.syms.
#pragma once

#include <libconfig.h>
#include <stdbool.h>

extern FILE *parser_stdin;
extern FILE *parser_stdout;
extern FILE *parser_stderr;

size_t parser_fwrite(const void *bytes, size_t size, size_t count, FILE *stream);
void *parser_malloc(size_t size);
void *parser_calloc(size_t count, size_t size);
void *parser_realloc(void *block, size_t size);
void parser_free(void *block);
char *parser_strdup(const char *string);
char *parser_old_strdup(const char *string);

enum parse_result {
    PARSED,
    PARSE_REFUSED,
    PARSE_OUT_OF_MEMORY
};

// Parses prepared text. Only one thread may be between these two calls at a time.
enum parse_result libconfig_parse(config_t *config, const char *text);
// Frees all that the parse allocated, `config`'s contents included.
void libconfig_finish(void);
