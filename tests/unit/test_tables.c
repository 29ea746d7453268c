/* Tables on their way between processes, and which reader gives each GPU. */
#include "unit.h"

#include "agent/readers/reader_pool.h"
#include "common/base/text.h"
#include "common/base/watchdog.h"
#include "common/settings/budgets.h"
#include "common/settings/window_nodes.h"
#include "common/tables/node_summary.h"
#include "common/tables/table_sums.h"

#include <sys/socket.h>

struct counted {
    uint64_t key, count;
};

static void add_counts(void *sum, const void *row)
{
    ((struct counted *)sum)->count += ((const struct counted *)row)->count;
}

TEST(sums_of_any_pieces_are_in_order_and_lose_nothing)
{
    enum { KEYS = 500 };
    for (int trial = 0; trial < 200; trial++) {
        struct row_sums sums = {.row_size = sizeof(struct counted), .add = add_counts};
        uint64_t expected[KEYS] = {0};
        for (int piece = random_below(12); piece >= 0; piece--) {
            struct counted rows[KEYS];
            size_t count = 0;
            const int rarity = 1 + random_below(60);
            for (uint64_t key = 0; key < KEYS; key++) {
                if (random_below(rarity) == 0) {
                    rows[count] = (struct counted){key << 55, 1 + (uint64_t)random_below(9)};
                    expected[key] += rows[count++].count;
                }
            }
            row_sums_add_sorted(&sums, rows, count);
        }
        int32_t number = 0;
        for (uint64_t key = 0; key < KEYS; key++) {
            const struct counted *row = row_sums_find(&sums, key << 55);
            assert_int_equal(row ? row->count : 0, expected[key]);
            assert_int_equal(row_sums_row_number(&sums, key << 55), row ? number++ : -1);
        }
        assert_true(sums.count == (size_t)number && !sums.lost);
        row_sums_clear(&sums);
    }
}

TEST(sums_past_their_limit_say_so_and_keep_adding_to_what_they_have)
{
    static struct counted rows[MAX_SUMMED_ROWS + 10];
    struct row_sums sums = {.row_size = sizeof *rows, .add = add_counts};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = (struct counted){i, 1};
    row_sums_add_sorted(&sums, rows, COUNT_OF(rows));
    row_sums_add_sorted(&sums, rows, COUNT_OF(rows));
    assert_true(sums.lost && sums.count == MAX_SUMMED_ROWS);
    for (size_t i = 0; i < sums.count; i++)
        assert_int_equal(((const struct counted *)sums.rows)[i].count, 2);
    row_sums_clear(&sums);
}

TEST(a_program_that_differs_between_nodes_matches_no_file)
{
    const struct module_row first[] = {{.key = 1, .size = 100}, {.key = 2, .size = 200}};
    const struct module_row second[] = {{.key = 1, .size = 100}, {.key = 2, .size = 201}};
    const struct piece pieces[] = {piece_of(TABLE_MODULES, 0, first, 2), piece_of(TABLE_MODULES, 1, second, 2),
                                   piece_of(TABLE_MODULES, 2, first, 2)};
    struct table_sums sums;
    table_sums_init(&sums);
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        table_sums_add(&sums, &pieces[i]);
    const struct module_row *modules = table_sums_piece(&sums, TABLE_MODULES).rows;
    assert_true(modules[0].size == 100 && modules[1].size < 0);
    table_sums_clear(&sums);
}

TEST(a_run_is_an_estimate_whichever_node_has_the_model)
{
    for (int modelled = 0; modelled <= 3; modelled++) {
        struct summary summary = {0};
        struct run_attributes attributes = {0};
        for (int node = 0; node < 3; node++) {
            const struct node_row row = {.rank = node, .coverage = 1, .scope = "node", .estimated = node == modelled};
            const struct piece piece = piece_of(TABLE_NODES, node, &row, 1);
            summary_add(&summary, &piece);
        }
        summary_set_attributes(&summary, &attributes);
        assert_int_equal(attributes.estimated, modelled < 3);
    }
}

