#include "agent/meter/self_check.h"

#include "common/base/text.h"
#include "common/base/units.h"

/* Sound counters and their power readings differ by a tenth or less. */
#define LEAST_SHARE_OF_EACH_OTHER 0.75

/* A device overshoots its limit, but not by this much for long. */
#define MOST_OF_LIMIT 1.5

/* A GPU's power reading can be the mean of the last second. */
#define WINDOW_FOR_POWER (2 * SECOND)
#define WINDOW_FOR_LIMIT SECOND

void self_check_init(struct self_check *check, const struct sensor *sensor)
{
    *check = (struct self_check){.sensor = sensor, .reported_w = NAN};
    if (sensor->quantity != QUANTITY_ENERGY || sensor->domain == DOMAIN_DETAIL)
        return;
    const bool has_counter = sensor->joules_per_count > 0, has_limit = sensor->limit_w > 0;
    const bool applies[SELF_COMPARISONS] = {[COUNTER_BELOW_POWER] = has_counter && sensor->gives_power,
                                            [POWER_BELOW_COUNTER] = has_counter && sensor->gives_power,
                                            [COUNTER_ABOVE_LIMIT] = has_counter && has_limit,
                                            [POWER_ABOVE_LIMIT] = sensor->gives_power && has_limit};
    /* An A100's power reading covers a quarter of each tick. Under a loop of about one tick it swings slowly around the
     * truth, whereas a wrong counter is wrong by a steady factor. */
    for (enum self_comparison kind = 0; kind < SELF_COMPARISONS; kind++)
        check->comparisons[kind] = (struct energy_check){
            .needs_one_ratio = kind < COUNTER_ABOVE_LIMIT,
            .least_share = kind < COUNTER_ABOVE_LIMIT ? LEAST_SHARE_OF_EACH_OTHER : 1 / MOST_OF_LIMIT,
            .slack_j = sensor->joules_per_count,
            .window = applies[kind] ? TRIAL_WINDOW : 0};
}

/* A first look can miss a fault, so a comparison keeps its short windows until one of them has passed. */
static void lengthen_windows(struct self_check *check)
{
    for (enum self_comparison kind = 0; check->has_begun && kind < SELF_COMPARISONS; kind++) {
        struct energy_check *comparison = &check->comparisons[kind];
        if (comparison->window == TRIAL_WINDOW && comparison->has_passed)
            energy_check_restart(comparison, kind < COUNTER_ABOVE_LIMIT ? WINDOW_FOR_POWER : WINDOW_FOR_LIMIT);
    }
}

void self_check_begin(struct self_check *check)
{
    /* A loop that keeps step with the meter's tick makes instant readings differ from the mean by any amount. */
    for (enum self_comparison kind = 0; check->sensor->instant_power && kind < COUNTER_ABOVE_LIMIT; kind++)
        energy_check_restart(&check->comparisons[kind], 0);
    check->shortfall_j = 0;
    check->has_begun = true;
}

void self_check_add_count(struct self_check *check, int64_t length, double counter_j, double power_j)
{
    const double limit_j = check->sensor->limit_w * to_seconds(length);
    lengthen_windows(check);
    energy_check_add(&check->comparisons[COUNTER_ABOVE_LIMIT], length, limit_j, counter_j);
    /* A value above the limit is no evidence against the other. */
    if (isnan(power_j) || (limit_j > 0 && power_j > MOST_OF_LIMIT * limit_j))
        return;
    energy_check_add(&check->comparisons[COUNTER_BELOW_POWER], length, counter_j, power_j);
    energy_check_add(&check->comparisons[POWER_BELOW_COUNTER], length, power_j, counter_j);
    check->shortfall_j += power_j - counter_j;
}

void self_check_add_power(struct self_check *check, int64_t time, double watts)
{
    /* One reading must not fill a window alone. */
    const int64_t length = check->power_time ? min_i64(time - check->power_time, TRIAL_WINDOW / 2) : 0;
    lengthen_windows(check);
    check->power_time = time;
    check->reported_w = watts;
    energy_check_add(&check->comparisons[POWER_ABOVE_LIMIT], length, check->sensor->limit_w * to_seconds(length),
                     watts * to_seconds(length));
}

bool self_check_doubts(struct self_check *check, double counter_w, int64_t length)
{
    const double limit_w = check->sensor->limit_w, reported_w = check->reported_w;
    const double lows[SELF_COMPARISONS] = {counter_w, reported_w, limit_w, limit_w},
                 highs[SELF_COMPARISONS] = {reported_w, counter_w, counter_w, reported_w};
    bool has_doubt = false;
    for (enum self_comparison kind = 0; kind < SELF_COMPARISONS; kind++)
        has_doubt |= energy_check_look(&check->comparisons[kind], lows[kind], highs[kind], length);
    /* Once the counter or the power readings are ignored, only the other can still be judged, against the limit. */
    const bool is_settled = self_check_trust(check) != TRUST_ALL &&
                            !energy_check_is_undecided(&check->comparisons[COUNTER_ABOVE_LIMIT]) &&
                            !energy_check_is_undecided(&check->comparisons[POWER_ABOVE_LIMIT]);
    return has_doubt && !is_settled;
}

bool self_check_believes_counter(const struct self_check *check)
{
    return check->sensor->joules_per_count > 0 && !check->comparisons[COUNTER_BELOW_POWER].has_failed &&
           !check->comparisons[COUNTER_ABOVE_LIMIT].has_failed;
}

bool self_check_believes_power(const struct self_check *check)
{
    return check->sensor->gives_power && !check->comparisons[POWER_ABOVE_LIMIT].has_failed;
}

enum trust self_check_trust(const struct self_check *check)
{
    bool has_failed = false;
    for (enum self_comparison kind = 0; kind < SELF_COMPARISONS; kind++)
        has_failed |= check->comparisons[kind].has_failed;
    if (!has_failed)
        return TRUST_ALL;
    if (self_check_believes_counter(check))
        return TRUST_COUNTER;
    return self_check_believes_power(check) ? TRUST_POWER : TRUST_NOTHING;
}

void self_check_describe(const struct self_check *check, char *text, size_t size)
{
    static const char *const remedies[] = {[TRUST_COUNTER] = "its counter is used",
                                           [TRUST_POWER] = "its power readings are used",
                                           [TRUST_NOTHING] = "it is not used"};
    const char *remedy = remedies[self_check_trust(check)];
    const struct energy_check *all = check->comparisons;
    const struct energy_check *limit =
        &all[all[COUNTER_ABOVE_LIMIT].has_failed ? COUNTER_ABOVE_LIMIT : POWER_ABOVE_LIMIT];
    const bool is_low = all[COUNTER_BELOW_POWER].has_failed;
    const struct energy_check *pair = &all[is_low ? COUNTER_BELOW_POWER : POWER_BELOW_COUNTER];
    if (limit->has_failed)
        text_format(text, size, "%s %s, but its limit is %s, so %s",
                    limit == &all[COUNTER_ABOVE_LIMIT] ? "counts" : "reports", show_watts(limit->high_w).text,
                    show_watts(limit->low_w).text, remedy);
    else
        text_format(text, size, "counts %s, but its own power readings say %s%s %s",
                    show_watts(is_low ? pair->low_w : pair->high_w).text,
                    show_watts(is_low ? pair->high_w : pair->low_w).text, is_low ? ", so" : ", and", remedy);
}
