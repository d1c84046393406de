/* /etc/vnpu.cfg, kept the way libdcmi keeps it, silent failures included. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim.h"

#define FILE_NAME "/etc/vnpu.cfg"
#define BACKUP_NAME "/etc/vnpu.cfg.bak"
#define MODE "vnpu_config_recover:"
#define START "[vnpu-config start]\n"
#define END "[vnpu-config end]\n"
#define DEFAULT_TEXT MODE "enable\n" START END

/* The file while the vendor's lock is held. */
struct file {
    int lock;
    char *text;
    const char *mode;       /* the mode's value */
    const char *body, *end; /* the lines between the markers; NULL unless both are usable */
};

static int take_lock(void)
{
    char path[PATH_MAX];
    int fd = open(node_path(path, "/run/vnpu_cfg_lock/vnpu_cfg_lock_flag"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    for (int64_t waited = 0; fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}); waited++) {
        if (waited >= state->settings.lock_wait_ms) {
            close(fd);
            return -1;
        }
        node_sleep(1);
    }
    return fd;
}

static int open_file(struct file *file)
{
    node_unlock();
    *file = (struct file){.lock = take_lock()};
    if (file->lock < 0)
        return OCCUPIED;
    file->text = read_text(FILE_NAME);
    if (!file->text && errno != ENOENT)
        return FILE_FAILED;
    if (!file->text || !*file->text) {
        /* Only an empty file is restored from the backup; a missing one starts afresh. */
        char path[PATH_MAX], backup[PATH_MAX];
        bool restored = file->text && !state->settings.readonly_etc &&
                        !rename(node_path(backup, BACKUP_NAME), node_path(path, FILE_NAME));
        free(file->text);
        file->text = restored || write_text(FILE_NAME, DEFAULT_TEXT, false) ? read_text(FILE_NAME) : NULL;
        if (!file->text)
            return FILE_FAILED;
    }
    const char *mode = find_line(file->text, MODE), *start = find_line(file->text, START);
    if (!mode)
        return INNER;
    file->mode = mode + strlen(MODE);
    if (start && start != file->text && (file->end = find_line(start, END)))
        file->body = next_line(start);
    return 0;
}

static int close_file(struct file *file, int code)
{
    free(file->text);
    if (file->lock >= 0)
        close(file->lock);
    node_lock();
    return code;
}

static int save(char *text)
{
    bool written = write_text(FILE_NAME, text, !CALLER(PRIVILEGED | CONTAINER));
    free(text);
    return written ? 0 : INVALID;
}

/* Orders a line against a chip and an id. A line that is no entry sorts first. */
static int compare(const char *line, unsigned phy_id, unsigned id)
{
    unsigned line_phy_id, line_id;
    if (*line < '0' || *line > '9' || sscanf(line, "%u:%u:", &line_phy_id, &line_id) != 2)
        return -1;
    if (line_phy_id != phy_id)
        return line_phy_id < phy_id ? -1 : 1;
    return line_id < id ? -1 : line_id > id;
}

/* Drops the entries of one vNPU, or all lines, and puts `entry` in its sorted place. */
static int rewrite(const struct file *file, unsigned phy_id, unsigned id, const char *entry)
{
    char *text, *out;
    bool placed = false;
    if (!file->body)
        return 0;
    text = calloc(1, strlen(file->text) + strlen(entry) + 1);
    out = mempcpy(text, file->text, file->body - file->text);
    for (const char *line = file->body; line < file->end && id != ALL_VNPUS; line = next_line(line)) {
        int order = compare(line, phy_id, id);
        bool identical = *entry && strncmp(line, entry, strlen(entry)) == 0;
        if (order >= 0 && !placed) {
            out = stpcpy(out, entry);
            placed = true;
        }
        if (order != 0 || (identical && (!session.replaying || state->settings.replay_duplicates)))
            out = mempcpy(out, line, next_line(line) - line);
    }
    strcpy(stpcpy(out, placed ? "" : entry), file->end);
    if (!SAME(text, file->text))
        return save(text);
    free(text);
    return 0;
}

static bool is_enabled(const struct file *file)
{
    return strncmp(file->mode, "enable", strlen("enable")) == 0;
}

int boot_file_mode(bool *enabled)
{
    struct file file;
    int code = open_file(&file);
    *enabled = !code && is_enabled(&file);
    return close_file(&file, code);
}

/* Switching off erases every line; switching on saves nothing. */
int boot_file_set_mode(bool enabled)
{
    struct file file;
    int code = open_file(&file);
    if (code)
        return close_file(&file, code);
    char *text = calloc(1, strlen(file.text) + sizeof "disable\n"), *out = text;
    for (const char *line = file.text; *line; line = next_line(line)) {
        if (line == file.mode - strlen(MODE))
            out = stpcpy(out, enabled ? MODE "enable\n" : MODE "disable\n");
        else if (enabled || !file.body || line < file.body || line >= file.end)
            out = mempcpy(out, line, next_line(line) - line);
    }
    return close_file(&file, save(text));
}

int boot_file_add(struct target t, const char *template, unsigned id, unsigned vgroup)
{
    struct file file;
    char entry[192], group[16] = "";
    unsigned phy_id = t.chip->data.phy_id;
    if (IS(F310P))
        snprintf(group, sizeof group, " -g %u", vgroup);
    snprintf(entry, sizeof entry, "%u:%u:npu-smi set -t create-vnpu -i %d -c %d -f %s -v %u%s\n", phy_id, id, t.card,
             t.device, template, id, group);
    int code = open_file(&file);
    return close_file(&file, code || !is_enabled(&file) ? code : rewrite(&file, phy_id, id, entry));
}

/* With ALL_VNPUS the lines of every chip go, not just this one's. */
int boot_file_remove(const struct chip *chip, unsigned id)
{
    struct file file;
    int code = open_file(&file);
    return close_file(&file, code ? code : rewrite(&file, chip->data.phy_id, id, ""));
}