static void check_packet(struct packet *packet, int32_t *next_sensor)
{
    struct piece piece;
    for (size_t offset = 0; piece_next(packet->bytes, packet->size, &offset, &piece);) {
        for (size_t i = 0; i < piece.head.count; i++) {
            const struct timeline_row *row = (const struct timeline_row *)piece.rows + i;
            assert_true(row->sensor == (*next_sensor)++ && row->node == piece.head.node);
        }
    }
    packet->size = 0;
}

TEST(rows_come_out_of_packets_in_order_and_with_their_node)
{
    static struct timeline_row rows[10000];
    static struct packet packet;
    int32_t put = 0, taken = 0;
    for (int trial = 0; trial < 300; trial++) {
        const int32_t node = random_below(2), count = random_below(trial % 10 ? 3 : (int)COUNT_OF(rows));
        for (int32_t i = 0; i < count; i++)
            rows[i] = (struct timeline_row){.node = node, .sensor = put++};
        for (struct piece piece = piece_of(TABLE_TIMELINE, node, rows, (size_t)count); !packet_take(&packet, &piece);)
            check_packet(&packet, &taken);
    }
    check_packet(&packet, &taken);
    assert_int_equal(taken, put);
}

TEST(messages_of_any_size_arrive_whole_and_neither_end_ever_waits)
{
    static unsigned char bytes[600000];
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct connection from = {.fd = ends[0]}, to = {.fd = ends[1]};
    struct received message;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)random_bits();
    for (uint32_t sent = 0, received = 0; received < 300;) {
        if (sent < 300 && random_below(2)) {
            const size_t size = (size_t)random_below(sent % 7 ? 40 : (int)sizeof bytes), head = size / 3;
            connection_send_with_body(&from, sent++, bytes, head, bytes + head, size - head);
        } else if (connection_flush(&from), connection_receive(&to, &message)) {
            assert_true(message.type == received++ && memcmp(message.data, bytes, message.size) == 0);
        }
    }
    assert_false(connection_has_ended(&from, 0));
    connection_close(&to);
    connection_send(&from, 0, bytes, 1);
    assert_true(from.is_broken && connection_has_ended(&from, 0));
    connection_close(&from);
}

TEST(a_suspended_job_does_not_take_its_agent_for_silent)
{
    struct watchdog watchdog = {0};
    assert_int_equal(watchdog_check(&watchdog, 50 * SECOND, true), 0);
    assert_int_equal(watchdog_check(&watchdog, 3650 * SECOND, false), SECOND);
    assert_int_equal(watchdog_check(&watchdog, 3650 * SECOND + 7, false), SECOND + 7);
}

enum { CARDS = 8, READERS = 6 };

/* Each reader numbers the cards that it sees from 0, as in a device cgroup. Returns the cards that some can measure. */
static unsigned fill_pool(struct reader_pool *pool)
{
    static struct sensor sensors[READERS][2 * CARDS];
    unsigned measured = 0;
    *pool = (struct reader_pool){.count = 1 + (size_t)random_below(READERS)};
    for (size_t i = 0; i < pool->count; i++) {
        struct remote_source *reader = &pool->readers[i];
        *reader = (struct remote_source){.source.id = SOURCE_NVML, .sensors = sensors[i]};
        for (int card = 0, index = 0; card < CARDS; card++) {
            if (random_below(3) != 0)
                continue;
            struct sensor *energy = &sensors[i][reader->found.count++], *busy = &sensors[i][reader->found.count++];
            *energy = (struct sensor){.index = index, .identity = {(char)('a' + card)}, .unreadable = !random_below(4)};
            *busy = (struct sensor){.index = index, .identity = {(char)('a' + card)}, .quantity = QUANTITY_BUSY};
            text_format(energy->name, sizeof energy->name, "gpu%d", index);
            text_format(busy->name, sizeof busy->name, "gpu%d_busy", index++);
            measured |= (unsigned)!energy->unreadable << card;
        }
    }
    return measured;
}

