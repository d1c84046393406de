/*
 * The part of libdcmi's ABI that the collection calls.
 *
 * The simulator compiles this file and tools/generate_tables.py turns it into the cffi tables, so it holds
 * plain declarations only. A test holds it to the layouts measured in tests/data/abi.json.
 * The vendor's enums are all 4 bytes wide and are declared as int. Nothing is packed.
 * Every function returns 0 on success.
 */
#ifndef NPUFLEET_DCMI_H
#define NPUFLEET_DCMI_H

struct dcmi_chip_info {
    unsigned char chip_type[32];
    unsigned char chip_name[32];
    unsigned char chip_ver[32];
    unsigned int aicore_cnt;
};

struct dcmi_chip_info_v2 {
    unsigned char chip_type[32];
    unsigned char chip_name[32];
    unsigned char chip_ver[32];
    unsigned int aicore_cnt;
    unsigned char npu_name[32];
};

struct dcmi_board_info {
    unsigned int board_id;
    unsigned int pcb_id;
    unsigned int bom_id;
    unsigned int slot_id;
};

struct dcmi_elabel_info {
    char product_name[256];
    char model[256];
    char manufacturer[256];
    char manufacturer_date[256];
    char serial_number[256];
};

struct dcmi_die_id {
    unsigned int soc_die[5];
};

struct dcmi_pcie_info_all {
    unsigned int venderid;
    unsigned int subvenderid;
    unsigned int deviceid;
    unsigned int subdeviceid;
    int domain;
    unsigned int bdf_busid;
    unsigned int bdf_deviceid;
    unsigned int bdf_funcid;
    unsigned char reserve[32];
};

struct dcmi_hbm_info {
    unsigned long long memory_size;
    unsigned int freq;
    unsigned long long memory_usage;
    int temp;
    unsigned int bandwith_util_rate;
};

struct dcmi_memory_info {
    unsigned long long memory_size;
    unsigned int freq;
    unsigned int utiliza;
};

struct dcmi_get_memory_info_stru {
    unsigned long long memory_size;
    unsigned long long memory_available;
    unsigned int freq;
    unsigned long hugepagesize;
    unsigned long hugepages_total;
    unsigned long hugepages_free;
    unsigned int utiliza;
    unsigned char reserve[60];
};

struct dcmi_ecc_info {
    int enable_flag;
    unsigned int single_bit_error_cnt;
    unsigned int double_bit_error_cnt;
    unsigned int total_single_bit_error_cnt;
    unsigned int total_double_bit_error_cnt;
    unsigned int single_bit_isolated_pages_cnt;
    unsigned int double_bit_isolated_pages_cnt;
};

struct dcmi_proc_mem_info {
    int proc_id;
    unsigned long proc_mem_usage;
};

struct dcmi_ip_addr {
    unsigned char u_addr[16]; /* IPv4 uses the first four bytes */
    int ip_type;
};

struct dcmi_create_vdev_res_stru {
    unsigned int vdev_id;
    unsigned int vfg_id;
    char template_name[32];
    unsigned char reserved[64];
};

struct dcmi_create_vdev_out {
    unsigned int vdev_id;
    unsigned int pcie_bus;
    unsigned int pcie_device;
    unsigned int pcie_func;
    unsigned int vfg_id;
    unsigned char reserved[32];
};

struct dcmi_capability_group_info {
    unsigned int group_id;
    unsigned int state;
    unsigned int extend_attribute;
    unsigned int aicore_number;
    unsigned int aivector_number;
    unsigned int sdma_number;
    unsigned int aicpu_number;
    unsigned int active_sq_number;
    unsigned int aicore_mask[2];
    unsigned int res[6];
};

struct dcmi_base_resource {
    unsigned long long token;
    unsigned long long token_max;
    unsigned long long task_timeout;
    unsigned int vfg_id;
    unsigned char vip_mode;
    unsigned char reserved[31];
};

struct dcmi_computing_resource {
    float aic;
    float aiv;
    unsigned short dsa;
    unsigned short rtsq;
    unsigned short acsq;
    unsigned short cdqm;
    unsigned short c_core;
    unsigned short ffts;
    unsigned short sdma;
    unsigned short pcie_dma;
    unsigned long long memory_size;
    unsigned int event_id;
    unsigned int notify_id;
    unsigned int stream_id;
    unsigned int model_id;
    unsigned short topic_schedule_aicpu;
    unsigned short host_ctrl_cpu;
    unsigned short host_aicpu;
    unsigned short device_aicpu;
    unsigned short topic_ctrl_cpu_slot;
    unsigned int vdev_aicore_utilization;
    unsigned long long vdev_memory_total;
    unsigned long long vdev_memory_free;
    unsigned char reserved[12];
};

struct dcmi_media_resource {
    float jpegd;
    float jpege;
    float vpc;
    float vdec;
    float pngd;
    float venc;
    unsigned char reserved[32];
};

struct dcmi_vdev_query_info {
    char name[16];
    unsigned int status;
    unsigned int is_container_used;
    unsigned int vfid;
    unsigned int vfg_id;
    unsigned long long container_id;
    struct dcmi_base_resource base;
    struct dcmi_computing_resource computing;
    struct dcmi_media_resource media;
};

