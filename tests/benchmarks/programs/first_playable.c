/* The cheapest stdio bot: it plays its first playable card, and otherwise stops. */
#include <stdio.h>
#include <string.h>

int main(void) {
  static const char key[] = "\"playable\":[";
  char turn[8192];
  setvbuf(stdout, NULL, _IOLBF, 0);
  while (fgets(turn, sizeof turn, stdin) != NULL) {
    const char *list = strstr(turn, key) + strlen(key);
    if (list[0] == '"') {
      printf("%c%c\n", list[1], list[2]);
    } else {
      printf("stop\n");
    }
  }
  return 0;
}
