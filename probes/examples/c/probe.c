// A hookproof state probe: snapshots a folder of notes, one entry for each file.
// Each snapshot gets a fresh instance, so nothing here needs to be freed.

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bindings/probe.h"

static exports_snapshot_list_entry_t snapshot;
static const char *last_path;

// A value must be UTF-8, so a hash (FNV-1a) stands in for anything else.
static char *as_text(char *bytes, size_t size) {
    if (strlen(bytes) == size && mbstowcs(NULL, bytes, 0) != (size_t)-1) return bytes;
    unsigned long long hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
    asprintf(&bytes, "%zu bytes, hash %016llx", size, hash);
    return bytes;
}

static bool add_file(const char *path, size_t size) {
    FILE *file = fopen(path, "rb");
    char *bytes = calloc(size + 1, 1);
    snapshot.ptr = realloc(snapshot.ptr, (snapshot.len + 1) * sizeof *snapshot.ptr);
    if (!file || !bytes || !snapshot.ptr) return false;
    size = fread(bytes, 1, size, file);
    if (ferror(file)) return false;
    fclose(file);
    exports_snapshot_entry_t *entry = &snapshot.ptr[snapshot.len++];
    probe_string_set(&entry->key, path);
    probe_string_set(&entry->value, as_text(bytes, size));
    return true;
}

static bool add_folder(const char *path) {
    DIR *folder = opendir(last_path = path);
    if (!folder) return false;
    for (struct dirent *item; (item = readdir(folder));) {
        if (item->d_name[0] == '.') continue;
        char *child;
        struct stat about;
        if (asprintf(&child, "%s/%s", path, item->d_name) < 0) return false;
        if (lstat(last_path = child, &about) != 0) return false;
        if (S_ISDIR(about.st_mode) && !add_folder(child)) return false;
        if (S_ISREG(about.st_mode) && !add_file(child, about.st_size)) return false;
    }
    closedir(folder);
    return true;
}

bool exports_snapshot_take(probe_string_t *config, exports_snapshot_list_entry_t *entries,
                           exports_snapshot_failure_t *failure) {
    // The config is a JSON string. With no escapes in it, the path lies between its quotes.
    const char *json = (const char *)config->ptr;
    if (config->len < 3 || strncmp(json, "\"/", 2) != 0 || memchr(json, '\\', config->len)) {
        failure->tag = EXPORTS_SNAPSHOT_FAILURE_BAD_CONFIG;
        probe_string_dup(&failure->val.bad_config, "pass a string: \"/absolute/path/of/the/folder\"");
        return false;
    }
    setlocale(LC_CTYPE, "C.UTF-8");
    if (!add_folder(strndup(json + 1, config->len - 2))) {
        // A partial snapshot could hide a change.
        char *advice;
        asprintf(&advice, "cannot read %s: %s; check the path, and add the folder to `grants.read`",
                 last_path, strerror(errno));
        failure->tag = EXPORTS_SNAPSHOT_FAILURE_DENIED;
        probe_string_set(&failure->val.denied, advice);
        return false;
    }
    *entries = snapshot;
    return true;
}
