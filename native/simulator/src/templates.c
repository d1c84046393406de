/* Which templates a board accepts, what each takes, and what a chip has to give. */
#include "sim.h"

enum table { T310P = 1, T910 = 2, T24_CORES = 4, T20_CORES_64G = 8, T20_CORES_32G = 16, TVIR03 = 32 };

/* Cores, AI CPUs, VPC, VENC, VDEC, JPEGD, JPEGE. On a 910 only the cores count. */
static const struct template templates[] = {
    {"vir01", T310P, 1, {1, 1, 1, 0, 1, 2, 1}},
    {"vir02", T310P, 2, {2, 2, 3, 1, 3, 4, 2}},
    {"vir02_1c", T310P, 2, {2, 1, 3, 0, 3, 4, 2}},
    {"vir04", T310P, 4, {4, 4, 6, 2, 6, 8, 4}},
    {"vir04_3c", T310P, 4, {4, 3, 6, 1, 6, 8, 4}},
    {"vir04_3c_ndvpp", T310P, 4, {4, 3}},
    {"vir04_4c_dvpp", T310P, 4, {4, 4, 12, 3, 12, 16, 8}},
    {"vir02", T910, 0, {2}},
    {"vir04", T910, 0, {4}},
    {"vir08", T910, 0, {8}},
    {"vir16", T910, 0, {16}},
    {"vir03_1c_8g", TVIR03, 1, {3, 1, 1, 0, 0, 3, 0}},
    {"vir06_1c_16g", T24_CORES, 2, {6, 1, 2, 0, 0, 7, 1}},
    {"vir12_3c_32g", T24_CORES, 4, {12, 3, 5, 0, 1, 14, 2}},
    {"vir05_1c_16g", T20_CORES_64G, 2, {5, 1, 2, 0, 0, 6, 1}},
    {"vir10_3c_32g", T20_CORES_64G, 4, {10, 3, 4, 0, 1, 12, 2}},
    {"vir05_1c_8g", T20_CORES_32G, 2, {5, 1, 2, 0, 0, 6, 1}},
    {"vir10_3c_16g", T20_CORES_32G, 4, {10, 3, 4, 0, 1, 12, 2}},
    {"vir10_3c_16g_nm", T20_CORES_32G, 4, {10, 3}},
    {"vir10_4c_16g_m", T20_CORES_32G, 4, {10, 4, 9, 0, 2, 24, 4}},
};

static int table_of_910b_board(int64_t board)
{
    switch (board) {
    case 0x13: case 0x30: case 0x31: case 0x39: case 0x3a: case 0x43: case 0x50: case 0x51:
        return T24_CORES;
    case 0x10: case 0x12: case 0x32: case 0x3b: case 0x42: case 0x53:
        return T20_CORES_64G;
    case 0x11: case 0x28: case 0x29: case 0x33: case 0x34: case 0x37:
    case 0x3c: case 0x3d: case 0x40: case 0x41: case 0x52: case 0x54:
        return T20_CORES_32G;
    case 0x38: case 0x3e:
        return state->settings.old_template_names ? T20_CORES_32G : T20_CORES_64G;
    default:
        return 0;
    }
}

bool board_is_known(const struct chip *chip)
{
    return state->settings.new_board || table_of_910b_board(chip->data.board_id);
}

/* The 300T A2 and 300I A2 are PCIe cards, unlike the other 910B boards. */
bool board_is_card(const struct chip *chip)
{
    int64_t board = chip->data.board_id;
    return IS(F910B) && ((board >= 0x10 && board <= 0x13) || board == 0x28 || board == 0x29);
}

static int tables_of(const struct chip *chip)
{
    if (IS(F310P | F910))
        return IS(F310P) ? T310P : T910;
    /* One board id stands for the whole machine. */
    int table = IS(F910B) ? table_of_910b_board(state->chips[0].data.board_id) : 0;
    if (!table)
        table = chip->data.ai_cores >= 24 ? T24_CORES : chip->data.memory_mb > 32768 ? T20_CORES_64G : T20_CORES_32G;
    return table == T24_CORES && state->settings.accepts_vir03 ? table | TVIR03 : table;
}

static const struct template *find(int tables, const char *name)
{
    for (int i = 0; i < COUNT(templates); i++)
        if ((templates[i].tables & tables) && strncmp(templates[i].name, name, 32) == 0)
            return &templates[i];
    return NULL;
}

const struct template *template_accepted(const struct chip *chip, const char *name)
{
    return find(tables_of(chip), name);
}

/* A live vNPU keeps its size even if the driver no longer accepts its name. */
const struct template *template_of(const struct vnpu *vnpu)
{
    return find(IS(F910) ? T910 : ~T910, vnpu->template);
}

void chip_totals(const struct chip *chip, int totals[RESOURCES])
{
    static const int of_310p[RESOURCES] = {0, 7, 12, 3, 12, 16, 8};
    static const int of_20_cores[RESOURCES] = {0, 6, 9, 0, 2, 24, 4};
    static const int of_24_cores[RESOURCES] = {0, 6, 10, 0, 2, 28, 4};
    memcpy(totals, IS(F310P) ? of_310p : chip->data.ai_cores >= 24 ? of_24_cores : of_20_cores, sizeof of_310p);
    totals[CORES] = chip->data.ai_cores;
    totals[CPUS] += chip->sriov; /* SR-IOV turns a data CPU into an AI CPU */
}
