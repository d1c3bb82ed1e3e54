// Any bytes are either refused and left as they were, or open as a checkpoint that keeps its results and takes more.
#include <sys/mman.h>

#include <fstream>
#include <sstream>

#include "backend/journal/codec.hpp"
#include "backend/journal/journal.hpp"
#include "evinet/error.hpp"
#include "fuzz/insist.hpp"
#include "support/scratch.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace evinet;
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("checkpoint", 0));
  const std::string bytes(data, size);
  std::ofstream(path, std::ios::binary) << bytes;

  std::string settings = "other settings\n";
  std::size_t results = 0;
  try {
    std::istringstream in(bytes);
    if (size % 8 != 0) {
      settings = read_journal_head(in, "input");
      results = count_checkpoint_results(bytes);
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the journal must then refuse it or start afresh.
  }

  // Appended, the input gets a sound digest, and so meets the decoder of results.
  const Digest key = digest(bytes);
  try {
    Journal(path, {&settings, 1}).append({{.key = key, .payload = bytes}});
  } catch (const InputError&) {
    insist(testing::file_bytes(path) == bytes);
    std::ofstream(path, std::ios::binary).flush();
    Journal(path, {&settings, 1}).append({{.key = key, .payload = bytes}});
  }
  insist(Journal(path, {&settings, 1}).find(key) == bytes);
  insist(count_checkpoint_results(testing::file_bytes(path)) >= results);
  return 0;
}
