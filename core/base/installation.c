#include "core/base/installation.h"

#include <dlfcn.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/memory.h"

#define HELPER_FOLDER "libexec/fairway"

char *program_path(void)
{
    char path[4096];
    ssize_t size = readlink("/proc/self/exe", path, sizeof path);
    return string_format("%.*s", (int)MAX(size, 0), path);
}

char *install_path(const char *relative)
{
    char *program = program_path();
    char *folder = path_parent(program);
    free(program);
    size_t size = strlen(folder);
    size_t suffix = strlen("/" HELPER_FOLDER);
    bool is_helper = size >= suffix && strcmp(folder + size - suffix, "/" HELPER_FOLDER) == 0;
    size -= is_helper ? suffix : MIN(size, strlen(path_name(folder)) + 1);
    char *path = string_format("%.*s/%s", (int)size, folder, relative);
    free(folder);
    return path;
}

static char *path_among_helpers(const char *name)
{
    char *folder = install_path(HELPER_FOLDER);
    char *path = string_format("%s/%s", folder, name);
    free(folder);
    return path;
}

char *helper_path(const char *name)
{
    char *path = path_among_helpers(name);
    if (access(path, X_OK) == 0)
        return path;
    free(path);
    return NULL;
}

const void *helper_symbol(const char *module, const char *name, struct error *err)
{
    char *path = path_among_helpers(module);
    void *loaded = dlopen(path, RTLD_LAZY);
    free(path);
    const void *symbol = loaded ? dlsym(loaded, name) : NULL;
    if (!symbol) {
        error_set(err, ERROR_SYSTEM, "cannot load %s: %s", module, dlerror());
        error_hint(err, "the libraries that fairway was built with must be on every node");
    }
    return symbol;
}
