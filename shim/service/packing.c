#include "service/packing.h"

// In a packed request, each ends in a NUL, and is empty if it is unset.
static const size_t VARIABLES[] = {
    offsetof(struct load_request, config),       offsetof(struct load_request, drop),
    offsetof(struct load_request, drop_library), offsetof(struct load_request, level),
    offsetof(struct load_request, show),         offsetof(struct load_request, service),
    offsetof(struct load_request, home),         offsetof(struct load_request, config_home),
    offsetof(struct load_request, folder),       offsetof(struct load_request, mute),
    offsetof(struct load_request, replay),       offsetof(struct load_request, record),
};

enum {
    VARIABLE_COUNT = sizeof VARIABLES / sizeof *VARIABLES
};

static void pack_string(const char *string, struct buffer *out) {
    buffer_append(out, (struct text){string, strlen(string) + 1});
}

static const char *unpack_string(struct text *rest) {
    const char *string = rest->bytes;
    const size_t length = strnlen(string, rest->length);
    if (length == rest->length) {
        return NULL;
    }
    *rest = text_from(*rest, length + 1);
    return string;
}

void pack_request(const struct load_request *request, struct buffer *packed) {
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        const char *const *value = (const void *)((const char *)request + VARIABLES[i]);
        pack_string(*value != NULL ? *value : "", packed);
    }
    const bool takes_defaults = request->text.bytes == NULL || request->defaults_after_text;
    buffer_append_byte(packed, takes_defaults ? 1 : 0);
}

bool unpack_request(struct text packed, struct load_request *request) {
    *request = (struct load_request){.text = text_of("")};
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        const char **value = (void *)((char *)request + VARIABLES[i]);
        const char *string = unpack_string(&packed);
        if (string == NULL) {
            return false;
        }
        *value = *string != '\0' ? string : NULL;
    }
    request->defaults_after_text = text_ends_with(packed, 1);
    return packed.length == 1;
}

static void pack_length(size_t length, struct buffer *list) {
    const uint32_t word = (uint32_t)length;
    buffer_append(list, (struct text){(const char *)&word, sizeof word});
}

void pack_item(struct text item, struct buffer *list) {
    pack_length(item.length, list);
    buffer_append(list, item);
}

bool unpack_item(struct text *list, struct text *item) {
    uint32_t length = 0;
    if (list->length < sizeof length) {
        return false;
    }
    memcpy(&length, list->bytes, sizeof length);
    if (length > list->length - sizeof length) {
        return false;
    }
    *item = text_slice(*list, sizeof length, sizeof length + length);
    *list = text_from(*list, sizeof length + length);
    return true;
}

void pack_file(const struct rule_file *file, struct buffer *list) {
    pack_length(strlen(file->path) + 1 + file->text.length, list);
    pack_string(file->path, list);
    buffer_append(list, file->text);
}

struct text find_packed_file(struct text list, const char *path) {
    for (struct text item; unpack_item(&list, &item);) {
        const char *name = unpack_string(&item);
        if (name != NULL && strcmp(name, path) == 0) {
            return item;
        }
    }
    return (struct text){0};
}

bool unpack_files(struct text list, struct buffer *array, struct load_request *request) {
    for (struct rule_file file; unpack_item(&list, &file.text);) {
        file.path = unpack_string(&file.text);
        if (file.path != NULL) {
            buffer_append(array, (struct text){(const char *)&file, sizeof file});
        }
    }
    request->files = (const struct rule_file *)array->bytes;
    request->file_count = array->length / sizeof *request->files;
    return !array->failed;
}
