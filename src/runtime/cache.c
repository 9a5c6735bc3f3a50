/* One file for each entry, named by its key: the contents, then a checksum of them and of the key.
 *
 * There are no locks. A writer fills a file of its own and renames it into place, and goes on with the copy in its
 * memory, so it does not matter who wins, or when a network file system shows the winner's file. */
#include "runtime/cache.h"

#include "base/checked.h"
#include "runtime/cache_folder.h"
#include "runtime/device.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define DRAFT_SUFFIX ".draft"
#define PRUNE_STAMP "pruned"

enum {
  KEY_DIGITS = 32,
  NAME_SIZE = 96,
  BLOCK_BYTES = 4096,   /* what even the smallest file takes of a disk */
  SIZE_CAP = 1 << 30,   /* beyond it, the entries unused for longest go until a quarter is free */
  PRUNE_SECONDS = 60,   /* between two looks at the size, so that a build does not pay for a large folder */
  TOUCH_SECONDS = 3600, /* between two marks of use on one entry */
  DRAFT_SECONDS = 3600  /* after which a draft's writer is taken to be dead */
};

static const char *const suffixes[] = {[PNT_CACHE_BINARY] = ".bin", [PNT_CACHE_RECIPE] = ".recipe"};

pnt_cache_key pnt_cache_key_of(const pnt_cache_part *parts, int count) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  for (int i = 0; i < count; ++i) {
    XXH3_128bits_update(&state, &parts[i].size, sizeof parts[i].size);
    XXH3_128bits_update(&state, parts[i].bytes, parts[i].size);
  }
  XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return (pnt_cache_key){hash.high64, hash.low64};
}

static XXH128_canonical_t checksum(const pnt_cache_key *key, const void *bytes, size_t size) {
  XXH128_canonical_t sum;
  XXH128_canonicalFromHash(&sum, XXH3_128bits_withSeed(bytes, size, key->high ^ key->low));
  return sum;
}

static void name_file(char name[NAME_SIZE], const pnt_cache_key *key, const char *ending) {
  snprintf(name, NAME_SIZE, "%016llx%016llx%s", (unsigned long long)key->high, (unsigned long long)key->low, ending);
}

/* ---- Looking through the folder ---- */

typedef struct entry {
  char name[NAME_SIZE];
  bool is_binary, is_draft;
  int64_t bytes;
  time_t used;
} entry;

typedef struct inventory {
  entry *entries;
  size_t count, capacity;
} inventory;

static bool ends_with(const char *name, const char *suffix) {
  size_t length = strlen(name);
  return length >= strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0;
}

/* Files with other names are not the cache's, and are left alone. */
static bool describe_entry(int fd, const char *name, entry *found) {
  if (strspn(name, "0123456789abcdef") != KEY_DIGITS || strlen(name) >= NAME_SIZE) return false;
  found->is_draft = ends_with(name, DRAFT_SUFFIX);
  found->is_binary = strcmp(name + KEY_DIGITS, suffixes[PNT_CACHE_BINARY]) == 0;
  if (!found->is_draft && !found->is_binary && strcmp(name + KEY_DIGITS, suffixes[PNT_CACHE_RECIPE]) != 0) return false;
  struct stat info;
  if (fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode)) return false;
  memcpy(found->name, name, strlen(name) + 1);
  found->bytes = info.st_size;
  found->used = info.st_atime > info.st_mtime ? info.st_atime : info.st_mtime;
  return true;
}

static bool add_entry(inventory *list, const entry *found) {
  if (list->count == list->capacity) {
    size_t capacity = 2 * list->capacity + 64;
    entry *grown = realloc(list->entries, capacity * sizeof *grown);
    if (!grown) return false;
    list->entries = grown;
    list->capacity = capacity;
  }
  list->entries[list->count++] = *found;
  return true;
}