struct dcmi_vdev_query_stru {
    unsigned int vdev_id;
    struct dcmi_vdev_query_info query_info;
};

struct dcmi_soc_total_resource {
    unsigned int vdev_num;
    unsigned int vdev_id[32];
    unsigned int vfg_num;
    unsigned int vfg_bitmap;
    struct dcmi_base_resource base;
    struct dcmi_computing_resource computing;
    struct dcmi_media_resource media;
};

struct dcmi_soc_free_resource {
    unsigned int vfg_num;
    unsigned int vfg_bitmap;
    struct dcmi_base_resource base;
    struct dcmi_computing_resource computing;
    struct dcmi_media_resource media;
};

struct dcmi_spod_info {
    unsigned int sdid;
    unsigned int super_pod_size;
    unsigned int super_pod_id;
    unsigned int server_index;
    unsigned int chassis_id;
    unsigned int super_pod_type;
    unsigned int reserve[6];
};

/* V1: every family but 950. A chip is a card id and a device id. */
int dcmi_init(void);
int dcmi_get_dcmi_version(char *dcmi_ver, unsigned int len);
int dcmi_get_driver_version(char *driver_ver, unsigned int len);
int dcmi_get_driver_health(unsigned int *health);
int dcmi_get_all_device_count(int *all_device_count);
int dcmi_get_card_list(int *card_num, int *card_list, int list_len);
int dcmi_get_device_num_in_card(int card_id, int *device_num);
int dcmi_get_device_logic_id(int *device_logic_id, int card_id, int device_id);
int dcmi_get_device_phyid_from_logicid(unsigned int logicid, unsigned int *phyid);
int dcmi_get_device_chip_info(int card_id, int device_id, struct dcmi_chip_info *chip_info);
int dcmi_get_device_chip_info_v2(int card_id, int device_id, struct dcmi_chip_info_v2 *chip_info);
int dcmi_get_product_type(int card_id, int device_id, char *product_type_str, int buf_size);
int dcmi_get_device_board_info(int card_id, int device_id, struct dcmi_board_info *board_info);
int dcmi_get_device_elabel_info(int card_id, int device_id, struct dcmi_elabel_info *elabel_info);
int dcmi_get_card_elabel_v2(int card_id, struct dcmi_elabel_info *elabel_info);
int dcmi_get_device_die_v2(int card_id, int device_id, int input_type, struct dcmi_die_id *die_id);
int dcmi_get_device_pcie_info_v2(int card_id, int device_id, struct dcmi_pcie_info_all *pcie_info);
int dcmi_get_device_component_count(int card_id, int device_id, unsigned int *component_count);
int dcmi_get_device_component_list(int card_id, int device_id, int *component_table, unsigned int component_count);
int dcmi_get_device_component_static_version(
    int card_id, int device_id, int component_type, unsigned char *version_str, unsigned int len);
int dcmi_get_mcu_version(int card_id, char *version, int len);
int dcmi_get_device_compatibility(int card_id, int device_id, int *compatibility);
int dcmi_get_device_health(int card_id, int device_id, unsigned int *health);
int dcmi_get_device_errorcode_v2(
    int card_id, int device_id, int *error_count, unsigned int *error_code_list, unsigned int list_len);
int dcmi_get_device_errorcode_string(
    int card_id, int device_id, unsigned int error_code, unsigned char *error_info, int buf_size);
int dcmi_get_device_temperature(int card_id, int device_id, int *temperature);
int dcmi_get_device_power_info(int card_id, int device_id, int *power);
int dcmi_mcu_get_power_info(int card_id, int *power);
int dcmi_get_device_voltage(int card_id, int device_id, unsigned int *voltage);
int dcmi_get_device_frequency(int card_id, int device_id, int input_type, unsigned int *frequency);
int dcmi_get_device_utilization_rate(int card_id, int device_id, int input_type, unsigned int *utilization_rate);
int dcmi_get_device_hbm_info(int card_id, int device_id, struct dcmi_hbm_info *hbm_info);
int dcmi_get_device_memory_info_v2(int card_id, int device_id, struct dcmi_memory_info *memory_info);
int dcmi_get_device_memory_info_v3(int card_id, int device_id, struct dcmi_get_memory_info_stru *memory_info);
int dcmi_get_device_ecc_info(int card_id, int device_id, int input_type, struct dcmi_ecc_info *device_ecc_info);
int dcmi_get_device_resource_info(int card_id, int device_id, struct dcmi_proc_mem_info *proc_info, int *proc_num);
int dcmi_get_npu_work_mode(int card_id, unsigned char *work_mode);
int dcmi_get_device_ip(
    int card_id, int device_id, int input_type, int port_id, struct dcmi_ip_addr *ip, struct dcmi_ip_addr *mask);
