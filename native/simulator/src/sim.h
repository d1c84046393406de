/* What the simulator's files share. Unless noted, a function runs with the state lock held and returns a DCMI code. */
#ifndef NPUSIM_SIM_H
#define NPUSIM_SIM_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "dcmi.h"
#include "state.h"

enum {
    INVALID = -8001,
    NOT_PERMITTED = -8002,
    INNER = -8005,
    BAD_DEVICE_ID = -8007,
    NO_DEVICE = -8008,
    IOCTL_FAILED = -8009,
    SEND_FAILED = -8010,
    NOT_READY = -8012,
    CHIP_BUSY = -8013,
    FILE_FAILED = -8014,
    OCCUPIED = -8020,
    NOT_CONFIGURED = -8023,
    NOT_SUPPORTED = -8255,
};

#define AUTOMATIC 0xFFFFFFFFu
#define ALL_VNPUS 65535u
#define DRIVER_FOLDER "/usr/local/Ascend/driver/lib64/driver"
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define SAME(a, b) (strcmp(a, b) == 0)

/* Bits, so that a set of families or callers is one mask. */
enum family { F310 = 1, F310B = 2, F310P = 4, F910 = 8, F910B = 16, FA3 = 32, F950 = 64 };
enum caller { ROOT = 1, USER = 2, VM = 4, PRIVILEGED = 8, CONTAINER = 16 };

/* node.c: the folder, its state and its locks. */
extern struct state *state;
extern bool state_readonly;
bool node_attach(const char *root);
void node_detach(void);
const char *node_path(char path[PATH_MAX], const char *relative);
void node_lock(void);
void node_unlock(void);
void node_sleep(int64_t ms);
void node_occupy(int unit, int64_t ms);

/* session.c: what init found, and the chip that a call's ids name. */
struct card {
    int id;
    int count;
    struct chip *chips[16];
};

struct session {
    bool ready;
    bool replaying;
    enum family family; /* 0 before a good init and after a refused one */
    enum caller caller;
    int card_count;
    struct card cards[MAX_CHIPS];
};

struct target {
    int code;
    struct chip *chip; /* for an MCU, the first chip of its card */
    bool mcu;
    int card, device;
};

extern struct session session;
#define IS(families) ((session.family & (families)) != 0)
#define CALLER(callers) ((session.caller & (callers)) != 0)
#define HAS_MCU IS(F310 | F310P | F910B | FA3)
#define NO_TARGET ((struct target){0})
int chips_on_bus(void);
void session_open(enum caller caller);
int session_init(bool v2);
int session_cards(int *count, int *ids, int room);
int session_chips_in_card(int card, int *count);
int session_devices(int *ids, int *count, int room);
struct target target_v1(int card, int device);
struct card *find_card(int id);
struct target target_v2(int logic_id);
struct target target_by_logic_id(int logic_id);
struct target target_by_phy_id(int phy_id);
void ask_mcu(const struct chip *chip, int queries);

/* call.c: the log and the faults around every exported function. `types` has i, u or s for each argument. */
struct call {
    int result;
    bool fail_after, crash_after, hang_after;
    int code;
};

bool call_enter(struct call *call, const char *function, const struct chip *chip, const char *types, ...);
int call_leave(struct call *call);

/* The body of an exported function; `body` may use the target as `t`. */
#define CALL(where, body, ...)                                                                                         \
    const struct target t = (where);                                                                                   \
    struct call call = {0};                                                                                            \
    if (call_enter(&call, __func__, t.chip, __VA_ARGS__))                                                              \
        call.result = (body);                                                                                          \
    return call_leave(&call)

/* The same for a getter that needs a good target and somewhere to write. */
#define GET(where, out, body, ...) CALL(where, !(out) ? INVALID : t.code ? t.code : (body), __VA_ARGS__)

/* templates.c */
enum resource { CORES, CPUS, VPC, VENC, VDEC, JPEGD, JPEGE, RESOURCES };

struct template {
    const char *name;
    int tables;
    int eighths; /* of the chip's memory */
    int needs[RESOURCES];
};

bool board_is_known(const struct chip *chip);
bool board_is_card(const struct chip *chip);
const struct template *template_accepted(const struct chip *chip, const char *name);
const struct template *template_of(const struct vnpu *vnpu);
void chip_totals(const struct chip *chip, int totals[RESOURCES]);

