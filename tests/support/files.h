// Files. A relative path is in the test's scratch folder, which is the current directory.
#pragma once

#include "tests/support/bytes.h"

// `make test-e2e TESTED_PREFIX=FOLDER` tests an installation. It has no checked library.
#ifdef TESTED_PREFIX
#define LIBQUIET TESTED_PREFIX "/lib/libquiet.so"
#define CHECKED_LIBQUIET LIBQUIET
#define QUIET_COMMAND TESTED_PREFIX "/bin/quiet"
#else
#define LIBQUIET BUILD_DIR "/libquiet.so"
#define CHECKED_LIBQUIET BUILD_DIR "/checked/libquiet.so"
#define QUIET_COMMAND BUILD_DIR "/quiet"
#endif

// The absolute form of a name in the scratch folder.
const char *scratch_path(const char *name);

// These make missing folders, and return the absolute path.
const char *write_file(const char *path, const char *text);
const char *write_file_bytes(const char *path, Bytes bytes);

Bytes read_file(const char *path);
bool file_exists(const char *path);

// Like `mkdir -p`.
void make_folder(const char *path);