/* The caller frees the entries, also after a failure. */
static pnt_status take_inventory(const pnt_cache_folder *cache, inventory *list) {
  int fd = openat(cache->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *stream = fd < 0 ? NULL : fdopendir(fd);
  if (!stream) {
    pnt_status status = pnt_fail(errno == ENOMEM ? PNT_ERROR_MEMORY : PNT_ERROR_FILE, "cannot list %s: %s", cache->path,
                                 strerror(errno));
    if (fd >= 0) close(fd);
    return status;
  }
  bool has_room = true;
  for (struct dirent *file = readdir(stream); file && has_room; file = readdir(stream)) {
    entry found;
    if (describe_entry(cache->fd, file->d_name, &found)) has_room = add_entry(list, &found);
  }
  closedir(stream);
  return has_room ? PNT_OK : pnt_out_of_memory();
}

static int by_last_use(const void *a, const void *b) {
  time_t first = ((const entry *)a)->used;
  time_t second = ((const entry *)b)->used;
  return (first > second) - (first < second);
}

static bool prune_is_due(const pnt_cache_folder *cache, time_t now) {
  struct stat info;
  if (fstatat(cache->fd, PRUNE_STAMP, &info, 0) == 0 && labs(now - info.st_mtime) < PRUNE_SECONDS) return false;
  int fd = openat(cache->fd, PRUNE_STAMP, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (fd >= 0) {
    futimens(fd, NULL);
    close(fd);
  }
  return true;
}

static void prune(const pnt_cache_folder *cache) {
  time_t now = time(NULL);
  inventory list = {0};
  if (prune_is_due(cache, now) && take_inventory(cache, &list) == PNT_OK && list.count) {
    int64_t total = 0;
    for (size_t i = 0; i < list.count; ++i) total += pnt_round_up(list.entries[i].bytes, BLOCK_BYTES);
    int64_t goal = total > SIZE_CAP ? SIZE_CAP - SIZE_CAP / 4 : total;
    qsort(list.entries, list.count, sizeof *list.entries, by_last_use);
    for (size_t i = 0; i < list.count; ++i) {
      const entry *old = &list.entries[i];
      if (old->is_draft ? now - old->used < DRAFT_SECONDS : total <= goal) continue;
      unlinkat(cache->fd, old->name, 0);
      total -= pnt_round_up(old->bytes, BLOCK_BYTES);
    }
  }
  free(list.entries);
}

/* ---- Entries ---- */

/* Gives NULL, or what is wrong with it. */
static const char *read_entry(int fd, const pnt_cache_key *key, pnt_blob *contents) {
  const char *unreadable = "cannot be read", *damaged = "is damaged";
  struct stat info;
  if (fstat(fd, &info) != 0 || !S_ISREG(info.st_mode)) return unreadable;
  if (!pnt_cache_is_private(&info)) return "can be written by others";
  if (info.st_size < (off_t)sizeof(XXH128_canonical_t) || info.st_size > SIZE_CAP) return damaged;
  size_t size = (size_t)info.st_size - sizeof(XXH128_canonical_t);
  char *bytes = malloc((size_t)info.st_size);
  bool is_read = bytes && read(fd, bytes, (size_t)info.st_size) == info.st_size;
  if (!is_read || memcmp(checksum(key, bytes, size).digest, bytes + size, sizeof(XXH128_canonical_t)) != 0) {
    free(bytes);
    return is_read ? damaged : unreadable;
  }
  bytes[size] = '\0';
  *contents = (pnt_blob){bytes, size};
  /* Many file systems keep no time of access. */
  if (time(NULL) - info.st_mtime > TOUCH_SECONDS) futimens(fd, NULL);
  return NULL;
}

static bool load_from(const pnt_cache_folder *cache, pnt_cache_kind kind, const pnt_cache_key *key,
                      pnt_blob *contents) {
  char name[NAME_SIZE];
  name_file(name, key, suffixes[kind]);
  int fd = openat(cache->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return false;
  const char *fault = read_entry(fd, key, contents);
  close(fd);
  if (fault) pnt_log(PNT_LOG_NOTE, "the cache entry %s/%s %s, and is not used", cache->path, name, fault);
  return !fault;
}

bool pnt_cache_load(pnt_cache_kind kind, const pnt_cache_key *key, pnt_blob *contents) {
  pnt_cache_folder cache;
  bool is_found = false;
  for (int cursor = 0; !is_found && pnt_cache_folder_next(&cursor, &cache); close(cache.fd))
    is_found = load_from(&cache, kind, key, contents);
  return is_found;
}

static bool write_entry(const pnt_cache_folder *cache, pnt_cache_kind kind, const pnt_cache_key *key, const void *bytes,
                        size_t size) {
  /* Processes on different machines can share an id, so the draft's name has the time too. */
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  char ending[NAME_SIZE - KEY_DIGITS];
  char draft[NAME_SIZE];
  char name[NAME_SIZE];
  snprintf(ending, sizeof ending, ".%ld.%ld" DRAFT_SUFFIX, (long)getpid(), now.tv_nsec);
  name_file(draft, key, ending);
  name_file(name, key, suffixes[kind]);

  int fd = openat(cache->fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (fd < 0) return false;
  XXH128_canonical_t sum = checksum(key, bytes, size);
  bool is_whole = pnt_write_all(fd, bytes, size) && pnt_write_all(fd, &sum, sizeof sum);
  if (close(fd) == 0 && is_whole && renameat(cache->fd, draft, cache->fd, name) == 0) return true;
  int cause = errno;
  unlinkat(cache->fd, draft, 0);
  errno = cause;
  return false;
}

void pnt_cache_store(pnt_cache_kind kind, const pnt_cache_key *key, const void *bytes, size_t size) {
  pnt_cache_folder cache;
  if (pnt_cache_folder_open(&cache) != PNT_OK) {
    pnt_log(PNT_LOG_WARNING, "%s", pnt_last_error());
    return;
  }
  if (!write_entry(&cache, kind, key, bytes, size))
    pnt_log(PNT_LOG_WARNING, "cannot write to the cache folder %s: %s", cache.path, strerror(errno));
  prune(&cache);
  close(cache.fd);
}

/* ---- The public functions ---- */

pnt_status pnt_cache_info(char **folder, uint64_t *entries, uint64_t *bytes) {
  if (folder) *folder = NULL;
  pnt_cache_folder cache;
  PNT_TRY(pnt_cache_folder_open(&cache));
  inventory list = {0};
  pnt_status status = take_inventory(&cache, &list);
  close(cache.fd);
  uint64_t count = 0;
  uint64_t total = 0;
  for (size_t i = 0; i < list.count; ++i) {
    count += list.entries[i].is_binary;
    total += (uint64_t)list.entries[i].bytes;
  }
  free(list.entries);
  PNT_TRY(status);
  if (entries) *entries = count;
  if (bytes) *bytes = total;
  if (!folder) return PNT_OK;
  *folder = strdup(cache.path);
  return *folder ? PNT_OK : pnt_out_of_memory();
}

pnt_status pnt_cache_clear(void) {
  pnt_cache_folder cache;
  PNT_TRY(pnt_cache_folder_open(&cache));
  inventory list = {0};
  pnt_status status = take_inventory(&cache, &list);
  for (size_t i = 0; i < list.count && status == PNT_OK; ++i)
    if (unlinkat(cache.fd, list.entries[i].name, 0) != 0 && errno != ENOENT)
      status = pnt_fail(PNT_ERROR_FILE, "cannot remove %s/%s: %s", cache.path, list.entries[i].name, strerror(errno));
  unlinkat(cache.fd, PRUNE_STAMP, 0);
  free(list.entries);
  close(cache.fd);
  return status;
}
