/* Chip sharing and an A3's die policy, with the files in which libdcmi saves them. */
#include <stdlib.h>
#include <unistd.h>

#include "sim.h"

#define MALFORMED 10
#define SAME_SETTING 40 /* lines that agree this far replace each other, even if the chip's id comes later */

const struct switch_file share_file = {"/etc/device_share.cfg", "device-share", F310P | F910B | FA3 | F950};
const struct switch_file policy_file = {"/etc/multi_die_policy.cfg", "multi-die-policy", FA3};

struct text {
    char *all;
    const char *mode, *body, *end;
    bool enabled;
};

/* Starts a missing or empty file afresh, with recovery off. */
static int open_text(const struct switch_file *file, struct text *text)
{
    char mode[64], start[64], end[64], fresh[256];
    sprintf(mode, "%s-recover:", file->word);
    sprintf(start, "[%s-config start]\n", file->word);
    sprintf(end, "[%s-config end]\n", file->word);
    *text = (struct text){.all = read_text(file->path)};
    if (!text->all || !*text->all) {
        free(text->all);
        sprintf(fresh, "%sdisable\n%s%s", mode, start, end);
        write_text(file->path, fresh, false);
        if (!(text->all = read_text(file->path)))
            return FILE_FAILED;
    }
    if (!(text->mode = find_line(text->all, mode)))
        return MALFORMED;
    text->enabled = strncmp(text->mode + strlen(mode), "enable", strlen("enable")) == 0;
    const char *first = find_line(text->all, start);
    if (first && (text->end = find_line(first, end)))
        text->body = next_line(first);
    return 0;
}

static int close_text(const struct switch_file *file, struct text *text, char *changed, int code)
{
    if (changed && !write_text(file->path, changed, !CALLER(PRIVILEGED)))
        code = FILE_FAILED;
    free(changed);
    free(text->all);
    return code;
}

/* The first line of the same setting is replaced, unless it is identical: then the new one goes after it. */
static int save_line(const struct switch_file *file, const char *entry)
{
    struct text text;
    char *changed;
    int code = open_text(file, &text);
    if (code || !text.enabled || !text.body)
        return close_text(file, &text, NULL, code);
    size_t length = strlen(entry), setting = length - 4 < SAME_SETTING ? length - 4 : SAME_SETTING;
    const char *line = text.body;
    while (line < text.end && (strncmp(line, entry, setting) || !strncmp(line, entry, length)))
        line = next_line(line);
    const char *rest = line < text.end ? next_line(line) : line;
    if (asprintf(&changed, "%.*s%s%s", (int)(line - text.all), text.all, entry, rest) < 0)
        return close_text(file, &text, NULL, INNER);
    return close_text(file, &text, changed, 0);
}

static int recovery_admits(const struct switch_file *file)
{
    return !IS(file->families) ? NOT_SUPPORTED : CALLER(ROOT | PRIVILEGED) ? 0 : NOT_PERMITTED;
}

/* Unlike the getter for vNPUs, this one creates no file. */
int get_switch_recovery(const struct switch_file *file, unsigned *enable)
{
    char path[PATH_MAX];
    struct text text;
    int code = recovery_admits(file);
    if (code || !enable)
        return code ? code : INVALID;
    if (access(node_path(path, file->path), F_OK))
        return give(enable, false);
    code = open_text(file, &text);
    return close_text(file, &text, NULL, code ? code : give(enable, text.enabled));
}

/* Switching off erases every line; switching on saves nothing. */
int set_switch_recovery(const struct switch_file *file, unsigned enable)
{
    struct text text;
    int code = recovery_admits(file);
    if (code || enable > 1)
        return code ? code : INVALID;
    if ((code = open_text(file, &text)))
        return close_text(file, &text, NULL, code);
    char *changed = calloc(1, strlen(text.all) + sizeof "disable\n"), *out = changed;
    for (const char *line = text.all; *line; line = next_line(line)) {
        if (line == text.mode)
            out += sprintf(out, "%s-recover:%s\n", file->word, enable ? "enable" : "disable");
        else if (enable || !text.body || line < text.body || line >= text.end)
            out = mempcpy(out, line, next_line(line) - line);
    }
    return close_text(file, &text, changed, 0);
}

static int share_chip(struct chip *chip, int card, int device, unsigned enable)
{
    char entry[96];
    if (chip->data.device_share == UNSUPPORTED)
        return NOT_SUPPORTED;
    if (chip->data.device_share != enable && holders_claim(chip))
        return CHIP_BUSY;
    chip->data.device_share = enable;
    if (IS(F950))
        sprintf(entry, "npu-smi set -t device-share -i %d -d %u\n", (int)chip->data.logic_id, enable);
    else
        sprintf(entry, "npu-smi set -t device-share -i %d -c %d -d %u\n", card, device, enable);
    if (IS(share_file.families))
        save_line(&share_file, entry); /* a failure is only logged */
    return 0;
}

/* On an A3 it sets each die of the card in turn, and stops at the first that fails. */
int set_device_share(struct target t, unsigned enable)
{
    if (!CALLER(ROOT | PRIVILEGED))
        return NOT_PERMITTED;
    if (enable > 1 || t.code)
        return enable > 1 ? INVALID : t.code;
    if (!IS(FA3))
        return share_chip(t.chip, t.card, t.device, enable);
    const struct card *card = find_card(t.card);
    int code = 0;
    for (int device = 0; device < card->count && !code; device++)
        code = share_chip(card->chips[device], t.card, device, enable);
    return code;
}

int set_die_policy(unsigned policy)
{
    char entry[64];
    unsigned saving;
    if (!CALLER(ROOT | PRIVILEGED))
        return NOT_PERMITTED;
    if (!IS(FA3) || policy > 1)
        return IS(FA3) ? INVALID : NOT_SUPPORTED;
    state->settings.multi_die_policy = policy;
    int code = get_switch_recovery(&policy_file, &saving);
    sprintf(entry, "npu-smi set -t multi-die-policy -d %u\n", policy);
    return code || !saving ? code : save_line(&policy_file, entry);
}
