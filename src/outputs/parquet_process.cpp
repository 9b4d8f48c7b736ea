#include "outputs/parquet_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/reading_budget.h"
#include "base/stop.h"
#include "tightfit/launch_manifest.h"

namespace tightfit {
namespace {

constexpr size_t kGroupBytes = 8 * kMebibyte;  // as in parquet_output.py
constexpr size_t kFixedBytes = 136 * kMebibyte;
constexpr size_t kColumnBytes = 8192;
constexpr size_t kColumnChunkBytes = 1536;

bool ends_well(pid_t process) {
  int status = -1;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

bool ParquetProcess::is_available() { return !launch_manifest().parquet_writer.empty(); }

void ParquetProcess::check_room(const Path& name, size_t columns, uint64_t bytes) {
  // Until the file ends, pyarrow keeps about 1 KiB for each column of each row group.
  const size_t needed = kFixedBytes + columns * (kColumnBytes + bytes / kGroupBytes * kColumnChunkBytes);
  if (needed <= kBytes) return;
  try {
    require_room(needed, [&] { return name.string(); });
  } catch (const DoesNotFit&) {
    throw DoesNotFit(
        fmt::format("{}: writing so large a table as Parquet needs {} beside the model.\nRaise --memory, or name a "
                    ".csv or .jsonl file.",
                    name.string(), format_bytes(needed)));
  }
}

ParquetProcess::ParquetProcess(Path name, int descriptor) : name_(std::move(name)) {
  std::vector<std::string> words = launch_manifest().parquet_writer;
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  std::array<int, 2> ends = {-1, -1};
  int fault = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
  if (fault == 0) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, descriptor, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    fault = posix_spawn(&process_, words.at(0).c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (fault != 0) close(ends[0]);
  }
  if (fault != 0) {
    fail("{}: Python cannot be started to write it ({}).\nName a .csv or .jsonl file.", name_.string(),
         std::generic_category().message(fault));
  }
  socket_ = ends[0];
}

ParquetProcess::~ParquetProcess() {
  close(socket_);
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  ends_well(process_);
}

void ParquetProcess::write(std::string_view text) {
  obey_stop_request("writing Parquet");
  while (!text.empty()) {
    const ssize_t count = send(socket_, text.data(), text.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      finish();
      fail("{}: its writer ended too soon.\nName a .csv or .jsonl file.", name_.string());
    }
    text.remove_prefix(static_cast<size_t>(count));
  }
}

void ParquetProcess::finish() {
  shutdown(socket_, SHUT_WR);
  std::string said;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(socket_, block.data(), block.size())) > 0;)
    said.append(block.data(), static_cast<size_t>(count));
  if (ends_well(std::exchange(process_, 0))) return;
  obey_stop_request("writing Parquet");
  // A traceback ends with its cause.
  said.erase(said.find_last_not_of('\n') + 1);
  fail("{}: cannot be written as Parquet ({}).\nFree some space, or name a .csv or .jsonl file.", name_.string(),
       said.empty() ? "its writer was killed" : said.substr(said.rfind('\n') + 1));
}

}  // namespace tightfit