int dcmi_get_device_network_health(int card_id, int device_id, int *result);
int dcmi_get_topo_info_by_device_id(int card_id1, int device_id1, int card_id2, int device_id2, int *topo_type);
int dcmi_get_device_share_enable(int card_id, int device_id, int *enable_flag);
int dcmi_set_device_share_enable(int card_id, int device_id, int enable_flag);
int dcmi_get_device_share_config_recover_mode(unsigned int *enable_flag);
int dcmi_set_device_share_config_recover_mode(unsigned int enable_flag);
int dcmi_get_multi_die_policy(int *policy);
int dcmi_set_multi_die_policy(int policy);
int dcmi_get_multi_die_policy_config_recover_mode(unsigned int *enable_flag);
int dcmi_set_multi_die_policy_config_recover_mode(unsigned int enable_flag);
int dcmi_get_device_info(int card_id, int device_id, int main_cmd, unsigned int sub_cmd, void *buf, unsigned int *size);
int dcmi_create_vdevice(
    int card_id, int device_id, struct dcmi_create_vdev_res_stru *vdev, struct dcmi_create_vdev_out *out);
int dcmi_set_destroy_vdevice(int card_id, int device_id, unsigned int vdevid);
int dcmi_get_vdevice_mode(int *mode);
int dcmi_set_vnpu_config_recover_mode(unsigned int mode);
int dcmi_get_vnpu_config_recover_mode(unsigned int *mode);
int dcmi_create_capability_group(int card_id, int device_id, int ts_id, struct dcmi_capability_group_info *group_info);
int dcmi_delete_capability_group(int card_id, int device_id, int ts_id, int group_id);
int dcmi_get_capability_group_info(
    int card_id, int device_id, int ts_id, int group_id, struct dcmi_capability_group_info *group_info, int group_count);
int dcmi_get_capability_group_aicore_usage(int card_id, int device_id, int group_id, int *rate);

/* V2: 950 only. A chip is a logic id. Older libraries lack all of these. */
int dcmiv2_init(void);
int dcmiv2_get_dcmi_version(char *dcmi_ver, unsigned int len);
int dcmiv2_get_driver_version(char *driver_ver, unsigned int len);
int dcmiv2_get_driver_health(unsigned int *health);
int dcmiv2_get_all_device_count(int *all_device_count);
int dcmiv2_get_device_list(int *device_list, int *device_cnt, int list_len);
int dcmiv2_get_chip_phy_id_by_dev_id(int dev_id, unsigned int *phyid);
int dcmiv2_get_device_chip_info(int dev_id, struct dcmi_chip_info_v2 *chip_info);
int dcmiv2_get_device_board_info(int dev_id, struct dcmi_board_info *board_info);
int dcmiv2_get_device_elabel_info(int dev_id, struct dcmi_elabel_info *elabel_info);
int dcmiv2_get_device_die_id(int dev_id, int input_type, struct dcmi_die_id *die_id);
int dcmiv2_get_device_pcie_info(int dev_id, struct dcmi_pcie_info_all *pcie_info);
int dcmiv2_get_device_component_cnt(int dev_id, unsigned int *component_count);
int dcmiv2_get_device_component_list(int dev_id, int *component_table, unsigned int component_count);
int dcmiv2_get_device_component_static_version(
    int dev_id, int component_type, unsigned char *version_str, unsigned int len);
int dcmiv2_get_device_compatibility(int dev_id, int *compatibility);
int dcmiv2_get_device_health(int dev_id, unsigned int *health);
int dcmiv2_get_device_error_code_list(
    int dev_id, int *error_count, unsigned int *error_code_list, unsigned int list_len);
int dcmiv2_get_device_error_info(int dev_id, unsigned int error_code, unsigned char *error_info, int buf_size);
int dcmiv2_get_device_temperature(int dev_id, int *temperature);
int dcmiv2_get_device_power_info(int dev_id, int *power_info);
int dcmiv2_get_device_voltage(int dev_id, unsigned int *voltage);
int dcmiv2_get_device_frequency(int dev_id, int input_type, unsigned int *frequency);
int dcmiv2_get_device_utilization_rate(int dev_id, int input_type, unsigned int *utilization_rate);
int dcmiv2_get_device_hbm_info(int dev_id, struct dcmi_hbm_info *hbm_info);
int dcmiv2_get_device_ecc_info(int dev_id, int input_type, struct dcmi_ecc_info *device_ecc_info);
int dcmiv2_get_device_proc_mem_info(int dev_id, struct dcmi_proc_mem_info *proc_info, int *proc_num);
int dcmiv2_get_device_network_health(int dev_id, int *result);
int dcmiv2_get_topo_info_by_device_id(int dev_id1, int dev_id2, int *topo_type);
int dcmiv2_get_device_share_enable(int dev_id, unsigned int *enable_flag);
int dcmiv2_set_device_share_enable(int dev_id, unsigned int enable_flag);
int dcmiv2_get_device_share_config_recover_mode(unsigned int *enable_flag);
int dcmiv2_set_device_share_config_recover_mode(unsigned int enable_flag);
int dcmiv2_get_device_info(int dev_id, int main_cmd, unsigned int sub_cmd, void *buf, unsigned int *size);

#endif
