/*
 * A node's state: one file, mapped by every process and guarded by flock.
 *
 * npusim/state.py builds its view from this text, so members are int64_t, char arrays or the structs above them,
 * and those of `settings` and `chip_data` are the keys of a machine file.
 * A record is committed by the one store that marks it live, so a kill never leaves half of one.
 */
#ifndef NPUSIM_STATE_H
#define NPUSIM_STATE_H

#include <stdint.h>

#define UNSUPPORTED INT64_MIN /* null in a machine file */
#define MAX_CHIPS 64
#define MAX_VNPUS 16
#define MAX_GROUPS 4
#define MAX_HOLDERS 512
#define MAX_FAULTS 16
#define MAX_ERROR_TEXTS 32

struct settings {
    char driver_version[64];
    char dcmi_version[16];
    char caller[24];
    int64_t driver_health;
    int64_t init_code;
    int64_t vdevice_mode;
    int64_t smp;
    int64_t multi_die_policy;
    int64_t readonly_etc;
    int64_t full_etc;
    int64_t kernel_files;
    int64_t chatter;
    int64_t old_template_names;
    int64_t a3_vnpus;
    int64_t a3_destroy_edits_file;
    int64_t accepts_vir03;
    int64_t new_board;
    int64_t replay_duplicates;
    int64_t remainder_reads_255;
    int64_t call_ms;
    int64_t sriov_ms;
    int64_t mcu_ms;
    int64_t init_mcu_queries;
    int64_t init_starts_programs;
    int64_t lock_wait_ms;
};

struct chip_data {
    int64_t phy_id;
    int64_t logic_id;
    int64_t card_id;
    int64_t board_id;
    char state[8];
    char pci_address[16];
    int64_t pci_device;
    int64_t pci_subsystem;
    int64_t numa_node;
    char cpu_list[128];
    char chip_type[32];
    char chip_name[32];
    char chip_version[32];
    char npu_name[32];
    char product_type[32];
    char product_name[64];
    char product_model[64];
    char manufacturer[64];
    char serial[64];
    int64_t die_id[5];
    char firmware_version[64];
    char mcu_version[16];
    int64_t compatibility;
    int64_t ai_cores;
    int64_t memory_mb;
    int64_t memory_used_mb;
    int64_t ddr_mb;
    int64_t health;
    int64_t error_codes[128];
    int64_t temperature;
    int64_t hbm_temperature;
    int64_t power;
    int64_t card_power;
    int64_t voltage;
    int64_t freq_ddr;
    int64_t freq_control_cpu;
    int64_t freq_hbm;
    int64_t freq_ai_core;
    int64_t freq_ai_core_rated;
    int64_t freq_vector;
    int64_t util_ddr;
    int64_t util_ai_core;
    int64_t util_ai_cpu;
    int64_t util_control_cpu;
    int64_t util_ddr_bandwidth;
    int64_t util_hbm;
    int64_t util_hbm_bandwidth;
    int64_t util_vector;
    int64_t util_npu;
    int64_t util_cube;
    int64_t ecc_enabled;
    int64_t ecc_single_bit;
    int64_t ecc_double_bit;
    int64_t ecc_total_single_bit;
    int64_t ecc_total_double_bit;
    int64_t ecc_single_bit_pages;
    int64_t ecc_double_bit_pages;
    char ip[16];
    char netmask[16];
    int64_t network_health;
    int64_t sdid;
    int64_t super_pod_id;
    int64_t super_pod_size;
    int64_t server_index;
    int64_t chassis_id;
    int64_t device_share;
    int64_t vm_split;
};

struct vnpu {
    int64_t serial; /* 0: the slot is free */
    int64_t vgroup;
    char template[32];
};

struct group {
    int64_t live;
    int64_t ai_cores;
    int64_t is_default;
};

struct chip {
    struct chip_data data;
    int64_t sriov;
    struct vnpu vnpus[MAX_VNPUS];
    struct group groups[MAX_GROUPS];
};

/* A process that the driver knows about, and the signs it leaves. */
struct holder {
    int64_t pid; /* 0: the slot is free */
    int64_t phy_id; /* -1: it holds nothing */
    int64_t device;
    char kind[16];
    int64_t flag; /* is_container_used */
    int64_t claim; /* an unprivileged block in /proc/uda/namespace_node */
    int64_t privileged; /* a block that lists every chip */
    int64_t context; /* a folder in /proc/trs_core/proc */
    int64_t listed; /* in the chip's process list */
    int64_t exited;
    int64_t orphaned; /* its context has outlived it */
    int64_t inits; /* initialisations since it exited */
    int64_t memory_bytes;
};

struct fault {
    char function[64];
    char mode[16];
    int64_t code;
    int64_t nth; /* 0: every call */
    int64_t seen;
    int64_t phy_id; /* -1: any call */
    char then[4096];
};

struct error_text {
    int64_t code;
    char text[256];
};

struct state {
    char family[8];
    struct settings settings;
    int64_t chip_count;
    int64_t holder_count; /* slots ever used */
    int64_t fault_count;
    int64_t last_serial;
    int64_t last_pid;
    struct chip chips[MAX_CHIPS];
    struct holder holders[MAX_HOLDERS];
    struct fault faults[MAX_FAULTS];
    struct error_text error_texts[MAX_ERROR_TEXTS];
};

#endif