TEST(each_card_that_any_reader_can_measure_counts_once_under_a_name_of_its_own)
{
    static struct reader_pool pool;
    for (int trial = 0; trial < 500; trial++) {
        const unsigned measured = fill_pool(&pool);
        unsigned counted = 0, numbers = 0;
        reader_pool_choose_cards(&pool);
        for (const struct remote_source *reader = pool.readers; reader < pool.readers + pool.count; reader++) {
            for (size_t i = 0; i < reader->found.count; i += 2) {
                const struct sensor *energy = &reader->sensors[i];
                const unsigned card = 1U << (energy->identity[0] - 'a');
                char name[SENSOR_NAME_SIZE];
                assert_int_equal(reader->is_unwanted[i], reader->is_unwanted[i + 1]);
                if (reader->is_unwanted[i])
                    continue;
                text_format(name, sizeof name, "gpu%d_busy", energy->index);
                assert_string_equal(energy[1].name, name);
                assert_false(counted & card || numbers & 1U << energy->index);
                counted |= energy->unreadable ? 0 : card;
                numbers |= 1U << energy->index;
            }
        }
        assert_int_equal(counted, measured);
    }
}

/* The kinds take turns in runs, from any place in the cycle. With a run of 0, each is one block. */
static void check_each_kind_is_chosen(const struct window_nodes *chosen, int nodes, int kinds, int run)
{
    const int shift = run * random_below(kinds);
    unsigned present = 0, found = 0;
    for (int node = 0; node < nodes; node++) {
        const unsigned kind = 1U << (run ? (node + shift) / run % kinds : node * kinds / nodes);
        present |= kind;
        found |= window_nodes_has(chosen, node) ? kind : 0;
    }
    assert_int_equal(found, present);
}

TEST(each_kind_of_node_keeps_windows_whether_the_kinds_take_turns_or_come_in_blocks)
{
    static const int runs[] = {2, 3, 4, 8, 16};
    for (int trial = 1; trial <= 500; trial++) {
        const int nodes = trial <= 300 ? trial : trial <= 314 ? 1 << (trial - 300) : 1 + random_below(12000);
        const struct window_nodes chosen = window_nodes_choose(nodes);
        assert_in_range(chosen.count, nodes < 8 ? nodes : 8, MOST_WINDOW_NODES);
        assert_true(budget_keeps_windows(0, nodes));
        for (int kinds = 2; kinds <= 8; kinds++) {
            check_each_kind_is_chosen(&chosen, nodes, kinds, 0);
            check_each_kind_is_chosen(&chosen, nodes, kinds, 1);
            for (size_t i = 0; kinds <= 4 && i < COUNT_OF(runs); i++)
                check_each_kind_is_chosen(&chosen, nodes, kinds, runs[i]);
        }
    }
}

TEST(two_kinds_in_turn_keep_about_as_many_windows_each)
{
    for (int nodes = 2; nodes <= 48; nodes += 2) {
        int keepers[2] = {0};
        for (int node = 0; node < nodes; node++)
            keepers[node % 2] += budget_keeps_windows(node, nodes);
        assert_true(keepers[1] > 0);
        assert_near(keepers[0], keepers[1], 2);
    }
}

RUN_TESTS(cmocka_unit_test(each_kind_of_node_keeps_windows_whether_the_kinds_take_turns_or_come_in_blocks),
          cmocka_unit_test(two_kinds_in_turn_keep_about_as_many_windows_each),
          cmocka_unit_test(sums_of_any_pieces_are_in_order_and_lose_nothing),
          cmocka_unit_test(sums_past_their_limit_say_so_and_keep_adding_to_what_they_have),
          cmocka_unit_test(a_program_that_differs_between_nodes_matches_no_file),
          cmocka_unit_test(a_run_is_an_estimate_whichever_node_has_the_model),
          cmocka_unit_test(rows_come_out_of_packets_in_order_and_with_their_node),
          cmocka_unit_test(messages_of_any_size_arrive_whole_and_neither_end_ever_waits),
          cmocka_unit_test(a_suspended_job_does_not_take_its_agent_for_silent),
          cmocka_unit_test(each_card_that_any_reader_can_measure_counts_once_under_a_name_of_its_own))
