/* Finds the node's folder, maps its state and locks it. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "sim.h"

#define STATE_FILE DRIVER_FOLDER "/npusim.state"

static struct state no_node; /* a library outside any node sees no chips */
struct state *state = &no_node;
bool state_readonly;
static char root[PATH_MAX / 2];
static int lock_fd = -1;

const char *node_path(char path[PATH_MAX], const char *relative)
{
    snprintf(path, PATH_MAX, "%s%s", root, relative);
    return path;
}

bool node_attach(const char *folder)
{
    char path[PATH_MAX];
    if (snprintf(root, sizeof root, "%s", folder) >= (int)sizeof root)
        return false;
    /* Someone else's node can be read but not changed, as a real one without root. */
    state_readonly = faccessat(AT_FDCWD, node_path(path, STATE_FILE), W_OK, AT_EACCESS) != 0;
    int fd = open(path, (state_readonly ? O_RDONLY : O_RDWR) | O_CLOEXEC);
    if (fd < 0)
        return false;
    void *map = MAP_FAILED;
    if (lseek(fd, 0, SEEK_END) == sizeof *state)
        map = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, state_readonly ? MAP_PRIVATE : MAP_SHARED, fd, 0);
    close(fd);
    if (map == MAP_FAILED)
        return false;
    state = map;
    return true;
}

void node_detach(void)
{
    munmap(state, sizeof *state);
    state = &no_node;
}

__attribute__((constructor)) static void attach_to_own_node(void)
{
    char path[PATH_MAX], *end;
    Dl_info self;
    if (!dladdr(&lock_fd, &self) || !realpath(self.dli_fname, path))
        return;
    /* Products keep the library in different folders, so the node is the nearest one above that has a state. */
    do {
        if (!(end = strrchr(path, '/')))
            return;
        *end = '\0';
    } while (!node_attach(path));
    if (SAME(program_invocation_short_name, "npu-smi") || !state->settings.chatter)
        return;
    /* One line waits in C's buffer until exit; the other looks like the start of a module's result. */
    printf("DrvMngGetConsoleLogLevel failed. (ret=4)\n");
    dprintf(STDOUT_FILENO, "{drv_log_init} console level not set\n");
}

void node_lock(void)
{
    char path[PATH_MAX];
    lock_fd = open(node_path(path, STATE_FILE), O_RDONLY | O_CLOEXEC);
    while (flock(lock_fd, LOCK_EX) && errno == EINTR)
        continue;
}

void node_unlock(void)
{
    flock(lock_fd, LOCK_UN); /* a close alone would leave the lock with a child forked meanwhile */
    close(lock_fd);
}

void node_sleep(int64_t ms)
{
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (ms > 0 && nanosleep(&left, &left) && errno == EINTR)
        continue;
}

/* Keeps one slow unit busy for a while. Callers of the same unit queue up; all other calls go on. */
void node_occupy(int unit, int64_t ms)
{
    char path[PATH_MAX];
    if (ms <= 0)
        return;
    node_unlock();
    int fd = open(node_path(path, STATE_FILE), O_RDWR | O_CLOEXEC);
    fcntl(fd, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_start = unit, .l_len = 1});
    node_sleep(ms);
    close(fd);
    node_lock();
}
