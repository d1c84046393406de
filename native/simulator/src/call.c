/* Logs each exported call and plays the faults set for it. */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sim.h"

#define LONGEST_HANG_MS (10 * 60 * 1000)

static pid_t first_parent;

__attribute__((constructor)) static void remember_parent(void)
{
    first_parent = getppid();
}

/* A template name as JSON, whatever bytes it holds. */
static int quote(char *out, const char *name)
{
    int length = sprintf(out, "\"");
    for (int i = 0; i < 32 && name[i]; i++) {
        unsigned char c = name[i];
        length += sprintf(out + length, c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u%04x" : "%c", c);
    }
    return length + sprintf(out + length, "\"");
}

static void log_call(const char *function, const char *types, va_list args)
{
    char line[512], path[PATH_MAX];
    int length = sprintf(line, "{\"function\":\"%s\",\"pid\":%d,\"args\":[", function, getpid());
    for (const char *type = types; *type; type++) {
        if (type != types)
            line[length++] = ',';
        if (*type == 's')
            length += quote(line + length, va_arg(args, const char *));
        else if (*type == 'u')
            length += sprintf(line + length, "%u", va_arg(args, unsigned));
        else
            length += sprintf(line + length, "%d", va_arg(args, int));
    }
    length += sprintf(line + length, "]}\n");
    int fd = open(node_path(path, DRIVER_FOLDER "/npusim.calls"), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return;
    if (write(fd, line, length) != length)
        perror(path);
    close(fd);
}

static bool strikes(struct fault *fault, const char *function, const struct chip *chip)
{
    if (!SAME(fault->function, "*") && !SAME(fault->function, function))
        return false;
    if (fault->phy_id >= 0 && !(chip && chip->data.phy_id == fault->phy_id))
        return false;
    return ++fault->seen == fault->nth || !fault->nth;
}

static void crash(void)
{
    sigset_t none;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGSEGV, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(SIGSEGV);
}

static void hang(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    node_sleep(LONGEST_HANG_MS);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Runs without the state lock. Returns whether the call still acts. */
static bool play(const struct fault *fault, struct call *call)
{
    const char *mode = fault->mode;
    if (SAME(mode, "error") || SAME(mode, "lie")) {
        call->result = SAME(mode, "lie") ? 0 : fault->code;
        return false;
    }
    if (SAME(mode, "error_after")) {
        call->fail_after = true;
        call->code = fault->code;
    }
    call->crash_after |= SAME(mode, "crash_after");
    call->hang_after |= SAME(mode, "hang_after");
    if (SAME(mode, "crash"))
        crash();
    if (SAME(mode, "hang"))
        hang();
    /* Never the process that adopts an orphan. */
    if (SAME(mode, "kill_parent") && first_parent > 1 && getppid() == first_parent)
        kill(first_parent, SIGKILL);
    if (SAME(mode, "run") && system(fault->then) != 0)
        fprintf(stderr, "npusim: the fault's command failed: %s\n", fault->then);
    return true;
}

bool call_enter(struct call *call, const char *function, const struct chip *chip, const char *types, ...)
{
    struct fault due[MAX_FAULTS];
    int count = 0;
    bool acts = true;
    va_list args;

    node_lock();
    va_start(args, types);
    log_call(function, types, args);
    va_end(args);
    for (int i = 0; i < state->fault_count; i++)
        if (strikes(&state->faults[i], function, chip))
            due[count++] = state->faults[i];
    if (count || state->settings.call_ms) {
        node_unlock();
        node_sleep(state->settings.call_ms);
        for (int i = 0; i < count; i++)
            acts &= play(&due[i], call);
        node_lock();
    }
    return acts;
}

int call_leave(struct call *call)
{
    node_unlock();
    if (call->crash_after)
        crash();
    if (call->hang_after)
        hang();
    return call->fail_after ? call->code : call->result;
}
