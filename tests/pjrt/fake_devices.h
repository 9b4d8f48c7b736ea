// Drives the fake plugin, which takes its orders from the environment.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "helpers.h"
#include "programs.h"

namespace tightfit::pjrt {

// Sets an environment variable, or with null removes it, for as long as the object lives.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) {
    if (const char* earlier = std::getenv(name)) earlier_ = earlier;
    assign(value);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { assign(earlier_ ? earlier_->c_str() : nullptr); }

 private:
  void assign(const char* value) const { value == nullptr ? unsetenv(name_) : setenv(name_, value, 1); }

  const char* name_;
  std::optional<std::string> earlier_;
};

// What the fake plugin has been told since this was made.
class Record {
 public:
  bool has(const std::string& line) const {
    return ("\n" + read_file(path_)).find("\n" + line + "\n") != std::string::npos;
  }

 private:
  ScratchFolder folder_;
  Path path_ = folder_.write("record", "");
  Variable variable_{"FAKE_PJRT_RECORD", path_.c_str()};
};

inline std::unique_ptr<Devices> fake_devices(Platform platform = Platform::tpu, const Path& cache = {}) {
  return attach({.platform = platform, .library = fake_plugin(), .cache = cache}, std::nullopt);
}

// Goes through every step of a job.
inline void run_fake_job(const char* fault) {
  const Variable chosen("FAKE_PJRT_FAULT", fault);
  const auto devices = fake_devices();
  const Arrays x = upload_each(*devices, 1, 1, {{1}, {2}});
  download(*run(devices->load("a program"), {&x})[0][1], 1);
}

// The message of the exception that `action` throws, if it is of exactly this type.
template <class Expected>
std::string message_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return typeid(error) == typeid(Expected) ? error.what() : "an exception of another type";
  }
  return "no exception";
}

// Passes when `action` throws exactly an `Expected`, whose message holds all of `parts`.
template <class Expected>
testing::AssertionResult throws(const auto& action, std::initializer_list<std::string_view> parts) {
  const std::string message = message_of<Expected>(action);
  for (const std::string_view part : parts) {
    if (message.find(part) == std::string::npos) return testing::AssertionFailure() << "there was: " << message;
  }
  return testing::AssertionSuccess();
}

}  // namespace tightfit::pjrt
