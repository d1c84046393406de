/* The vNPU commands of npu-smi, over the public libdcmi calls. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dcmi.h"

#define AUTOMATIC 0xFFFFFFFFu
#define VNPU_MANAGEMENT 52
#define QUERY(subcommand, out)                                                                                         \
    dcmi_get_device_info(card, chip, VNPU_MANAGEMENT, subcommand, &(out), &(unsigned){sizeof(out)})

static int card = -1, chip = -1;

static int usage(void)
{
    fputs("usage: npu-smi info -t info-vnpu -i CARD -c CHIP\n"
          "       npu-smi set -t create-vnpu -i CARD -c CHIP -f TEMPLATE [-v ID] [-g VGROUP]\n"
          "       npu-smi set -t destroy-vnpu -i CARD -c CHIP -v ID\n",
          stderr);
    exit(2);
}

static unsigned number(const char *text)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    return *text && !*end && value <= AUTOMATIC ? value : (unsigned)usage();
}

static int show(void)
{
    struct dcmi_soc_total_resource total;
    struct dcmi_soc_free_resource left;
    int code;
    if ((code = QUERY(1, total)) || (code = QUERY(2, left)))
        return code;
    printf("AI cores free/total: %.0f/%.0f\n", left.computing.aic, total.computing.aic);
    printf("Total number of vnpu: %u\n", total.vdev_num);
    printf("| Vnpu ID | Vgroup ID | Container ID | Status | Template Name    |\n");
    for (unsigned i = 0; i < total.vdev_num; i++) {
        struct dcmi_vdev_query_stru vnpu = {.vdev_id = total.vdev_id[i]};
        const struct dcmi_vdev_query_info *info = &vnpu.query_info;
        if ((code = QUERY(0, vnpu)))
            return code;
        printf("| %-7u | %-9d | %012llx | %-6u | %-16s |\n", vnpu.vdev_id, (int)info->base.vfg_id, info->container_id,
               info->is_container_used, info->name);
    }
    return 0;
}

static int create(struct dcmi_create_vdev_res_stru *request)
{
    struct dcmi_create_vdev_out out;
    int code = dcmi_create_vdevice(card, chip, request, &out);
    if (!code)
        printf("Status : OK\nMessage : Created vnpu %u\n", out.vdev_id);
    return code;
}

static int destroy(unsigned id)
{
    int code = dcmi_set_destroy_vdevice(card, chip, id);
    if (!code)
        printf("Status : OK\nMessage : Destroyed vnpu %u\n", id);
    return code;
}

int main(int argc, char **argv)
{
    struct dcmi_create_vdev_res_stru request = {.vdev_id = AUTOMATIC, .vfg_id = AUTOMATIC};
    const char *type = "";
    for (int option; (option = getopt(argc, argv, "t:i:c:f:v:g:")) != -1;) {
        switch (option) {
        case 't': type = optarg; break;
        case 'i': card = number(optarg); break;
        case 'c': chip = number(optarg); break;
        case 'f': snprintf(request.template_name, sizeof request.template_name, "%s", optarg); break;
        case 'v': request.vdev_id = number(optarg); break;
        case 'g': request.vfg_id = number(optarg); break;
        default: usage();
        }
    }
    if (optind != argc - 1 || card < 0 || chip < 0)
        usage();
    int setting = !strcmp(argv[optind], "set");
    int showing = !strcmp(argv[optind], "info") && !strcmp(type, "info-vnpu");
    int creating = setting && !strcmp(type, "create-vnpu") && *request.template_name;
    int destroying = setting && !strcmp(type, "destroy-vnpu") && request.vdev_id != AUTOMATIC;
    if (!showing && !creating && !destroying)
        usage();

    int code = dcmi_init();
    if (!code)
        code = showing ? show() : creating ? create(&request) : destroy(request.vdev_id);
    if (code)
        fprintf(stderr, "Status : Fail\nMessage : %s failed with code %d\n", type, code);
    return code != 0;
}
