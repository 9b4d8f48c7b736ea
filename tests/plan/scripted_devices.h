#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "backends/xla/xla_backend.h"

namespace tightfit {

// Devices that compile nothing and compute zeros, and keep a record of how they were used.
class ScriptedDevices final : public pjrt::Devices {
 public:
  struct Record {
    std::function<pjrt::Figures(const std::string&)> figures_of = [](const std::string&) { return pjrt::Figures{}; };
    pjrt::Platform platform = pjrt::Platform::cpu;
    std::vector<std::string> measured;
    int launches = 0;
    int unfinished = 0;
    int most_unfinished = 0;
    std::vector<int> launches_at_downloads;
  };

  ScriptedDevices(int count, Record& record)
      : description_{.platform = record.platform, .count = count}, record_(&record) {}

  const pjrt::Description& description() const override { return description_; }
  std::vector<pjrt::Figures> measure(std::span<const std::string> programs, int /*threads*/) override {
    std::vector<pjrt::Figures> figures;
    for (const std::string& text : programs) {
      if (std::ranges::count(record_->measured, text) == 0) record_->measured.push_back(text);
      figures.push_back(record_->figures_of(text));
    }
    return figures;
  }
  void forget_unloaded() override {}
  int64_t compilations() const override { return std::ssize(record_->measured); }
  pjrt::Executable& load(const std::string& program) override {
    const std::string_view results = std::string_view(program).substr(program.rfind("return "));
    return loaded_.try_emplace(program, *record_, std::ranges::count(results, '%')).first->second;
  }
  std::unique_ptr<pjrt::Array> upload(int /*device*/, pjrt::Shape /*shape*/, std::span<const std::byte> /*bytes*/,
                                      pjrt::Upload /*how*/) override {
    return std::make_unique<Zeros>(*record_);
  }

 private:
  struct Zeros final : pjrt::Array {
    explicit Zeros(Record& shared) : record(&shared) {}
    void download(std::span<std::byte> bytes) const override {
      std::ranges::fill(bytes, std::byte{0});
      record->launches_at_downloads.push_back(record->launches);
    }
    Record* record;
  };

  struct Call final : pjrt::Launch {
    explicit Call(Record& shared) : record(&shared) {}
    void wait() override {
      if (!std::exchange(finished, true)) --record->unfinished;
    }
    Record* record;
    bool finished = false;
  };

  struct Code final : pjrt::Executable {
    Code(Record& shared, size_t count) : record(&shared), result_count(count) {}
    std::unique_ptr<pjrt::Launch> launch(std::span<const pjrt::Arrays* const> /*arguments*/,
                                         std::vector<pjrt::Arrays>& results) override {
      ++record->launches;
      record->most_unfinished = std::max(record->most_unfinished, ++record->unfinished);
      results.resize(result_count);
      for (pjrt::Arrays& result : results) result.push_back(std::make_unique<Zeros>(*record));
      return std::make_unique<Call>(*record);
    }
    Record* record;
    size_t result_count;
  };

  pjrt::Description description_;
  Record* record_;
  std::map<std::string, Code> loaded_;
};

inline std::unique_ptr<Backend> scripted_backend(int devices, ScriptedDevices::Record& record) {
  return make_xla_backend(std::make_unique<ScriptedDevices>(devices, record), {});
}

}  // namespace tightfit
