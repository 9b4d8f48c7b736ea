#include "ranks/mpi.h"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <array>

#include "base/error.h"
#include "base/variables.h"

namespace tightfit {
namespace {

constexpr int kThreadSerialized = 2;
constexpr int kTag = 0;
constexpr std::string_view kAloneRemedy =
    "TIGHTFIT_MPI=none runs each process by itself, and each then needs its own --out.";

// Room for either ABI's MPI_Status, which is never read.
using Status = std::array<int64_t, 8>;

void* load(const Launch& launch) {
  std::vector<std::string> failures;
  for (const std::string& name : launch.libraries) {
    // Open MPI's components look for its symbols among the global ones.
    void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (library != nullptr && dlsym(library, "MPI_Ialltoall") != nullptr) return library;
    failures.push_back(library == nullptr ? dlerror() : name + ": is not a library of MPI 3 or later");
  }
  refuse(
      "a launcher has started {} processes ({}), and no MPI library can be loaded:\n  {}\nInstall the launcher's MPICH "
      "or Open MPI, or name its libmpi.so in TIGHTFIT_MPI. {}",
      launch.processes, launch.variable, fmt::join(failures, "\n  "), kAloneRemedy);
}

template <class... Arguments>
int invoke(void* library, const char* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, function))(arguments...);
}

int count_of(size_t bytes) { return static_cast<int>(bytes); }

}  // namespace

template <class... Arguments>
void Mpi::call(const char* function, Arguments... arguments) {
  const std::scoped_lock lock(mutex_);
  const int status = invoke(library_, function, arguments...);
  if (status == 0) return;
  std::array<char, 4096> text{};
  int length = 0;
  invoke(library_, "MPI_Error_string", status, text.data(), &length);
  const std::string_view reason = text.data();
  fail(
      "{} has failed: {}\nA rank or its link may be gone. The same command with --resume continues from the last "
      "checkpoint.",
      function, reason.substr(0, reason.find_first_of(",\n")));
}

Mpi::Handle Mpi::constant(const char* open_mpi_symbol, Handle in_mpich) const {
  return is_open_mpi_ ? reinterpret_cast<Handle>(dlsym(library_, open_mpi_symbol)) : in_mpich;
}

Mpi::Mpi(const Launch& launch)
    : library_(load(launch)),
      is_open_mpi_(dlsym(library_, "ompi_mpi_comm_world") != nullptr),
      world_(constant("ompi_mpi_comm_world", 0x44000000)),
      byte_(constant("ompi_mpi_byte", 0x4c00010d)) {
  // The reason for an abort has been given by then.
  set_variable_if_unset("MPIR_CVAR_SUPPRESS_ABORT_MESSAGE", "1");
  int provided = 0;
  call("MPI_Init_thread", nullptr, nullptr, kThreadSerialized, &provided);
  call("MPI_Comm_set_errhandler", world_, constant("ompi_mpi_errors_return", 0x54000001));
  call("MPI_Comm_rank", world_, &rank_);
  call("MPI_Comm_size", world_, &size_);
  if (size_ != launch.processes) {
    refuse(
        "a launcher has started {} processes ({}), and the MPI library has joined only {}.\nName the launcher's own "
        "libmpi.so in TIGHTFIT_MPI, or give srun the --mpi that the library was built for. {}",
        launch.processes, launch.variable, size_, kAloneRemedy);
  }
  if (provided < kThreadSerialized)
    refuse("the MPI library cannot be called from several threads.\nUse a build that can.");
}

Mpi::Channel Mpi::new_channel() {
  Handle communicator = 0;
  call("MPI_Comm_dup", world_, &communicator);
  return {communicator};
}

Mpi::Request Mpi::start_broadcast(std::span<std::byte> bytes, int root, Channel channel) {
  Request request;
  call("MPI_Ibcast", bytes.data(), count_of(bytes.size()), byte_, root, channel.communicator, &request.handle);
  return request;
}

Mpi::Request Mpi::start_all_gather(std::span<const std::byte> own, std::byte* all, Channel channel) {
  Request request;
  const int count = count_of(own.size());
  call("MPI_Iallgather", own.data(), count, byte_, all, count, byte_, channel.communicator, &request.handle);
  return request;
}

Mpi::Request Mpi::start_all_to_all(const std::byte* sent, std::byte* received, size_t bytes_each, Channel channel) {
  Request request;
  const int count = count_of(bytes_each);
  call("MPI_Ialltoall", sent, count, byte_, received, count, byte_, channel.communicator, &request.handle);
  return request;
}

Mpi::Request Mpi::start_send(std::span<const std::byte> bytes, int to, Channel channel) {
  Request request;
  call("MPI_Isend", bytes.data(), count_of(bytes.size()), byte_, to, kTag, channel.communicator, &request.handle);
  return request;
}

Mpi::Request Mpi::start_receive(std::span<std::byte> bytes, int from, Channel channel) {
  Request request;
  call("MPI_Irecv", bytes.data(), count_of(bytes.size()), byte_, from, kTag, channel.communicator, &request.handle);
  return request;
}

bool Mpi::is_done(Request& request) {
  Status status{};
  int done = 0;
  call("MPI_Test", &request.handle, &done, &status);
  return done != 0;
}

void Mpi::finalize() { call("MPI_Finalize"); }

void Mpi::abort(int status) {
  const std::scoped_lock lock(mutex_);
  invoke(library_, "MPI_Abort", world_, status);
}

}  // namespace tightfit
