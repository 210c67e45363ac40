/* The built-in greedy as a stdio program, for the default rules. Built with -DWARY it has one
 * small change: it will not turn a deal's first trick with a seven. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef WARY
#define WARY 0
#endif

typedef struct {
    int count;
    const char *card[32]; /* Each points at a rank and a suit in the line. */
} Cards;

static const char *value(const char *text, const char *quoted_key) {
    text = strstr(text, quoted_key) + strlen(quoted_key);
    return text + strspn(text, ": ");
}

static Cards cards(const char *list) {
    Cards found = {0};
    while (*(list += strcspn(list, "\"]")) == '"') {
        found.card[found.count++] = list + 1;
        list += 4;
    }
    return found;
}

static bool has_points(char rank) { return rank == 'T' || rank == 'A'; }

static int of_rank(const Cards *cards, char rank) {
    int count = 0;
    for (int i = 0; i < cards->count; i++) count += *cards->card[i] == rank;
    return count;
}

/* A card to lead, or to follow with. The greater merit is played. */
static int merit(char rank, const Cards *hand, const Cards *trick, bool is_ours, bool is_rich) {
    int same = of_rank(hand, rank);
    if (!trick->count) {
        int defenders = same - 1 + of_rank(hand, '7');
        if (rank == '7') return -2;
        return has_points(rank) ? (defenders ? 3 * defenders : -1) : 2 * (same - 1);
    }
    if (rank == '7') return !is_ours && is_rich ? 5 : -20;
    if (rank == *trick->card[0]) return is_ours ? 0 : 10;
    return has_points(rank) ? (is_ours ? 5 : -10) : -same;
}

/* Returns NULL to stop. */
static const char *choose(const char *line) {
    const char *trick_text = value(line, "\"trick\""), *earlier = value(line, "\"earlier_tricks\"");
    Cards hand = cards(value(line, "\"playable\"")), trick = cards(value(trick_text, "\"cards\""));
    bool may_stop = *value(line, "\"may_stop\"") == 't';
    bool is_first = earlier[1 + strspn(earlier + 1, " ")] == ']';
    bool is_rich = of_rank(&trick, 'T') || of_rank(&trick, 'A');
    bool is_ours = trick.count && atoi(value(trick_text, "\"holder\"")) % 2 ==
                                      atoi(value(line, "\"seat\"")) % 2;
    unsigned long long seed = strtoull(value(line, "\"seed\""), NULL, 10);
    const char *best = NULL;
    int most = -100;
    if (may_stop && is_ours) return NULL;
    for (int i = 0; i < hand.count; i++) {
        const char *card = hand.card[(seed % hand.count + i) % hand.count];
        if (may_stop && *card == '7' && (!is_rich || (WARY && is_first))) continue;
        int worth = may_stop ? *card != '7' : merit(*card, &hand, &trick, is_ours, is_rich);
        if (worth > most) best = card, most = worth;
    }
    return best;
}

int main(void) {
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        const char *card = choose(line);
        card ? printf("%.2s\n", card) : puts("stop");
        fflush(stdout);
    }
}
