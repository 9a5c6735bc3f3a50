/* Stands in for libFuzzer with any compiler: gives a target each file that is named. */
#include "fuzz.h"

#include <sys/stat.h>

int main(int count, char **paths) {
  for (int i = 1; i < count; ++i) {
    fprintf(stderr, "%s\n", paths[i]);
    struct stat info = {0};
    FILE *file = fopen(paths[i], "rb");
    fuzz_require(file && stat(paths[i], &info) == 0, "the input opens");
    size_t size = (size_t)info.st_size;
    uint8_t *bytes = malloc(size ? size : 1);
    fuzz_require(bytes && fread(bytes, 1, size, file) == size, "the input is read");
    fclose(file);
    LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
  }
  return count < 2;
}
