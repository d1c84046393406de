/* Initialisation: the card table and the caller's identity are snapshots, private to the process. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim.h"

struct session session;

/* The bit of `name` in a list that follows the order of its enum. */
static int bit_of(const char *name, const char *const names[], int count)
{
    for (int i = 0; i < count; i++)
        if (SAME(name, names[i]))
            return 1 << i;
    return 0;
}

static enum family node_family(void)
{
    static const char *const names[] = {"310", "310B", "310P", "910", "910B", "A3", "950"};
    return bit_of(state->family, names, COUNT(names));
}

static enum caller node_caller(void)
{
    static const char *const names[] = {"root", "user", "vm", "privileged_container", "container"};
    return state_readonly ? USER : bit_of(state->settings.caller, names, COUNT(names));
}

static int by_card_id(const void *a, const void *b)
{
    return ((const struct card *)a)->id - ((const struct card *)b)->id;
}

struct card *find_card(int id)
{
    for (int i = 0; id >= 0 && i < session.card_count; i++)
        if (session.cards[i].id == id)
            return &session.cards[i];
    return NULL;
}

/* A dead die takes its card with it. An independent one stays, with logic id 0, so the first chip answers for it. */
static void mark_dead_dies(struct card *card)
{
    int dead = 0;
    for (int i = 0; i < card->count; i++)
        if (SAME(card->chips[i]->data.state, "dead")) {
            card->chips[i] = state->chips;
            dead++;
        }
    if (dead == card->count || (dead && !(IS(FA3) && state->settings.multi_die_policy)))
        *card = (struct card){.id = -1};
}

static void list_cards(void)
{
    for (struct chip *chip = state->chips; chip < state->chips + state->chip_count; chip++) {
        bool plug_in = IS(F310 | F310B | F310P) || board_is_card(chip);
        bool absent = SAME(chip->data.state, "lost") || SAME(chip->data.state, "gone");
        if (absent || (SAME(chip->data.state, "dead") && plug_in))
            continue;
        struct card *card = find_card(chip->data.card_id);
        if (!card) {
            card = &session.cards[session.card_count++];
            *card = (struct card){.id = chip->data.card_id};
        }
        if (card->count < COUNT(card->chips))
            card->chips[card->count++] = chip;
    }
    for (struct card *card = session.cards; card < session.cards + session.card_count; card++) {
        /* Without the host's slot table, an inference card is named after its chip's PCI address. */
        if (IS(F310 | F310P) && CALLER(VM | PRIVILEGED | CONTAINER)) {
            struct address at = pci_address(card->chips[0]);
            card->id = at.domain << 16 | at.bus << 8 | at.device << 3 | at.function;
        }
        mark_dead_dies(card);
    }
    qsort(session.cards, session.card_count, sizeof *session.cards, by_card_id);
}

int chips_on_bus(void)
{
    int count = 0;
    for (const struct chip *chip = state->chips; chip < state->chips + state->chip_count; chip++)
        count += !SAME(chip->data.state, "gone");
    return count;
}

static void make_lock_folders(void)
{
    static const char *const folders[] = {
        "/run/custom_op_cfg_lock",      "/run/device_share_cfg_lock", "/run/multi_die_policy_cfg_lock",
        "/run/npu_dev_syslog_cfg_lock", "/run/op_timeout_cfg_lock",   "/run/qos_master_cfg_lock",
        "/run/vnpu_cfg_lock",
    };
    char path[PATH_MAX];
    for (int i = 0; i < COUNT(folders) && !CALLER(USER); i++)
        mkdir(node_path(path, folders[i]), 0700);
}

void session_open(enum caller caller)
{
    session = (struct session){.ready = true, .family = node_family(), .caller = caller};
    list_cards();
    make_lock_folders();
}

