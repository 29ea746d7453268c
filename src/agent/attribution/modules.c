#include "agent/attribution/modules.h"

#include "common/base/text.h"

#include <sys/stat.h>

void modules_describe(struct samples *samples)
{
    for (struct module *module = samples->modules + 1; module < samples->modules + MAX_MODULES && module->key;
         module++) {
        struct stat file;
        if (module->stage != MODULE_NAMED)
            continue;
        module->size = stat(module->path, &file) == 0 ? file.st_size : -1;
        module->modified = module->size < 0 ? 0 : file.st_mtime;
        module->stage = MODULE_DESCRIBED;
    }
}

void modules_list(const struct samples *samples, struct table_sums *sums)
{
    for (const struct module *module = samples->modules; module < samples->modules + MAX_MODULES; module++) {
        if (module->key == 0 && module > samples->modules)
            break;
        const bool is_known = module->stage == MODULE_DESCRIBED || module == samples->modules;
        struct module_row row = {
            .key = module->key, .size = is_known ? module->size : -1, .modified = is_known ? module->modified : 0};
        text_format(row.path, sizeof row.path, "%.*s", MODULE_PATH_SIZE - 1, module->path);
        row_sums_add(&sums->modules, &row);
    }
}
