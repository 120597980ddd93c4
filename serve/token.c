#include "serve/token.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/write/escape.h"

#define SCHEME "Bearer "

static int token_write(const struct file *file, struct error *err)
{
    char secret[32];
    if (getrandom(secret, sizeof secret, 0) < 0)
        return error_system(err, "cannot make a token");
    struct buffer text = {0};
    escape_binary(&text, (struct bytes){secret, sizeof secret});
    buffer_append_byte(&text, '\n');
    int result = file_write(file, buffer_bytes(&text), err);
    buffer_release(&text);
    return result;
}

static int token_create_if_missing(const char *path, struct error *err)
{
    char *folder = path_parent(path);
    int result = folder_create(folder, err);
    free(folder);
    TRY(result);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return errno == EEXIST ? 0 : error_system(err, "cannot create %s", path);
    struct file file = {fd, string_copy(path)};
    result = token_write(&file, err) < 0 ? -1 : file_finish(&file, err);
    if (result < 0)
        unlink(path);
    file_close(&file);
    return result;
}

static int token_refuse(const char *path, const char *fault, struct error *err)
{
    error_set(err, ERROR_USAGE, "the token file %s %s", path, fault);
    return error_hint(err, "remove it to get a new token, or name another with --token-file");
}

static int token_read(struct token *token, const struct file *file, struct error *err)
{
    struct stat info;
    if (fstat(file->fd, &info) < 0 || !S_ISREG(info.st_mode) || info.st_uid != geteuid())
        return token_refuse(file->path, "is not a plain file of your own", err);
    /* With an ACL, the group's bits are its mask. */
    if (info.st_mode & (S_IRWXG | S_IRWXO))
        return token_refuse(file->path, "is open to other users", err);
    char text[TOKEN_MAX_BYTES + sizeof "\r\n" + 1] = {0};
    TRY(file_read_at(file, text, sizeof text - 1, 0, err));
    size_t size = 0;
    while (isgraph((unsigned char)text[size]))
        size++;
    if (size < TOKEN_MIN_BYTES || size > TOKEN_MAX_BYTES ||
        size + strspn(text + size, "\r\n") != (size_t)info.st_size)
        return token_refuse(file->path, "must hold one word of 16 to 256 ASCII characters", err);
    *token = (struct token){0};
    memcpy(token->text, text, size);
    return 0;
}

int token_load(struct token *token, const char *path, struct error *err)
{
    TRY(token_create_if_missing(path, err));
    struct file file;
    if (file_open(&file, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, err) < 0)
        return errno == ELOOP ? token_refuse(path, "is a link", err) : -1;
    int result = token_read(token, &file, err);
    file_close(&file);
    return result;
}

bool token_admits(const struct token *token, const char *header)
{
    if (!header || strncasecmp(header, SCHEME, strlen(SCHEME)) != 0)
        return false;
    struct token given = {0};
    const char *text = header + strlen(SCHEME);
    memcpy(given.text, text, strnlen(text, sizeof given.text));
    volatile unsigned difference = 0;
    for (size_t i = 0; i < sizeof given.text; i++)
        difference |= (unsigned char)(given.text[i] ^ token->text[i]);
    return difference == 0;
}