/* The real library learns where it runs from dmidecode, mount and others, before it can refuse. */
static void start_programs(void)
{
    int count = node_family() & (F310 | F310P) ? 29 : 17;
    node_unlock();
    for (pid_t pid; count--;)
        if (!posix_spawn(&pid, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", ":", NULL}, environ))
            waitpid(pid, NULL, 0);
    node_lock();
}

int session_init(bool v2)
{
    char path[PATH_MAX];
    if (state->settings.init_starts_programs)
        start_programs();
    /* Even an init that is refused forgets the last one, and leaves the library marked ready. */
    session = (struct session){.ready = session.ready};
    if (state->settings.init_code)
        return state->settings.init_code;
    if (access(node_path(path, "/dev/davinci_manager"), F_OK))
        return INNER;
    if (!state->chip_count)
        return BAD_DEVICE_ID;
    if (v2 != (node_family() == F950))
        return NOT_SUPPORTED;
    if (node_family() == F910B && !board_is_known(state->chips))
        return INNER;
    session_open(node_caller());
    holders_age();
    for (int i = 0; i < session.card_count && HAS_MCU; i++)
        if (session.cards[i].count)
            ask_mcu(session.cards[i].chips[0], state->settings.init_mcu_queries);
    return 0;
}

void ask_mcu(const struct chip *chip, int queries)
{
    for (int i = 0; i < queries; i++)
        node_occupy(1 + chip->data.card_id, state->settings.mcu_ms);
}

int session_cards(int *count, int *ids, int room)
{
    if (!session.ready)
        return INNER;
    if (IS(F950))
        return NOT_SUPPORTED;
    if (!count || !ids || room < session.card_count)
        return INVALID;
    *count = session.card_count;
    for (int i = 0; i < session.card_count; i++)
        ids[i] = session.cards[i].id;
    return 0;
}

int session_chips_in_card(int id, int *count)
{
    if (IS(F950))
        return NOT_SUPPORTED;
    if (!count)
        return INVALID;
    if (!session.ready)
        return give(count, 0);
    const struct card *card = find_card(id);
    return card ? give(count, card->count) : INVALID;
}

int session_devices(int *ids, int *count, int room)
{
    if (!session.ready)
        return INNER;
    if (IS(~F950))
        return NOT_SUPPORTED;
    if (!ids || !count)
        return INVALID;
    *count = 0;
    for (const struct chip *chip = state->chips; chip < state->chips + state->chip_count; chip++) {
        if (!target_by_logic_id(chip->data.logic_id).chip)
            continue;
        if (*count >= room)
            return INVALID;
        ids[(*count)++] = chip->data.logic_id;
    }
    return 0;
}

/* A chip that fails after init stays in the table and stops answering. */
static struct target target_in(const struct card *card, int device)
{
    struct chip *chip = card->chips[device];
    return (struct target){SAME(chip->data.state, "ok") ? 0 : SEND_FAILED, chip, false, card->id, device};
}

struct target target_v1(int id, int device)
{
    if (!session.ready || IS(F950))
        return (struct target){.code = NOT_SUPPORTED};
    const struct card *card = find_card(id);
    if (card && device >= 0 && device < card->count)
        return target_in(card, device);
    if (card && device == card->count && HAS_MCU)
        return (struct target){NOT_SUPPORTED, card->chips[0], true, id, device};
    return (struct target){.code = INVALID};
}

static struct target search(int id, bool physical)
{
    for (const struct card *card = session.cards; card < session.cards + session.card_count; card++)
        for (int i = 0; i < card->count; i++)
            if (id == (physical ? card->chips[i]->data.phy_id : card->chips[i]->data.logic_id))
                return target_in(card, i);
    return (struct target){.code = INVALID};
}

struct target target_by_logic_id(int logic_id)
{
    return search(logic_id, false);
}

struct target target_by_phy_id(int phy_id)
{
    return search(phy_id, true);
}

struct target target_v2(int logic_id)
{
    return IS(F950) ? target_by_logic_id(logic_id) : (struct target){.code = NOT_SUPPORTED};
}
