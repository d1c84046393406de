/* Reading and writing the library's files in /etc. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim.h"

#define STDIO_BUFFER 4096

const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

const char *find_line(const char *line, const char *prefix)
{
    for (; *line; line = next_line(line))
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            return line;
    return NULL;
}

char *read_text(const char *name)
{
    char path[PATH_MAX], *text = NULL;
    size_t size = 0;
    FILE *stream = fopen(node_path(path, name), "re");
    if (!stream)
        return NULL;
    if (getdelim(&text, &size, '\0', stream) < 0) {
        free(text);
        text = ferror(stream) ? NULL : strdup("");
    }
    fclose(stream);
    return text;
}

/*
 * On the host the old file becomes the backup first, so a kill can leave only that.
 * The library syncs before it flushes and ignores what fclose says. So on a full disk, a text that fits in stdio's
 * buffer counts as written: the file is left empty and the backup is deleted. A longer one fails, and is put back.
 */
bool write_text(const char *name, const char *text, bool backup)
{
    char path[PATH_MAX], backup_path[PATH_MAX];
    ssize_t length = strlen(text);
    node_path(path, name);
    strcat(strcpy(backup_path, path), ".bak");
    if (state->settings.readonly_etc || (backup && rename(path, backup_path)))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool stored = !state->settings.full_etc && write(fd, text, length) == length;
    bool written = fd >= 0 && (stored || length < STDIO_BUFFER);
    close(fd);
    if (backup && written)
        unlink(backup_path);
    else if (backup)
        rename(backup_path, path);
    return written;
}
