/* How the fit fares on each family of simulated loops, in short and long runs, with the meter's delay known and not.
 *
 *     fit_families [SEEDS [PART_OF_A_NAME [SECONDS]]]
 */
#include "../tests/unit/loop_families.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const int seeds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 40;
    const double lengths_s[] = {argc > 3 ? strtod(argv[3], NULL) : 30, 300};
    puts("Percent: the worst phase's error / intervals that hold / the median half-width, and the widest / unresolved "
         "/\n"
         "runs that doubt the given delay. Then seconds for a fit. Each length has the delay known, and then unknown.");
    for (const struct loop *family = loop_families; family->name && seeds > 0; family++) {
        if (argc > 2 && !strstr(family->name, argv[2]))
            continue;
        printf("%-26s", family->name);
        for (int cell = 0; cell < (argc > 3 ? 2 : 4); cell++) {
            const struct loop loop = loop_family(family->name, lengths_s[cell / 2], cell % 2 == 0);
            const struct score score = loop_score(&loop, seeds);
            printf(" | %5.1f %3.0f %5.1f %3.0f %3.0f %3.0f %4.2f", 100 * score.worst_error, 100 * score.held,
                   100 * score.half_width, 100 * score.widest_half_width, 100 * score.unresolved, 100 * score.doubted,
                   score.fit_s);
        }
        puts("");
        (void)fflush(stdout);
    }
    return EXIT_SUCCESS;
}
