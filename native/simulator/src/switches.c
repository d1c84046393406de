/* The driver's switches: vNPU mode, work mode and the recovery of vNPUs. */
#include "sim.h"

static bool may_use_modes(void)
{
    return CALLER(ROOT | (IS(F310P) ? VM : 0) | (IS(F910B) ? PRIVILEGED : 0));
}

int get_vdevice_mode(int *mode)
{
    if (session.ready && !session.family)
        return NOT_SUPPORTED;
    if (session.ready && !may_use_modes())
        return NOT_PERMITTED;
    return mode ? give(mode, state->settings.vdevice_mode) : INVALID;
}

int get_work_mode(unsigned char *mode)
{
    if (!IS(F910))
        return NOT_SUPPORTED;
    *mode = state->settings.smp != 0;
    return 0;
}

static int recovery_admits(void)
{
    if (!IS(F310P | F910 | F910B))
        return NOT_SUPPORTED;
    if (!may_use_modes())
        return NOT_PERMITTED;
    return IS(F910) && state->settings.smp ? NOT_SUPPORTED : 0;
}

/* Both report any trouble with the lock or the file as an internal error, and even the getter creates the file. */
int get_recover_mode(unsigned *mode)
{
    bool enabled;
    int code = recovery_admits();
    if (code || !mode)
        return code ? code : INVALID;
    return boot_file_mode(&enabled) ? INNER : give(mode, enabled);
}

int set_recover_mode(unsigned mode)
{
    int code = recovery_admits();
    if (code || mode > 1)
        return code ? code : INVALID;
    return boot_file_set_mode(mode) ? INNER : 0;
}