/* allocator.c */
int first_vnpu_id(const struct chip *chip);
int vnpu_count(const struct chip *chip);
struct vnpu *vnpu_by_id(struct chip *chip, unsigned id);
void chip_free(const struct chip *chip, int free[RESOURCES]);
int allocate(const struct chip *chip, const struct template *template, unsigned *id, unsigned *vgroup);

/* boot_file.c: each call drops the state lock while it works. */
int boot_file_mode(bool *enabled);
int boot_file_set_mode(bool enabled);
int boot_file_add(struct target t, const char *template, unsigned id, unsigned vgroup);
int boot_file_remove(const struct chip *chip, unsigned id);

/* holders.c */
bool holders_flag(unsigned id);
bool holders_compute_on(const struct chip *chip);
bool holders_claim(const struct chip *chip);
void holders_drop_exited(unsigned id);
void holders_drop_orphans(unsigned id);
void holders_age(void);
void holders_publish(void);
int holders_list(const struct chip *chip, struct dcmi_proc_mem_info *list, int *count);

/* vnpus.c */
int kernel_admits(const struct chip *chip);
int vnpu_create(struct target t, const struct dcmi_create_vdev_res_stru *request, struct dcmi_create_vdev_out *out);
int vnpu_destroy(struct target t, unsigned id);

/* listing.c */
int device_info(struct target t, int command, unsigned subcommand, void *buffer, const unsigned *size);

/* switches.c */
int get_vdevice_mode(int *mode);
int get_work_mode(unsigned char *mode);
int get_recover_mode(unsigned *mode);
int set_recover_mode(unsigned mode);

/* sharing.c */
struct switch_file {
    const char *path, *word;
    int families;
};

extern const struct switch_file share_file, policy_file;
int get_switch_recovery(const struct switch_file *file, unsigned *enable);
int set_switch_recovery(const struct switch_file *file, unsigned enable);
int set_device_share(struct target t, unsigned enable);
int set_die_policy(unsigned policy);

/* text.c: the library's files in /etc. */
const char *next_line(const char *line);
const char *find_line(const char *line, const char *prefix);
char *read_text(const char *name);
bool write_text(const char *name, const char *text, bool backup);

/* groups.c */
int group_create(struct target t, int ts, const struct dcmi_capability_group_info *info);
int group_delete(struct target t, int ts, int id);
int group_info(struct target t, int ts, int id, struct dcmi_capability_group_info *info, int room);
int group_usage(struct target t, int id, int *rate);

/* identity.c */
struct address {
    unsigned domain, bus, device, function;
};

struct address pci_address(const struct chip *chip);
int give_text(void *out, long room, long least, const char *text);
int chip_info(struct target t, void *out, size_t size);
int product_type(struct target t, char *out, int room);
int board_info(struct target t, struct dcmi_board_info *out);
int elabel(const struct chip *chip, struct dcmi_elabel_info *out);
int die_id(const struct chip *chip, int type, struct dcmi_die_id *out);
int pcie_info(const struct chip *chip, struct dcmi_pcie_info_all *out);

/* firmware.c */
int component_count(unsigned *count);
int component_list(int *list, unsigned room);
int component_version(const struct chip *chip, int component, unsigned char *out, unsigned room);
int mcu_version(const struct chip *chip, char *out, int room);
int compatibility(const struct chip *chip, int *out);

/* sensors.c */
int give(void *out, int64_t value);
int error_codes(const struct chip *chip, int *count, unsigned *list, unsigned room);
int error_text(unsigned code, unsigned char *out, int room);
int card_power(const struct chip *chip, int *out);
int frequency(const struct chip *chip, int type, unsigned *out);
int utilization(const struct chip *chip, int type, unsigned *out);
int hbm_info(const struct chip *chip, struct dcmi_hbm_info *out);
int ddr_info(const struct chip *chip, struct dcmi_get_memory_info_stru *out);
int ddr_info_v2(const struct chip *chip, struct dcmi_memory_info *out);
int ecc_info(const struct chip *chip, int type, struct dcmi_ecc_info *out);

/* network.c */
int device_ip(const struct chip *chip, int port_type, int port, struct dcmi_ip_addr *ip, struct dcmi_ip_addr *mask);
int topology(const struct chip *chip, struct target other, int *out);
int super_pod(const struct chip *chip, struct dcmi_spod_info *out, unsigned size);

#endif
